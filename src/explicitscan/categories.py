"""What a scan looks for. Everything that sets one category apart from another is in its record here."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from typing import Any, Literal

from explicitscan.errors import ExplicitScanError
from explicitscan.files import StrPath

Severity = Literal["mild", "moderate", "strong"]
SEVERITIES: tuple[Severity, ...] = ("mild", "moderate", "strong")


@dataclass(frozen=True)
class CategoryRecord:
    """What a category is.

    Attributes:
        found_in: What is judged: each window, each sentence that is said, or each word against the word list.
        counts_as: Which of a board's scales rates it. With neither this nor `min_age`, it is found but not rated.
        threshold: The score at which a segment opens. None until a pipeline sets it, and for the word list.
        severity: Its severity before anything makes it worse.
        min_age: Once it is flagged, the rating is at least this age.
        implies_weapon: Whether a weapon is part of it, and so doesn't make it worse.
        burns: Whether a large fireball makes it worse.
        kind_of: A wider category that it belongs to, and is named ahead of.
        noun: What a summary calls it, if not its name.
        sounds_like: What a summary calls its sound, if not that.
    """

    name: str
    found_in: str = "windows"
    counts_as: Literal["violence", "language"] | None = None
    threshold: float | None = None
    severity: Severity = "mild"
    min_age: int | None = None
    implies_weapon: bool = False
    sounds_like: str | None = None
    burns: bool = False
    kind_of: str | None = None
    noun: str | None = None

    @property
    def spoken(self) -> bool:
        """Whether it lies in what is said, so that muting hides it."""
        return self.found_in in ("sentences", "words")

    @property
    def scored(self) -> bool:
        """Whether a head scores it. The word list needs none, and can't be trained."""
        return self.found_in != "words"

    @property
    def violent(self) -> bool:
        """Whether it is violence. Threats are, and swearing isn't."""
        return self.counts_as == "violence"

    @property
    def physical(self) -> bool:
        """Whether it is a violent act. Acts that overlap in time share one segment."""
        return self.violent and not self.spoken


NORMAL = "normal"
#: The only category of the paper's task, violent against normal. It stands for every violent act.
VIOLENT = "violent"
#: Things in view that raise a segment's severity, and flag nothing alone.
CUES = ("weapon seen", "blood seen")
#: The share of the picture that burns. It too only raises severity.
FIREBALL = "fireball seen"
#: What the sound alone says: whether there is a bang, and whether it is a shot rather than a blast. These flag nothing.
HEARD = ("bang heard", "shot heard")
#: Whether the picture explains a bang, as a cartoon or a firework does, and whether it shows a crowd.
NOISY, CROWD = "noisy scene", "crowded scene"
#: The scores that only other scores and severity rest on.
SUPPORTING = (*CUES, FIREBALL, *HEARD, NOISY, CROWD)

_act = partial(CategoryRecord, counts_as="violence")
_DEFAULTS = (
    _act("fight", noun="a fight"),
    _act("shooting", severity="moderate", implies_weapon=True, noun="a shooting", sounds_like="gunfire"),
    _act("explosion", burns=True, noun="an explosion"),
    _act("riot", kind_of="fight", noun="a riot"),
    _act("car_accident", noun="a car accident"),
    _act("abuse", severity="moderate", kind_of="fight"),
    CategoryRecord("threat", "sentences", "violence", noun="a threat"),
    CategoryRecord("profanity", "words", "language"),
)
_BUILT_IN = {record.name: record for record in (*_DEFAULTS, _act(VIOLENT, noun="violence"))}
DEFAULT_CATEGORIES = tuple(record.name for record in _DEFAULTS)
#: XD-Violence's six.
PHYSICAL = tuple(record.name for record in _DEFAULTS if record.physical)


def record_of(name: str) -> CategoryRecord:
    """A built-in category's record, or else the one that a user's category starts from."""
    return _BUILT_IN.get(name) or CategoryRecord(name)


