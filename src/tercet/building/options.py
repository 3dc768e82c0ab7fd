"""What a build can be told."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tercet.embedding.devices import CPU, check_device
from tercet.embedding.settings import ModelSettings, model_settings
from tercet.errors import InputError

NONE = "none"
MINED = "mined"

Source = str | Path
FilePath = str | os.PathLike[str]


def available_threads() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def given_options(
    *,
    knowledge: FilePath | Iterable[FilePath],
    annotations: FilePath | Iterable[FilePath],
    settings: Mapping[str, Any] | None,
    epochs: int | None,
    seed: int | None,
    **others: Any,
) -> dict[str, Any]:
    """Fields of `BuildOptions` from a caller's arguments, without those that it left out."""

    def listed(paths: FilePath | Iterable[FilePath]) -> list[Source] | None:
        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        return [path if isinstance(path, str) else Path(path) for path in given] or None

    def present(**values: Any) -> dict[str, Any]:
        return {name: value for name, value in values.items() if value is not None}

    return present(
        knowledge=listed(knowledge),
        annotations=listed(annotations),
        overrides={**(settings or {}), **present(epochs=epochs, seed=seed)},
        **others,
    )


@dataclass(frozen=True)
class BuildOptions:
    knowledge: Sequence[Source] = ()
    """Thesauri, or the words "wordnet", "mined" and "none"."""
    encoding: str = "utf-8"
    """Of the thesauri and the annotations."""
    annotations: Sequence[Source] = ()
    """Saved replies of TagMe or Spotlight."""
    subjects: str | None = None
    """The metadata field that holds subject headings."""
    mining: bool = True
    model: str = "tercet"
    overrides: Mapping[str, Any] = field(default_factory=dict)
    """Model settings that replace the model's own."""
    encoder: str | None = None
    threads: int = field(default_factory=available_threads)
    device: str = CPU
    """Where the encoder runs. An index does not remember it."""

    def __post_init__(self) -> None:
        if self.threads < 1:
            raise InputError(f"threads must be at least 1, not {self.threads}.")
        if NONE in self.knowledge and len(self.knowledge) > 1:
            raise InputError('Knowledge "none" cannot be combined with other sources.')
        if self.model != NONE:
            self.model_settings(documents=1, tokens=1)  # refuse mistakes before the long work
        check_device(self.device, "encoder")

    @property
    def thesauri(self) -> list[Source]:
        return [source for source in self.knowledge if source not in (NONE, MINED)]

    @property
    def mines(self) -> bool:
        """A purely lexical build mines nothing unless it is given knowledge."""
        wanted = bool(self.knowledge) or self.model != NONE
        return self.mining and wanted and NONE not in self.knowledge

    def model_settings(self, *, documents: int, tokens: int) -> ModelSettings:
        return model_settings(self.model, documents=documents, tokens=tokens, **self.overrides)

    def saved(self) -> dict[str, Any]:
        """For the manifest. Thesauri are named, not located: an index may be shared."""
        return {
            "knowledge": [Path(source).name for source in self.knowledge],
            "mining": self.mining,
            "model": self.model,
            "overrides": dict(self.overrides),
        }
