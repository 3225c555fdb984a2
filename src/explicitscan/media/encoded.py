"""What a file and a pipe have in common: a container's header, and decoding its packets."""

import math
from abc import abstractmethod
from collections.abc import Generator, Iterable
from contextlib import AbstractContextManager
from typing import Any, cast

import av
from av.container import InputContainer

from explicitscan.media.base import MODALITIES, Frame, Lull, Media, Sound, tick
from explicitscan.media.clock import declared_duration
from explicitscan.media.container import choose_streams
from explicitscan.media.picture import FrameWrapper
from explicitscan.media.sound import BLOCK, Resampler, SoundDecoder
from explicitscan.media.video_decoding import TimedPacket, VideoDecoder

#: One of a container's streams, and its packets.
Reading = tuple[Any, Iterable[TimedPacket | Lull]]


class EncodedMedia(Media):
    """A subclass calls `_read_header`, and gives `_reading`."""

    _block = BLOCK

    def _read_header(self, container: InputContainer) -> None:
        self.streams = streams = choose_streams(container, self.name)
        self.has_picture = streams.picture is not None
        self.sound_tracks = len(streams.sound)
        self.expected_duration = declared_duration(container)
        self.still = container.format.name.endswith(("_pipe", "jpeg_mpf"))
        tags = [container.metadata, *(stream.metadata for stream in container.streams)]
        self.timecode = next((v for tag in tags for k, v in tag.items() if k.lower() == "timecode"), None)
        self._picture_codec = self.picture_stream(container).cctx.codec.canonical_name if self.has_picture else ""
        if self.has_picture and not self.still:
            self.frame_rate = float(self.picture_stream(container).guessed_rate or 0) or None
        for stream in streams.undecodable:
            side = None if stream.index in streams.main else stream.index
            cause = f"stream {stream.index} has no decoder"
            self.lose(0, math.inf, cause, MODALITIES[stream.type], side, lasting=True)
        for index in streams.extra_pictures:
            cause = f"stream {index} is a further picture track, which is not examined"
            self.lose(0, math.inf, cause, "picture", index, lasting=True)
        if streams.cover_art:
            self.note("Cover art was not examined.")

    def picture_stream(self, container: InputContainer) -> av.VideoStream:
        return cast(av.VideoStream, container.streams[cast(int, self.streams.picture)])

    @abstractmethod
    def _reading(self, index: int, check: bool) -> AbstractContextManager[Reading]:
        """With `check`, the pass also looks for silent losses."""

    def frames(self, rate: float) -> Generator[Frame | Lull, None, None]:
        if self.streams.picture is None:
            return
        with self._reading(self.streams.picture, True) as (stream, packets):
            decoder, wrap = VideoDecoder(self, stream, rate), FrameWrapper(stream)
            last_tick, passed = None, None
            for item in _ended(packets):
                if isinstance(item, Lull):
                    passed = None if item.blank else passed
                    yield item
                    continue
                for frame, time in decoder.decode(*item):
                    # In a slide show, a frame that falls between two steps may then stay on screen.
                    if passed and time - passed[1] > 1.5 / rate:
                        yield wrap(*passed)
                    passed = (frame, time) if tick(time, rate) == last_tick else None
                    if not passed:
                        last_tick = tick(time, rate)
                        sampled = wrap(frame, time)
                        self.size = wrap.first_size
                        yield sampled
            if passed and decoder.end - passed[1] > 1.5 / rate:
                yield wrap(*passed)

    def sound(self, track: int) -> Generator[Sound | Lull, None, None]:
        with self._reading(self.streams.sound[track], track == 0) as (stream, packets):
            decoder = SoundDecoder(self, stream, side_track=stream.index not in self.streams.main)
            resampler = Resampler(self, self._block)
            for item in _ended(packets):
                if isinstance(item, Lull):
                    yield from resampler.rest(item)
                else:
                    for frame, time in decoder.decode(item[0]):
                        yield from resampler.feed(frame, time)
            yield from resampler.flush()


def _ended(packets: Iterable[TimedPacket | Lull]) -> Generator[Any, None, None]:
    """The packets, and then what drains a decoder."""
    yield from packets
    yield None, None
