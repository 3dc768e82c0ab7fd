"""Pairs the topics of two files, which may pad their numbers differently."""

from collections import Counter
from collections.abc import Collection

from tercet.errors import InputError


def match_topics(judged: Collection[str], asked: Collection[str]) -> dict[str, str]:
    """Each judged topic's id among those asked: the same, or else the same number (51 is 051)."""
    partners = {topic: topic for topic in judged if topic in asked}
    left = [topic for topic in judged if topic not in partners]
    spare = [topic for topic in asked if topic not in partners]
    spellings = Counter(map(_unpadded, left + spare))
    by_number = {_unpadded(topic): topic for topic in spare}
    for topic in left:
        if (number := _unpadded(topic)) in by_number:
            if spellings[number] > 2:
                rivals = [other for other in left + spare if _unpadded(other) == number]
                raise InputError(
                    f"It is unclear which of the {some_topics(rivals)} belong together. "
                    "Write topic ids the same way in both files."
                )
            partners[topic] = by_number[number]
    return partners


def _unpadded(topic: object) -> str:
    text = str(topic)
    return (text.lstrip("0") or "0") if text.isdecimal() else text


def some_topics(topics: Collection[str]) -> str:
    shown = ", ".join(map(repr, list(topics)[:3])) + (", ..." if len(topics) > 3 else "")
    return f"topics {shown}" if topics else "no topics"
