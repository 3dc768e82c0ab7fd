"""Figure 2: a query among its relevant documents and its best-ranked other ones."""

from collections.abc import Mapping

import numpy as np

from tercet.arrays import Bools, Floats, Ints
from tercet.errors import import_extra
from tercet.evaluation.outcomes import Outcome
from tercet.evaluation.paper.triplets import default_vectors
from tercet.evaluation.report.charts import scatters
from tercet.evaluation.report.content import Figure
from tercet.evaluation.tuning import Trial
from tercet.index import Index
from tercet.ranking.inferred import inferred_vector, trained_vectors
from tercet.ranking.lexical import Bm25
from tercet.ranking.query import Query
from tercet.ranking.semantic import query_vector

_MOST, _FEWEST_OTHERS = 100, 30


def t_sne() -> type:
    kind: type = import_extra("sklearn.manifold", "paper", "The paper's Figure 2").TSNE
    return kind


def surroundings(index: Index, trial: Trial, topic: str) -> tuple[Ints, Bools]:
    """A topic's relevant documents, then as many of BM25's other hits; and which are relevant."""
    relevant = trial.relevant(topic, index.snapshot)
    count = min(max(len(relevant), _FEWEST_OTHERS), _MOST)
    query = Query(index.snapshot, trial.topics[topic])
    hits = Bm25().rank(index.collection, query, len(relevant) + count).docs
    docs = np.concatenate([relevant[:_MOST], hits[~np.isin(hits, relevant)][:count]])
    return docs, np.isin(docs, relevant)


def nearness(models: Mapping[str, Index], trial: Trial) -> dict[str, Floats]:
    """What the figure shows, for every topic that has both kinds of document.

    It is the share of pairs in which the relevant document is nearer the query than the other.
    """
    shares: dict[str, list[float]] = {name: [] for name in models}
    for topic, text in trial.topics.items():
        docs, relevant = surroundings(models["PV"], trial, topic)
        for name, index in models.items() if 0 < relevant.sum() < len(docs) else ():
            vectors = _paper_vectors(index, text, docs)
            cosines = vectors[:-1] @ vectors[-1]
            order = np.sign(cosines[relevant][:, None] - cosines[~relevant])
            shares[name].append(float(1 + order.mean()) / 2)
    return {name: np.array(values) for name, values in shares.items()}


def typical_topic(index: Index, trial: Trial, bm25: Outcome) -> str:
    """Of the quarter of topics with most relevant documents, the one of median AP under BM25."""
    counts = {topic: len(trial.relevant(topic, index.snapshot)) for topic in sorted(trial.topics)}
    fullest = sorted(counts, key=lambda topic: -counts[topic])[: len(counts) // 4 + 1]
    return sorted(fullest, key=bm25.evaluation.per_query["AP"].__getitem__)[len(fullest) // 2]


def figure(models: Mapping[str, Index], default: Index, trial: Trial, topic: str) -> Figure:
    plain, text = models["PV"], trial.topics[topic]
    docs, relevant = surroundings(plain, trial, topic)
    spaces = {name: _paper_vectors(index, text, docs) for name, index in models.items()}
    if default.collection.has_vectors:
        query = Query(default.snapshot, text)
        vector = query_vector(default.collection, query.words, query.concepts)
        spaces["tercet"] = np.vstack([default_vectors(default, plain, docs), vector])
    panels = {name: _projected(vectors, trial.seed) for name, vectors in spaces.items()}
    return Figure(
        "figure2",
        f"Figure 2: t-SNE around topic {topic}",
        f'"{text[:300]}" with {relevant.sum()} relevant documents and the {(~relevant).sum()} '
        "others that BM25 ranks highest. Each panel is projected on its own, by cosine distance.",
        scatters(panels, list(map(plain.snapshot.id_of, docs.tolist())), relevant),
    )


def _paper_vectors(index: Index, text: str, docs: Ints) -> Floats:
    vector = inferred_vector(index.collection, Query(index.snapshot, text))
    return np.vstack([trained_vectors(index.collection, docs), vector])


def _projected(vectors: Floats, seed: int) -> Floats:
    if len(vectors) < 3:
        return vectors[:, :2]
    projector = t_sne()(
        perplexity=min(30, max((len(vectors) - 1) / 4, 1)),
        metric="cosine",
        init="random",
        method="exact",
        random_state=seed % 2**32,
    )
    return np.asarray(projector.fit_transform(vectors))
