"""A snapshot, with what rankers derive from it once and reuse."""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial

from tercet.errors import InputError
from tercet.ranking.encoder import Encoder, load_encoder
from tercet.ranking.space import Space
from tercet.ranking.weighting import Weighting
from tercet.store.snapshot import Snapshot


class Collection:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        remember = lru_cache(maxsize=8)
        self.words: Callable[..., Weighting] = remember(partial(Weighting, snapshot.words))
        """BM25 over words, given `k1`, `b` and `title`."""
        self.concepts: Callable[..., Weighting] = remember(partial(Weighting, snapshot.concepts))

    @property
    def has_vectors(self) -> bool:
        return self.snapshot.model is not None

    @cached_property
    def encoder(self) -> Encoder | None:
        name = self.snapshot.manifest.encoder
        return None if name is None else load_encoder(name)

    @cached_property
    def space(self) -> Space:
        if self.snapshot.model is None:
            raise InputError(
                f"This needs vectors, and {self.snapshot.folder} was built with --model none. "
                "Run tercet train --model tercet, or search with bm25, ql or rm3."
            )
        return Space(self.snapshot, self.snapshot.model)
