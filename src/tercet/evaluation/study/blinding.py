"""Keeps raters from telling which cloud is synthetic by anything but its words."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random

from tercet.evaluation.study.design import PLACES
from tercet.synthesis.cloud import Cloud

_FALL = 0.55
"""A word's weight is its rank to the minus this power."""


def matched_clouds(counts: Sequence[Mapping[str, float]]) -> list[Cloud]:
    """Clouds of one length, whose words are sized by their rank in frequency.

    Drawn from raw counts, the synthetic cloud would be the fullest, and the only one without a
    crowd of equally small words.
    """
    length = min(map(len, counts))
    weights = [rank**-_FALL for rank in range(1, length + 1)]
    return [Cloud(dict(zip(Cloud(count).weights, weights, strict=False))) for count in counts]


def padded_pictures(clouds: Sequence[Cloud]) -> list[str]:
    """SVGs of one size in bytes. Otherwise the one with the commoner, shorter words is smallest."""
    pictures = [cloud.svg().encode() for cloud in clouds]
    size = max(map(len, pictures))
    return [picture.ljust(size).decode() for picture in pictures]


def seating(topics: Sequence[str], raters: int, random: Random) -> Iterator[tuple[str, str]]:
    """Each topic's arrangements, in the order in which its raters will get them.

    The synthetic cloud's place goes round and round, through each topic and on into the next, so
    counts differ by one at most within a topic and over the study. Topics, each round of four and
    the real clouds are shuffled, so no place follows from an earlier one.
    """
    size = len(PLACES)
    turn = random.randrange(size)
    for topic in random.sample(topics, len(topics)):
        places = [(turn + seat) % size for seat in range(raters)]
        turn += raters
        for start in range(0, raters, size):
            one_round = places[start : start + size]
            for place in random.sample(one_round, len(one_round)):
                clouds = random.sample(range(1, size), size - 1)
                clouds.insert(place, 0)
                yield topic, "".join(map(str, clouds))
