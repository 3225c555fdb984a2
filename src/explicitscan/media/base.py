"""What every kind of source delivers."""

import math
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np

from explicitscan.results import Gap, Source, Utterance
from explicitscan.times import Range, merge

SAMPLE_RATE = 16_000
RGB_SIDE = 1280
GRAY_SIDE = 640
BEHIND = "the scan fell behind the feed"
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
    _kept_gray: np.ndarray | None = None

    @abstractmethod
    def rgb(self, side: int = RGB_SIDE) -> np.ndarray:
        """`(height, width, 3)` uint8, with no side over `side`."""

    @property
    def gray(self) -> np.ndarray:
        """`(height, width)` uint8, with no side over 640."""
        # Until Python 3.12, a `cached_property` has one lock for all instances, so threads would take turns.
        if self._kept_gray is None:
            self._kept_gray = self._gray()
        return self._kept_gray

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


@dataclass(frozen=True)
class Lull:
    """A stream that is still arriving has nothing more before `time`, so its reader need not wait.

    Attributes:
        blank: Whether that is because something was lost. Otherwise its last frame stays on screen.
    """

    time: float
    blank: bool = False


#: Says only that nothing has come yet, so that a reader can look up from waiting.
NOT_YET = Lull(-math.inf)
_Kind = tuple[str, Modality, int | None, bool]
#: What is known of a source, beside its losses. Another process's `Media` gets these.
_FACTS = ("has_picture", "sound_tracks", "expected_duration", "still", "live", "frame_rate", "timecode", "size")


