"""What the HTTP API takes and gives. The limits here bound the work of one request."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from tercet.rankers import DEFAULT_RANKER

QUERY_LIMIT = 2000
TEXT_LIMIT = 100_000
DEPTH = 1000
"""How far down a ranking the pages go."""

QueryText = Annotated[str, Field(max_length=QUERY_LIMIT)]
Name = Annotated[str, Field(max_length=4096)]
Spans = Annotated[list[tuple[int, int]], Field(description="Start and end, in code points.")]


class Asked(BaseModel):
    # A misspelt filter that was ignored would give wrong results without a word.
    model_config = ConfigDict(extra="forbid")

    q: QueryText = Field(description='Words, "phrases", +required, -excluded and prefix*.')
    where: list[Name] = Field([], max_length=16, description="Filters, such as year>=1999.")
    relevant: list[Name] = Field([], max_length=50, description="Ids of documents to learn from.")


class SearchRequest(Asked):
    ranker: Name = DEFAULT_RANKER
    k: int = Field(10, ge=1, le=100)
    offset: int = Field(0, ge=0, lt=DEPTH, description="How many hits to pass over.")
    drop: list[Name] = Field([], max_length=100, description="Words or concept ids to leave out.")


class SynthesisRequest(Asked):
    generator: Literal["default", "word-lstm", "count"] = "default"
    words: int = Field(150, ge=1, le=150, description="How many terms the cloud shows.")


class PassagesRequest(SynthesisRequest):
    term: Name


class Judged(BaseModel):
    query: QueryText = Field(pattern=r"\S")
    relevant: list[Annotated[Name, Field(min_length=1)]] = Field(min_length=1)


class Judgements(BaseModel):
    """The two files that `tercet run` and `tercet eval` take. Topics are numbered from 1."""

    topics: str
    qrels: str


class Hit(BaseModel):
    id: str
    score: float
    title: str
    snippet: str
    highlights: Spans
    metadata: dict[str, Any]
    parts: dict[str, float] = Field(description="The score, by where it came from.")


class Labelled(BaseModel):
    id: str
    label: str


class Results(BaseModel):
    hits: list[Hit]
    more: bool = Field(description="Whether there is a next page.")
    message: str | None = Field(description="Why nothing was found, if nothing was.")
    suggestion: str | None = Field(description="The query, respelt.")
    concepts: list[Labelled] = Field(description="Those that the query names.")
    expansion: dict[str, float] = Field(description="The words that feedback added.")
    dropped: list[Labelled]
    filters: list[Labelled]
    milliseconds: float


class About(BaseModel):
    name: str
    documents: int
    rankers: list[str] = Field(description="The first is the default.")
    fields: dict[str, Any] = Field(description="The metadata that `where` can test.")
    has_concepts: bool
    has_vectors: bool


class Concept(BaseModel):
    label: str
    definition: str
    mined: bool


class MarkedText(BaseModel):
    text: str
    mentions: list[tuple[int, int, str]] = Field(description="Start, end and a concept's id.")
    highlights: Spans


class Document(BaseModel):
    id: str
    title: MarkedText
    body: MarkedText
    truncated: bool = Field(description=f"Past {TEXT_LIMIT:,} characters, use /api/text.")
    metadata: dict[str, Any]
    concepts: dict[str, Concept]


class Neighbour(Labelled):
    score: float


class Similar(BaseModel):
    words: list[Neighbour]
    concepts: list[Neighbour]
    documents: list[Neighbour]


class Term(BaseModel):
    term: str
    weight: float
    documents: list[str]


class Quotation(BaseModel):
    sentence: str
    document: str


class Synthesis(BaseModel):
    generator: str
    text: str
    notice: str = Field(description="Says that the text is generated. Show it with the text.")
    terms: list[Term]
    brief: list[Quotation]
    cloud: str = Field(description="SVG.")
    titles: dict[str, str] = Field(description="Of the documents that the brief quotes.")


class Passage(BaseModel):
    document: str
    title: str
    text: str
    highlights: Spans
