"""The stage that cuts a source up and joins its scores together again."""

import math
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from typing import Any

from explicitscan.errors import ExplicitScanError, MediaError
from explicitscan.media import Media, MediaSource, open_media
from explicitscan.segmenter.hysteresis import Hysteresis
from explicitscan.segmenter.windows import Window, cut_windows
from explicitscan.times import Range


@dataclass(frozen=True)
class Segmenter:
    """Cuts a source into windows, and joins their scores into segments.

    Attributes:
        window: A window's length in seconds.
        frame_rate: How many frames a second are sampled, whatever the file's own rate.
        release: A segment goes on while its score stays above this share of the threshold.
        bridge: The longest pause, in seconds, that doesn't end a segment.
    """

    window: float = 2.0
    frame_rate: float = 8.0
    release: float = 0.3
    bridge: float = 2.0

    def __post_init__(self) -> None:
        if not (0.25 <= self.window <= 600 and 0 < self.frame_rate <= 120 and 0 < self.release <= 1 <= self.bridge + 1):
            raise ExplicitScanError(
                "A Segmenter needs a window of 0.25 to 600 s, a frame_rate of up to 120, a release of up to 1 and a "
                f"bridge of 0 or more, not {self}."
            )

    def config(self) -> dict[str, Any]:
        """The arguments that rebuild this stage."""
        return asdict(self)

    def windows(
        self, source: MediaSource | Media, *, picture: bool = True, subtitles: bool = True
    ) -> Generator[Window, None, None]:
        """Stream a source's windows, which cover it without overlap. The picture or subtitles can be left out."""
        with ExitStack() as stack:
            media = stack.enter_context(open_media(source))
            frames = stack.enter_context(closing(media.frames(self.frame_rate)))
            tracks = [stack.enter_context(closing(media.sound(track))) for track in range(media.sound_tracks)]
            # Without sound, only the picture can say how long the source is.
            unseen = media.has_picture and not picture and bool(tracks) and not media.arriving
            cues = deque(media.subtitles() if subtitles else ())
            window = None
            for window in cut_windows(iter(()) if unseen else frames, tracks, self.window, lambda: media.live):
                end, starting, arrived = window.end, [], media.take_cues()
                if subtitles and arrived:
                    cues = deque(sorted([*cues, *arrived], key=lambda cue: cue.start))
                if end == math.inf:
                    media.reach((media.expected_duration or 0.0) if unseen else 0.0)
                    end = max(round(media.reached, 3), window.start + 0.001)
                while cues and cues[0].start < end:
                    starting.append(cues.popleft())
                yield replace(window, end=end, cues=tuple(starting))
            if cues:
                media.note("Subtitles that start after the end were ignored.")
            if window is None:
                causes = "; ".join(dict.fromkeys(gap.cause for gap in media.gaps)) or "its streams are empty"
                raise MediaError(f"{media.name}: nothing in it can be decoded ({causes}).")

    def follow(self, category: str, threshold: float) -> Hysteresis:
        """A tracker that turns one category's scores into runs as they arrive."""
        return Hysteresis(category, threshold, threshold * self.release, int(self.bridge / self.window))

    def segments(
        self, starts: Iterable[float], ends: Iterable[float], scores: Iterable[float], threshold: float = 0.5
    ) -> list[Range]:
        """The `(start, end)` of each segment in one category's window scores."""
        starts, ends = list(starts), list(ends)
        tracker = self.follow("", threshold)
        runs = [*map(tracker.feed, scores), tracker.flush()]
        return [(float(starts[run.first]), float(ends[run.stop - 1])) for run in runs if run]