def unchecked(checked: Iterable[str]) -> list[str]:
    """The default categories that a scan for `checked` didn't look for."""
    covered = set(checked)
    covered.update(PHYSICAL if VIOLENT in covered else ())
    return [name for name in DEFAULT_CATEGORIES if name not in covered]


@dataclass(frozen=True)
class Category:
    """A category of your own, in words or [from a classifier][explicitscan.Category.from_classifier].

    Its score is uncalibrated until it is fine-tuned. With only a name and `min_age`, it gives that age to a category
    that you have fine-tuned.

    Attributes:
        name: How reports, policies and exports refer to it.
        descriptions: A few short captions of pictures that show it.
        counter_examples: Captions of look-alikes that don't.
        threshold: The score at which a segment opens.
        min_age: Once it is flagged, the rating is at least this age. Without one, it is found but not rated.
    """

    name: str
    descriptions: Sequence[str] = ()
    counter_examples: Sequence[str] = ()
    threshold: float = 0.5
    _: KW_ONLY
    min_age: int | None = None
    model: str | Callable[[Any], Any] | None = None
    labels: Sequence[str] = ()
    # What a function does can't be read from it, so cached results hold only for this very object.
    key: str = field(default_factory=secrets.token_hex, init=False, repr=False, compare=False)

    @classmethod
    def from_classifier(
        cls,
        name: str,
        model: StrPath | Callable[[Any], Any],
        *,
        labels: Sequence[str] = (),
        threshold: float = 0.5,
        min_age: int | None = None,
    ) -> "Category":
        """A category that someone else's image classifier finds, in the frames that a scan has already decoded.

        Args:
            model: A Hub id or a folder that transformers can load, or a function from `(n, height, width, 3)` uint8
                RGB to `n` probabilities.
            labels: For a Hub id or folder, the model's labels that mean this category.
        """
        if callable(model) == bool(labels):
            cause = "a function gives one probability a picture, so it takes no labels"
            cause = cause if labels else "say in `labels` which of the model's labels mean it"
            raise ExplicitScanError(f"Category {name!r}: {cause}.")
        model = model if callable(model) else str(model)
        return cls(name, threshold=threshold, min_age=min_age, model=model, labels=labels)

    def __post_init__(self) -> None:
        for name in ("descriptions", "counter_examples", "labels"):
            value = getattr(self, name)
            texts = (value,) if isinstance(value, str) else tuple(value)
            if not all(isinstance(text, str) and text.strip() for text in texts):
                raise ExplicitScanError(f"Category {self.name!r}: each of its {name} must be some text.")
            object.__setattr__(self, name, texts)
        if not self.name.strip() or not self.name.isprintable():
            raise ExplicitScanError(f"A category's name must be one line of text, not {self.name!r}.")
        if self.name in (NORMAL, *DEFAULT_CATEGORIES, *SUPPORTING):
            raise ExplicitScanError(f"The name {self.name!r} is built in. Choose another, or fine-tune that category.")
        if not self.descriptions and self.model is None and (self.min_age is None or self.threshold != 0.5):
            raise ExplicitScanError(f"Category {self.name!r} needs at least one description.")
        if self.min_age is not None and (type(self.min_age) is not int or not 0 <= self.min_age <= 99):
            raise ExplicitScanError(f"Category {self.name!r}: min_age must be a whole number from 0 to 99.")
        check_threshold(self.name, self.threshold)


def check_threshold(name: str, threshold: object) -> None:
    if not (isinstance(threshold, int | float) and 0 < threshold < 1):
        raise ExplicitScanError(f"Category {name!r}: the threshold must be between 0 and 1, not {threshold!r}.")


def extend(current: Sequence[str], requested: str | Category | Iterable[str | Category] | None) -> list[str | Category]:
    """Names in `requested` replace the current choice of categories. A `Category` alone adds to it."""
    items = [requested] if isinstance(requested, str | Category) else list(requested or ())
    return items if any(isinstance(item, str) for item in items) else [*current, *items]
