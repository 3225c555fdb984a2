"""A source that is arriving can't be read again, so summaries look at copies of its latest frames."""

from bisect import bisect_right, insort
from collections.abc import Generator, Sequence
from operator import itemgetter

import cv2
import numpy as np

from explicitscan.media.arrays import ArrayFrame
from explicitscan.media.base import Frame, Media, Sound, tick

_RATE = 2
_SIDE = 960
_MOST_BYTES = 32 << 20
_MOST_FRAMES = 1200


class RecentFrames(Media):
    """Two frames a second, as JPEG, for at most ten minutes. Frames may be added from several threads."""

    has_picture = True

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._frames: list[tuple[float, np.ndarray]] = []
        self._bytes = 0

    def add(self, frames: Sequence[Frame]) -> None:
        for frame in {tick(frame.time, _RATE): frame for frame in reversed(frames)}.values():
            # Its channels keep whatever order they have.
            jpeg = cv2.imencode(".jpg", frame.rgb(_SIDE), [cv2.IMWRITE_JPEG_QUALITY, 90])[1]
            with self._lock:
                insort(self._frames, (frame.time, jpeg), key=itemgetter(0))
                self._bytes += jpeg.nbytes
                while self._bytes > _MOST_BYTES or len(self._frames) > _MOST_FRAMES:
                    self._bytes -= self._frames.pop(0)[1].nbytes

    def frame_at(self, time: float) -> Frame | None:
        with self._lock:
            if not (count := bisect_right(self._frames, time + 0.5 / _RATE, key=itemgetter(0))):
                return None
            shown, jpeg = self._frames[count - 1]
        return ArrayFrame(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), shown)

    def frames(self, rate: float) -> Generator[Frame, None, None]:
        yield from filter(None, (self.frame_at(time) for time, _ in list(self._frames)))

    def sound(self, track: int) -> Generator[Sound, None, None]:
        yield from ()
