"""What a scan looks for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from explicitscan.errors import ExplicitScanError

NORMAL = "normal"
#: XD-Violence's six. Where they overlap in time they share one segment.
PHYSICAL = ("fight", "shooting", "explosion", "riot", "car_accident", "abuse")
SPOKEN = ("threat", "profanity")
DEFAULT_CATEGORIES = PHYSICAL + SPOKEN
#: The only category of the paper's task, violent against normal.
VIOLENT = "violent"
#: Things in view that raise a segment's severity, and flag nothing alone.
CUES = ("weapon seen", "blood seen")


def is_physical(category: str) -> bool:
    """Whether a category is a violent act, as opposed to words or a user's own category."""
    return category in PHYSICAL or category == VIOLENT


def is_violent(category: str) -> bool:
    """Whether a category counts as violence in a rating. Threats do; swearing doesn't."""
    return is_physical(category) or category == "threat"


@dataclass(frozen=True)
class Category:
    """A category defined in words, which needs no training.

    Its score is uncalibrated until it is fine-tuned.

    Attributes:
        name: How reports, policies and exports refer to it.
        descriptions: A few short captions of pictures that show it.
        counter_examples: Captions of look-alikes that don't.
        threshold: The score at which a segment opens.
    """

    name: str
    descriptions: Sequence[str]
    counter_examples: Sequence[str] = ()
    threshold: float = 0.5

    def __post_init__(self) -> None:
        for field in ("descriptions", "counter_examples"):
            value = getattr(self, field)
            captions = (value,) if isinstance(value, str) else tuple(value)
            if not all(isinstance(caption, str) and caption.strip() for caption in captions):
                raise ExplicitScanError(f"Category {self.name!r}: each of its {field} must be some text.")
            object.__setattr__(self, field, captions)
        if not self.name.strip() or not self.name.isprintable():
            raise ExplicitScanError(f"A category's name must be one line of text, not {self.name!r}.")
        if self.name in (NORMAL, *DEFAULT_CATEGORIES, *CUES):
            raise ExplicitScanError(f"The name {self.name!r} is built in. Choose another, or fine-tune that category.")
        if not self.descriptions:
            raise ExplicitScanError(f"Category {self.name!r} needs at least one description.")
        if not 0 < self.threshold < 1:
            raise ExplicitScanError(f"Category {self.name!r}: the threshold must be between 0 and 1.")


def extend(current: Sequence[str], requested: str | Category | Iterable[str | Category] | None) -> list[str | Category]:
    """Names in `requested` replace the current choice of categories. Categories in words alone add to it."""
    items = [requested] if isinstance(requested, str | Category) else list(requested or ())
    return items if any(isinstance(item, str) for item in items) else [*current, *items]
