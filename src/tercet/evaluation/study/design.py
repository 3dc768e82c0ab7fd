"""What is fixed when a study is created."""

import math
from dataclasses import dataclass

from tercet.errors import InputError

PLACES = "ABCD"
_MOST = 1000


@dataclass(frozen=True)
class Design:
    """The first three defaults are the paper's."""

    queries_per_job: int = 4
    raters: int = 10
    """For each query."""
    min_seconds: float = 20
    """For a whole job. Faster answers are kept, but the report drops them."""
    hold_minutes: float = 30
    """How long a silent rater's queries are kept from others."""
    full_clouds: bool = False
    """Draw each cloud as the paper did, although length and word sizes then betray its origin."""

    def __post_init__(self) -> None:
        for name, count in [("Queries a job", self.queries_per_job), ("Raters", self.raters)]:
            if not isinstance(count, int) or not 1 <= count <= _MOST:
                raise InputError(f"{name} must be a whole number from 1 to {_MOST}, not {count!r}.")
        if not 0 < self.hold_minutes < math.inf:
            raise InputError(f"The hold must be more than 0 minutes, not {self.hold_minutes}.")
        if not 0 <= self.min_seconds < math.inf:
            raise InputError(f"A job's least time must be 0 seconds or more: {self.min_seconds}.")
