"""Tables 3 and 4: whether SD2VR loses to PV where documents have many concepts."""

from dataclasses import dataclass

import numpy as np

from tercet.arrays import Floats, Ints
from tercet.evaluation.outcomes import TOP, Outcome
from tercet.evaluation.report.content import Cell, Number, Passage, Table
from tercet.evaluation.tuning import Trial
from tercet.index import Index
from tercet.ranking.marked import marked_document
from tercet.ranking.query import Query

_MARGIN = 0.05
_SETS = {-1: "Q- (worse)", 0: "Q= (equal)", 1: "Q+ (better)"}
_EXCERPT = 360


@dataclass(frozen=True)
class Split:
    """SD2VR's re-ranking against PV's. Arrays have an entry for each topic."""

    index: Index
    trial: Trial
    leaders: dict[str, list[str]]
    gains: Floats
    sets: Ints
    in_relevant: Floats
    """The mean count of mentions in the topic's relevant documents; NaN if it has none."""
    in_leaders: Floats

    @classmethod
    def of(cls, index: Index, trial: Trial, full: Outcome, plain: Outcome) -> "Split":
        snapshot, before = index.snapshot, plain.values("AP")
        gains = full.values("AP") - before

        def mentions(docs: Ints) -> float:
            return float(snapshot.concepts.lengths[docs].mean()) if len(docs) else np.nan

        return cls(
            index,
            trial,
            full.leaders,
            gains,
            np.where(abs(gains) <= _MARGIN * before, 0, np.sign(gains)).astype(np.int64),
            np.array([mentions(trial.relevant(topic, snapshot)) for topic in trial.topics]),
            np.array([mentions(snapshot.find(full.leaders[topic])) for topic in trial.topics]),
        )

    def counts_table(self) -> Table:
        rows: list[list[Cell]] = []
        for sign, name in _SETS.items():
            inside = self.sets == sign
            means = (known_mean(counts[inside]) for counts in (self.in_relevant, self.in_leaders))
            share = Number(100 * float(inside.mean()), ".1f")
            cells = (None if np.isnan(mean) else Number(mean, ".2f") for mean in means)
            rows.append([name, int(inside.sum()), share, *cells])
        return Table(
            "table3",
            "Table 3: queries by outcome, and their documents' concepts",
            "Re-ranking with SD2VR against PV. A query is equal if its AP is within 5% of PV's. "
            "The last two columns are mean counts of concept mentions in a document.",
            ["Query set", "Queries", "%", "In relevant documents", f"In SD2VR's top {TOP}"],
            rows,
        )

    def examples_table(self) -> Table:
        topics = list(self.trial.topics)
        order = [n for n in np.argsort(-self.gains, kind="stable") if self.leaders[topics[n]]]
        rows: list[list[Cell]] = [
            [_SETS[self.sets[n]], *self._example(topics[n])]
            for n in dict.fromkeys(order[:1] + order[-1:])
        ]
        return Table(
            "table4",
            "Table 4: annotated examples",
            "SD2VR's first hit for the query that gained most over PV, and for the one that lost "
            "most. Query words are bold, and each concept follows its mention.",
            ["Set", "Query", "Document", "Text"],
            rows,
        )

    def _example(self, topic: str) -> list[Cell]:
        snapshot, text, id = self.index.snapshot, self.trial.topics[topic], self.leaders[topic][0]
        doc, grade = snapshot.number_of(id), self.trial.qrels[topic].get(id)
        verdict = "not judged" if grade is None else "relevant" if grade > 0 else "not relevant"
        about = f"{id} ({verdict}; {snapshot.concepts.lengths[doc]} concepts)"
        query = text if len(text) <= _EXCERPT else f"{text[:_EXCERPT]}…"
        return [f"{topic}: {query}", about, annotated(Query(snapshot, text), doc)]


def known_mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def annotated(query: Query, doc: int) -> Passage:
    """The stretch of a document with most of the query's words."""
    marked = marked_document(query.snapshot, doc, query.words.ids, None)
    text, marks = marked.document.text, marked.text
    if not text.strip():
        text, marks = marked.document.title, marked.title
    starts = np.array([start for start, _ in marks.highlights] or [0])
    densest = int(
        starts[(starts.searchsorted(starts + _EXCERPT - 60) - np.arange(len(starts))).argmax()]
    )
    begin = text.find(" ", densest - 60, densest) + 1 or densest if densest > 60 else 0
    end = begin + _EXCERPT
    end = len(text) if end >= len(text) else max(text.rfind(" ", begin, end), end - 30)
    # A concept is an empty span at its mention's end, so it sorts before the next word.
    events = [(start, stop, "") for start, stop in marks.highlights]
    events += [(m.end, m.end, marked.concepts[m.concept].label) for m in marks.mentions]
    passage, done = Passage([("… " if begin else "", "text")]), begin
    for start, stop, label in sorted(events):
        if begin <= start and begin < stop <= end:
            start = max(start, done)
            passage.pieces.append((text[done:start], "text"))
            passage.pieces.append((label, "concept") if label else (text[start:stop], "match"))
            done = max(start, stop)
    passage.pieces.append((text[done:end] + (" …" if end < len(text) else ""), "text"))
    return passage
