"""Runs in TREC form: topic, Q0, document, rank, score and tag on each line."""

from collections.abc import Mapping
from contextlib import closing
from operator import itemgetter

import numpy as np
import orjson

from tercet.arrays import Floats
from tercet.errors import InputError
from tercet.formats.columns import escape, tab_separated, unescape
from tercet.formats.files import DEFAULT_ENCODING, FilePath, write_atomically
from tercet.formats.listings import listing
from tercet.formats.records import Run

_LARGEST_SCORE = 1e38
_SUBNORMALS = 0x007FFFFF
"""Single-precision values under the smallest normal one, which some programs read as zero."""


def read_run(path: FilePath, encoding: str = DEFAULT_ENCODING) -> Run:
    """A run in trec_eval's order: by score, then by id from last to first. Ranks are ignored."""
    run: Run = {}
    with closing(listing(path, encoding, ["score"], "{} Q0 {} 0 {} run")) as lines:
        for number, line in lines:
            try:
                topic, document, score = _hit(line)
            except ValueError:
                if line.lstrip("\ufeff").strip()[:1] in ("", "#"):
                    continue
                raise InputError(
                    f"{path}, line {number}: {line.strip()!r:.80} is not a line of a run. "
                    "A run has the columns topic, Q0, document, rank, score and tag."
                ) from None
            if (hits := run.get(topic)) is None:
                hits = run[topic] = {}
            if document in hits:
                raise InputError(
                    f"{path}, line {number}: document {document!r} is ranked twice for topic "
                    f"{topic!r}. Keep one of the lines."
                )
            hits[document] = score
    by_score_then_id = itemgetter(1, 0)
    for topic, hits in run.items():
        scores = np.fromiter(hits.values(), np.float64, len(hits))
        if not (scores[1:] < scores[:-1]).all():
            run[topic] = dict(sorted(hits.items(), key=by_score_then_id, reverse=True))
    return run


def _hit(line: str) -> tuple[str, str, float]:
    columns = line.split()
    topic, _, document, _, text, _ = columns if len(columns) == 6 else _irregular_columns(line)
    score = float(text)
    if score != score:
        raise ValueError(text)
    if line.isascii():
        return topic, document, score
    return unescape(topic.lstrip("\ufeff")), unescape(document), score


def _irregular_columns(line: str) -> list[str]:
    """Other programs leave out the tag, add remarks after it, or leave spaces in ids."""
    if len(cells := tab_separated(line.strip())) == 6:
        return cells
    topic, iteration, rest = line.split(None, 2)
    from_right = rest.rsplit(None, 3)
    if len(from_right) == 4 and from_right[1].isdecimal() and _is_number(from_right[2]):
        return [topic, iteration, *from_right]
    return [topic, iteration, *rest.split()[:3], ""]


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def ranked_scores(topic: str, hits: Mapping[str, float]) -> Floats:
    """The scores of one topic's hits, which must come best first."""
    scores = np.fromiter(hits.values(), np.float64, len(hits))
    if np.isnan(scores).any():
        raise InputError(f"A score for topic {topic!r} is not a number. Give every hit a score.")
    if (scores[1:] > scores[:-1]).any():
        raise InputError(
            f"The hits for topic {topic!r} are not in order of score. Put the best first, as in "
            "dict(sorted(hits.items(), key=lambda hit: -hit[1]))."
        )
    return scores


def write_run(run: Mapping[str, Mapping[str, float]], path: FilePath, tag: str = "tercet") -> None:
    """Write a run whose hits come best first. The file is replaced whole or not at all.

    Scorers sort by score and ignore ranks, so ties are parted by a step that is tiny but
    survives being read in single precision.
    """
    ending = f" {'_'.join(tag.split()) or 'tercet'}\n"
    ranks = [f" {rank} " for rank in range(1, max(map(len, run.values()), default=0) + 1)]
    with write_atomically(path) as file:
        for topic, hits in run.items():
            if not hits:
                continue
            if topic == "" or "" in hits:
                raise InputError(f"Topic {topic!r} or one of its hits has an empty id. Give one.")
            scores = _strictly_falling(ranked_scores(topic, hits))
            # Joining one list of pieces is much faster than formatting each line.
            pieces = [f"{escape(str(topic))} Q0 ", "", "", "", ending] * len(hits)
            pieces[1::5] = _as_columns(list(map(str, hits)))
            pieces[2::5] = ranks[: len(hits)]
            numbers = orjson.dumps(scores, option=orjson.OPT_SERIALIZE_NUMPY)
            pieces[3::5] = numbers[1:-1].decode().split(",")
            file.write("".join(pieces).encode(errors="replace"))


def _as_columns(ids: list[str]) -> list[str]:
    together = "".join(ids)
    return ids if escape(together) == together else [escape(identifier) for identifier in ids]


def _strictly_falling(scores: Floats) -> Floats:
    """Single-precision scores, each lowered just enough to be under the one before."""
    single = scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE).astype(np.float32)
    # A float's bits count up with its size, so the next float down is the next integer down.
    sizes = np.maximum(np.abs(single).view(np.int32).astype(np.int64) - _SUBNORMALS, 0)
    steps = np.arange(len(single))
    levels = np.minimum.accumulate(np.where(single < 0, -sizes, sizes) + steps) - steps
    lowered = (np.abs(levels) + _SUBNORMALS).astype(np.int32).view(np.float32)
    return np.asarray(lowered * np.sign(levels), np.float32)