class Media(ABC):
    """An open source. Its streams are read independently, each in time order.

    Attributes:
        name: What errors call it.
        expected_duration: What the source claims, if anything.
        reached: The latest time that reading has come to.
        still: Whether it is a single image.
        arriving: Whether it is read once, as it comes. Its streams must then be read in step, and hold lulls.
        live: Whether it is arriving in real time, and what can't be kept up with is dropped.
        decoders: How many threads may decode its picture.
        size: The width and height that a player shows, once a frame has been read.
    """

    has_picture = False
    sound_tracks = 0
    arriving = False
    live = False
    decoders: int | None = None
    path: Path | None = None
    frame_rate: float | None = None
    timecode: str | None = None
    size: Sequence[int | None] = (None, None)

    def __init__(self, name: str) -> None:
        self.name = name
        self.expected_duration: float | None = None
        self.reached = 0.0
        self.still = False
        self._lost: dict[_Kind, list[Range]] = {}
        self._notes: dict[str, None] = {}
        self._subtitles: list[Utterance] | None = None
        self._cues_arrived: list[Utterance] = []
        self._lock = threading.RLock()
        self._untold: dict[_Kind, list[Range]] = {}

    @abstractmethod
    def frames(self, rate: float) -> Generator[Frame | Lull, None, None]:
        """The first frame in each step of a grid of `rate` steps a second."""

    def frame_at(self, time: float) -> Frame | None:
        """The frame on screen at a time, or None if there is no picture. Rising times are fastest."""
        return None

    @abstractmethod
    def sound(self, track: int) -> Generator[Sound | Lull, None, None]:
        """One sound track, mixed down to mono."""

    def subtitles(self) -> list[Utterance]:
        """Every cue of every embedded and sidecar subtitle. A source that is arriving gives its own by `take_cues`."""
        if self._subtitles is None:
            self._subtitles = self._read_subtitles()
        return list(self._subtitles)

    def _read_subtitles(self) -> list[Utterance]:
        return []

    def add_cues(self, cues: Iterable[Utterance]) -> None:
        with self._lock:
            self._cues_arrived += cues

    def take_cues(self) -> list[Utterance]:
        """The cues that have arrived since the last call."""
        with self._lock:
            cues, self._cues_arrived = self._cues_arrived, []
        return cues

    def digests(self) -> tuple[str | None, str | None]:
        """Of the source's bytes, and of those with its sidecar subtitles. This may read what is left of a file."""
        return None, None

    def content_hash(self) -> str:
        """A digest of everything that a scan depends on, sidecar subtitles included."""
        return str(self.digests()[1])

    def describe(self, *, hashed: bool = True) -> Source:
        """The source as a report records it. Call it after reading."""
        sha256, content = self.digests() if hashed else (None, None)
        path, (width, height) = os.path.abspath(self.path) if self.path else None, self.size
        return Source(path, sha256, self.duration, self.frame_rate, self.timecode, width, height, content)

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
        start, kind = max(start, 0.0), (cause, modality, stream, lasting)
        with self._lock:
            if _extend(self._lost.setdefault(kind, []), start, end):
                _extend(self._untold.setdefault(kind, []), start, end)

    def take_losses(self) -> list[Gap]:
        """The gaps that have begun or grown since the last call. One with no end yet ends where reading has come to."""
        with self._lock:
            untold, self._untold = self._untold, {}
            return _as_gaps(untold, self.duration, self.arriving)

    def end_at(self, time: float, cause: str, *, lasting: bool = False) -> None:
        """Record that nothing from `time` on was examined, and forget what reading ahead had found there."""
        with self._lock:
            cut = {what: [x for x in ranges if x[0] < time or not x[0]] for what, ranges in self._lost.items()}
            self._lost = {what: ranges for what, ranges in cut.items() if ranges}
            self.lose(time, math.inf, cause, lasting=lasting)

    def recheck(self) -> None:  # noqa: B027
        """Record it as a gap if the source has changed since it was opened."""

    def note(self, text: str) -> None:
        """Record a harmless fact."""
        with self._lock:
            self._notes[text] = None

    def reach(self, time: float) -> None:
        self.reached = max(self.reached, time)

    def take_findings(self) -> dict[str, Any]:
        """Hand over what reading has found since the last call, as JSON values, for a `Media` in another process."""
        with self._lock:
            lost, self._lost, self._untold = self._lost, {}, {}
            return {
                "facts": {name: getattr(self, name) for name in _FACTS},
                "reached": self.reached,
                "lost": list(lost.items()),
                "notes": list(self._notes),
                "cues": [(cue.start, cue.end, cue.text) for cue in self.take_cues()],
            }

    def add_findings(self, findings: dict[str, Any]) -> None:
        with self._lock:
            vars(self).update({name: findings["facts"][name] for name in _FACTS})
            self.reach(findings["reached"])
            self._notes.update(dict.fromkeys(findings["notes"]))
            self.add_cues(Utterance(start, end, text, "subtitle") for start, end, text in findings["cues"])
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
        return self.known_gaps

    @property
    def known_gaps(self) -> list[Gap]:
        """`gaps`, without touching the source."""
        with self._lock:
            return _as_gaps(self._lost, self.duration)

    @property
    def notes(self) -> list[str]:
        missing = ["There is no picture."] * (not self.has_picture)
        missing += ["There is no sound track."] * (not self.sound_tracks)
        with self._lock:
            return missing + sorted(self._notes)


def _extend(ranges: list[Range], start: float, end: float) -> bool:
    """Add a range, and say whether the last didn't already hold it."""
    if not ranges or not ranges[-1][0] <= start <= ranges[-1][1]:
        ranges.append((start, end))
    elif end > ranges[-1][1]:
        ranges[-1] = ranges[-1][0], end
    else:
        return False
    return True


def _as_gaps(lost: dict[_Kind, list[Range]], duration: float, growing: bool = False) -> list[Gap]:
    """No gap passes `duration`, unless the source is `growing` and the gap's end is known."""
    gaps = []
    for kind, ranges in lost.items():
        for start, end in merge(ranges, within=0.1):
            limit = max(duration, start if end == math.inf else end) if growing else duration
            gaps.append(Gap(round(min(start, limit), 3), round(min(max(start, end), limit), 3), *kind))
    return sorted(gaps, key=lambda gap: (gap.start, gap.modality, gap.cause))
