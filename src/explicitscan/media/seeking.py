"""Frames at chosen times, for summaries and thumbnails."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import cast

import av
from av.container import InputContainer

from explicitscan.media.base import Frame, Media
from explicitscan.media.picture import FrameWrapper
from explicitscan.media.video_decoding import TimedPacket, VideoDecoder

Timed = tuple[av.VideoFrame, float]


class Seeker:
    """Moves forward through a picture stream.

    It reads through the packets rather than trusting an index, which many files lack, and decodes only from the key
    frame before each time. Its times therefore agree with the scan's in every container.
    """

    def __init__(self, media: Media, container: InputContainer, index: int, packets: Iterable[TimedPacket]) -> None:
        self._container = container
        self._stream = cast(av.VideoStream, container.streams[index])
        self._decoder = VideoDecoder(media, self._stream)
        self._wrap = FrameWrapper(self._stream)
        self.time = 0.0
        self._frames = self._decoder.decode_all(self._needed(packets))
        self._shown: Timed | None = None
        self._next: Timed | None = None

    def advance(self, time: float) -> Frame | None:
        self.time = time
        waiting, self._next = [self._next] if self._next else [], None
        for frame in chain(waiting, self._frames):
            if self._shown and frame[1] > time + 0.002:
                self._next = frame
                break
            self._shown = frame
        return self._wrap(*self._shown) if self._shown else None

    def close(self) -> None:
        self._frames = iter(())
        self._container.close()

    def _needed(self, packets: Iterable[TimedPacket]) -> Iterator[TimedPacket]:
        held: list[TimedPacket] = []
        for packet, time in packets:
            early = time is not None and time < self.time - 0.001
            if early and packet.is_keyframe:
                held = [(packet, time)]
            elif early and 0 < len(held) < 1000:
                held.append((packet, time))
            else:
                yield from held
                held = []
                yield packet, time
        yield from held
