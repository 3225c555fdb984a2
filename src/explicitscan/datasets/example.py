"""One labelled clip."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from explicitscan.categories import NORMAL
from explicitscan.errors import ExplicitScanError
from explicitscan.media import Clip
from explicitscan.times import Range


def label_name(text: str) -> str:
    """`Car accident` and `car_accident` are one label."""
    return re.sub(r"[\s_-]+", "_", normalize("NFC", text).strip().lower())


@dataclass(frozen=True)
class Example:
    """A file, or part of one, with its labels. A label on more than a few seconds means "somewhere in it".

    Attributes:
        labels: Empty for a normal clip.
        group: Examples from one recording share a group, and stay on one side of a split. By default, the file.
        start: Where the labelled part begins, in seconds.
        events: When the labelled events happen, if that is known. Only frame-level AP uses it.
        rejected: Categories that were flagged here by mistake.
    """

    source: Path | Clip
    labels: tuple[str, ...] = ()
    group: str = ""
    start: float = 0.0
    end: float = math.inf
    events: tuple[Range, ...] | None = None
    rejected: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.source, Clip):
            object.__setattr__(self, "source", Path(self.source))
        labels = dict.fromkeys([self.labels] if isinstance(self.labels, str) else self.labels)
        if NORMAL in labels and len(labels) > 1:
            raise ExplicitScanError(f"a clip can't be both normal and {', '.join(x for x in labels if x != NORMAL)}")
        if both := set(labels) & set(self.rejected):
            raise ExplicitScanError(f"{min(both)} can't be both a label and rejected")
        if not 0 <= self.start < self.end:
            raise ExplicitScanError(f"the end ({self.end:g}) must come after the start ({self.start:g}), from 0 on")
        object.__setattr__(self, "labels", tuple(label for label in labels if label != NORMAL))
        object.__setattr__(self, "group", self.group or self.identity)

    @property
    def identity(self) -> str:
        """The same for every example from one file."""
        return f"<Clip {id(self.source):x}>" if isinstance(self.source, Clip) else str(self.source.resolve())

    def covers(self, start: float, end: float) -> bool:
        """Whether a window belongs to the labelled part."""
        return min(end, self.end) - max(start, self.start) >= min(end - start, self.end - self.start) / 2 - 1e-6
