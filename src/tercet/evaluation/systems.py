"""What an experiment compares: rankers with their settings, and runs from elsewhere."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from tercet.errors import InputError
from tercet.formats.files import FilePath
from tercet.formats.records import Run
from tercet.formats.runs import read_run
from tercet.index import Index
from tercet.rankers import ranker_named
from tercet.ranking.ranker import Ranker

Grid = Mapping[str, Sequence[object]]
"""Each setting's values. Where there are several, cross-validation chooses."""

_MOST_COMBINATIONS = 1000

_EXPANSION = {"alpha": (0.95, 0.85, 0.7, 0.5, 0.3), "terms": (5, 20, 80)}
GRIDS: dict[str, Grid] = {
    "bm25": {"k1": (1.2, 0.6, 0.9, 1.6, 2.2), "b": (0.75, 0.3, 0.45, 0.6, 0.9)},
    "ql": {"mu": (1000, 50, 100, 250, 500, 1500, 2500)},
    "rm3": {
        "feedback_documents": (10, 5, 20),
        "feedback_terms": (10, 20, 40),
        "original_weight": (0.5, 0.3, 0.7),
    },
    "rerank": {"alpha": (1.0, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.0)},
    **dict.fromkeys(("expand-words", "expand-concepts", "expand-both", "lm-qe"), _EXPANSION),
}
"""What tuning tries when it is given no values. Ties go to the earlier one."""


@dataclass(frozen=True)
class System:
    name: str
    index: Index
    ranker: str
    grid: Grid = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str, index: Index, *, tune: bool) -> "System":
        """From "bm25", "bm25:k1=0.9:b=0.4" or, to be tuned, "bm25:k1=0.6,0.9,1.2"."""
        ranker, *assignments = (piece.strip() for piece in text.split(":"))
        grid = dict(GRIDS.get(ranker, {})) if tune else {}
        for assignment in assignments:
            name, equals, values = assignment.partition("=")
            if not equals or "=" in values:
                raise InputError(
                    f"The ranker {text!r} is not in the form NAME:SETTING=VALUE. Put a colon "
                    "before each setting, and commas between values to tune, as in "
                    "bm25:k1=0.9,1.2:b=0.4."
                )
            grid[name.strip().replace("-", "_")] = [value.strip() for value in values.split(",")]
        if (count := math.prod(map(len, grid.values()))) > _MOST_COMBINATIONS:
            raise InputError(
                f"{text!r:.80} has {count:,} combinations of settings. "
                f"Give at most {_MOST_COMBINATIONS:,}."
            )
        system = cls(text.strip(), index, ranker, grid)
        system.candidates()  # refuse mistakes before the long work
        return system

    def candidates(self) -> list[Ranker]:
        return [
            ranker_named(self.ranker, dict(zip(self.grid, values, strict=True)))
            for values in product(*self.grid.values())
        ]

    @property
    def tuned(self) -> list[str]:
        return [name for name, values in self.grid.items() if len(values) > 1]


def named_runs(
    runs: FilePath | Iterable[FilePath] | Mapping[str, FilePath | Run], taken: Sequence[str]
) -> dict[str, FilePath | Run]:
    """Runs by their files' names, or by their paths where that name is not theirs alone."""
    if isinstance(runs, Mapping):
        named = {str(name): run for name, run in runs.items()}
    else:
        given = [runs] if isinstance(runs, str | os.PathLike) else runs
        paths = list(dict.fromkeys(map(Path, given)))
        names = [*taken, *(path.name for path in paths)]
        named = {}
        for path in paths:
            unique = str(path) if len(path.parts) > 1 else f"./{path}"
            named[path.name if names.count(path.name) == 1 else unique] = path
    if clashes := [name for name in named if name in taken]:
        raise InputError(f"A run and a ranker are both named {clashes[0]!r}. Rename the run.")
    return named


def loaded(run: FilePath | Run, encoding: str) -> Run:
    return run if isinstance(run, Mapping) else read_run(run, encoding)
