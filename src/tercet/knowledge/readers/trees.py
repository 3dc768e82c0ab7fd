"""Hierarchies written as tree numbers, where C14.280.647 is under C14.280."""

from tercet.knowledge.builder import GraphBuilder


def link_trees(places: list[tuple[int, str]], builder: GraphBuilder) -> None:
    """Link each concept to the nearest one above each of its numbers."""
    concept_at = {number: concept for concept, number in places}
    for concept, number in places:
        while number := number.rpartition(".")[0]:
            if number in concept_at:
                builder.link(concept, "broader", concept_at[number])
                break
