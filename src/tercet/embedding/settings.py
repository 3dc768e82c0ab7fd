"""The four models, as settings of one objective."""

from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

from tercet.errors import InputError

MODELS = ("tercet", "pv", "sd2v", "sd2vr")

_RANGES = {
    "dimensions": (1, 4096),
    "window": (1, 1000),
    "negatives": (1, 100),
    "epochs": (1, 100_000),
    "learning_rate": (1e-9, 1),
    "min_count": (1, 2**31),
    "subsample": (0, 1),
    "gamma": (0, 1000),
    "window_weight": (0, 100),
    "document_weight": (0, 100),
    "document_draws": (1, 100),
    "relation_strength": (0, 100),
    "seed": (0, 2**63 - 1),
}


@dataclass(frozen=True)
class ModelSettings:
    """Everything that decides what training does. The defaults are those of the paper's `pv`."""

    name: str = "pv"
    dimensions: int = 300
    window: int = 8
    """Positions on each side of a target."""
    negatives: int = 5
    epochs: int = 10
    learning_rate: float = 0.02
    """The first rate, which falls linearly to zero."""
    min_count: int = 6
    """The fewest occurrences that earn a word a vector."""
    subsample: float = 1e-3
    """Rows with more than about this share of the text are thinned out; 0 keeps everything."""
    gamma: float = 0.1
    """The strength of the L2 penalty on document vectors."""
    use_concepts: bool = False
    window_weight: float = 1.0
    """The weight of predicting each target from its window and its document."""
    document_weight: float = 0.0
    """The weight of predicting each target from its document alone."""
    document_draws: int = 5
    """The most noise rows drawn per target in that term; together they weigh `negatives`."""
    relation_strength: float = 0.0
    """How far a related pair turns in one step, as a multiple of the learning rate."""
    relate_concepts: bool = False
    """Whether a concept's own row is pulled along with the words that name it."""
    seed: int = 0

    def __post_init__(self) -> None:
        _check_name(self.name)
        for field in fields(self):
            value = getattr(self, field.name)
            if field.type is bool and not isinstance(value, bool):
                raise InputError(f"{field.name} must be true or false, not {value!r}.")
            if field.name in _RANGES:
                low, high = _RANGES[field.name]
                whole = field.type is int
                is_number = isinstance(value, Integral if whole else Real)
                if isinstance(value, bool) or not is_number or not low <= value <= high:
                    raise InputError(
                        f"{field.name} must be a {'whole ' if whole else ''}number "
                        f"from {low:,} to {high:,}, not {value!r}."
                    )
                object.__setattr__(self, field.name, int(value) if whole else float(value))
        if not (self.window_weight or self.document_weight):
            raise InputError(
                "With window_weight and document_weight both 0 there is nothing to learn. "
                "Make one of them positive."
            )


def _check_name(name: str) -> None:
    if name not in MODELS:
        raise InputError(f"There is no model named {name!r}. Choose from: {', '.join(MODELS)}.")


def model_settings(name: str, *, documents: int, tokens: int, **overrides: Any) -> ModelSettings:
    """A named model's settings for a corpus of this many documents and non-stop tokens."""
    _check_name(name)
    known = [field.name for field in fields(ModelSettings) if field.name != "name"]
    for key in overrides:
        if key not in known:
            raise InputError(f"There is no model setting {key!r}. Choose from: {', '.join(known)}.")
    if name == "tercet":
        return replace(_default_model(documents, tokens), **overrides)
    paper = ModelSettings(
        name=name, use_concepts=name != "pv", relation_strength=5.0 if name == "sd2vr" else 0.0
    )
    return replace(paper, **overrides)


def _default_model(documents: int, tokens: int) -> ModelSettings:
    tokens = max(tokens, 1)
    # Vectors start near zero, and a handful of sentences needs many passes to move them.
    epochs = min(max(20, 400_000 // tokens), 200)
    if tokens > 1_000_000:  # the more text, the more each pass teaches
        epochs = max(3, int(20 * (1_000_000 / tokens) ** 0.25))
    return ModelSettings(
        name="tercet",
        dimensions=128,
        epochs=epochs,
        learning_rate=0.08,
        min_count=1 if tokens < 5_000_000 else 2 if tokens < 30_000_000 else 5,
        # Among a few documents, every word has a large share of the text.
        subsample=1e-3 if documents >= 100 or tokens >= 20_000 else 0.0,
        use_concepts=True,
        window_weight=0.2,
        document_weight=1.0,
        document_draws=2,
        # An epoch visits a link once, however much text pulls the other way.
        relation_strength=min(max(tokens / 600_000, 1), 10),
    )
