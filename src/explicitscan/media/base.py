"""What every kind of source delivers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import cv2
import numpy as np

from explicitscan.media.shared_file import SharedFile
from explicitscan.results import Gap, Source, Utterance
from explicitscan.times import merge

SAMPLE_RATE = 16_000
RGB_SIDE = 1280
GRAY_SIDE = 640
Modality = Literal["all", "picture", "sound", "subtitles", "speech", "language"]
#: By FFmpeg's kind of stream.
MODALITIES: dict[str, Modality] = {"video": "picture", "audio": "sound", "subtitle": "subtitles"}


def fit(width: float, height: float, side: int) -> tuple[int, int]:
    """The size that keeps the shape and has no side over `side`."""
    scale = min(1.0, side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def resize(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resize without aliasing. OpenCV's area filter is fast only for halving, so halve first."""
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        rows, columns = image.shape[0] // 2, image.shape[1] // 2
        image = cv2.resize(image[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
    if image.shape[:2] == (height, width):
        return np.ascontiguousarray(image)
    squeezed = image.shape[1] >= 2 * width or image.shape[0] >= 2 * height
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if squeezed else cv2.INTER_LINEAR)


def tick(time: float, rate: float) -> int:
    """Which step of a sampling grid a time is in. Containers round times to the millisecond."""
    return math.floor((time + 0.002) * rate)


class Frame(ABC):
    """One upright picture with square pixels. It is converted only when it is looked at."""

    time: float

    @abstractmethod
    def rgb(self, side: int = RGB_SIDE) -> np.ndarray:
        """`(height, width, 3)` uint8, with no side over `side`."""

    @cached_property
    def gray(self) -> np.ndarray:
        """`(height, width)` uint8, with no side over 640."""
        return self._gray()

    def _gray(self) -> np.ndarray:
        return cv2.cvtColor(self.rgb(GRAY_SIDE), cv2.COLOR_RGB2GRAY)


@dataclass(frozen=True)
class Sound:
    """A block of mono float32 samples at 16 kHz.

    Attributes:
        channels: The `(channels, samples)` that they were mixed from, if there were several.
    """

    time: float
    samples: np.ndarray
    channels: np.ndarray | None = None

    @property
    def end(self) -> float:
        return self.time + len(self.samples) / SAMPLE_RATE


class Media(ABC):
    """An open source. Its streams are read independently, each in time order.

    Attributes:
        name: What errors call it.
        expected_duration: What the source claims, if anything.
        reached: The latest time that reading has come to.
        still: Whether it is a single image.
    """

    has_picture: bool
    sound_tracks: int

    def __init__(self, name: str) -> None:
        self.name = name
        self.expected_duration: float | None = None
        self.reached = 0.0
        self.still = False
        self._lost: dict[tuple[str, Modality, int | None, bool], list[tuple[float, float]]] = {}
        self._notes: dict[str, None] = {}

    @abstractmethod
    def frames(self, rate: float) -> Generator[Frame, None, None]:
        """The first frame in each step of a grid of `rate` steps a second."""

    @abstractmethod
    def frame_at(self, time: float) -> Frame | None:
        """The frame on screen at a time, or None if there is no picture. Rising times are fastest."""

    @abstractmethod
    def sound(self, track: int) -> Generator[Sound, None, None]:
        """One sound track, mixed down to mono."""

    @abstractmethod
    def subtitles(self) -> list[Utterance]:
        """Every cue of every embedded and sidecar subtitle."""

    @abstractmethod
    def describe(self) -> Source:
        """The source as a report records it. Call it after reading."""

    @abstractmethod
    def content_hash(self) -> str:
        """A digest of everything that a scan depends on, sidecar subtitles included."""

    def lose(
        self,
        start: float,
        end: float,
        cause: str,
        modality: Modality = "all",
        stream: int | None = None,
        *,
        lasting: bool = False,
    ) -> None:
        """Record a range that could not be examined. An infinite end means the end of the source. See `Gap`."""
        self._lost.setdefault((cause, modality, stream, lasting), []).append((max(start, 0.0), end))

    def recheck(self) -> None:  # noqa: B027
        """Record it as a gap if the source has changed since it was opened."""

    def _recheck_file(self, file: SharedFile) -> None:
        change = file.change()
        if change == "grown":
            self.lose(self.reached, math.inf, "the file is still being written")
        elif change:
            self.lose(0, math.inf, "the file changed during the scan")

    def note(self, text: str) -> None:
        """Record a harmless fact."""
        self._notes[text] = None

    def reach(self, time: float) -> None:
        self.reached = max(self.reached, time)

    def take_findings(self) -> dict[str, Any]:
        """Hand over what reading has found since the last call, as JSON values, for a `Media` in another process."""
        lost, self._lost = self._lost, {}
        facts = {name: getattr(self, name) for name in ("has_picture", "sound_tracks", "expected_duration", "still")}
        return {"facts": facts, "reached": self.reached, "lost": list(lost.items()), "notes": list(self._notes)}

    def add_findings(self, findings: dict[str, Any]) -> None:
        vars(self).update(findings["facts"])
        self.reach(findings["reached"])
        self._notes.update(dict.fromkeys(findings["notes"]))
        for (*what, lasting), ranges in findings["lost"]:
            for start, end in ranges:
                self.lose(start, end, *what, lasting=lasting)

    @property
    def duration(self) -> float:
        """How far reading came, or how far the source should have gone if part is lost."""
        claimed = self.expected_duration or 0.0
        return round(max(self.reached, claimed) if self._lost else self.reached, 3)

    @property
    def gaps(self) -> list[Gap]:
        self.recheck()
        duration = self.duration
        gaps = [
            Gap(round(min(start, duration), 3), round(min(max(start, end), duration), 3), *what)
            for what, ranges in self._lost.items()
            for start, end in merge(ranges, within=0.1)
        ]
        return sorted(gaps, key=lambda gap: (gap.start, gap.modality, gap.cause))

    @property
    def notes(self) -> list[str]:
        missing = ["There is no picture."] * (not self.has_picture)
        missing += ["There is no sound track."] * (not self.sound_tracks)
        return missing + sorted(self._notes)
