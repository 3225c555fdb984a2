"""Encoded media, read through PyAV."""

import math
import os
from collections.abc import Collection, Generator
from functools import cached_property
from pathlib import Path
from typing import cast

import av
from av.container import InputContainer
from av.stream import Discard

from explicitscan.errors import MediaError
from explicitscan.media.base import Frame, Media, Modality, Sound, tick
from explicitscan.media.clock import Clock, declared_duration, restarts_clock
from explicitscan.media.container import SharedFile, choose_streams, open_container
from explicitscan.media.integrity import IntegrityCheck
from explicitscan.media.picture import FrameWrapper
from explicitscan.media.seeking import Seeker
from explicitscan.media.sidecars import content_hash, find_sidecars
from explicitscan.media.sound import SoundDecoder, to_mono
from explicitscan.media.subtitles import MAX_SUBTITLE_BYTES, decode_events, load_sidecar, to_cue
from explicitscan.media.video_decoding import TimedPacket, VideoDecoder
from explicitscan.results import Source, Utterance

_MODALITIES: dict[str, Modality] = {"video": "picture", "audio": "sound", "subtitle": "subtitles"}


class FileMedia(Media):
    """Each stream gets a container of its own, so memory doesn't depend on how the file is interleaved."""

    def __init__(self, file: SharedFile, name: str, path: Path | None) -> None:
        super().__init__(name)
        self.path = path
        self._file = file
        self._seeker: Seeker | None = None
        self._size: tuple[int, int] | tuple[None, None] = (None, None)
        with self.open() as container:
            self.streams = streams = choose_streams(container, name)
            self.has_picture = streams.picture is not None
            self.sound_tracks = len(streams.sound)
            self.expected_duration = declared_duration(container)
            self.still = container.format.name.endswith("_pipe")
            tags = [container.metadata, *(stream.metadata for stream in container.streams)]
            self._timecode = next((v for tag in tags for k, v in tag.items() if k.lower() == "timecode"), None)
            self.frame_rate = None
            if self.has_picture and not self.still:
                self.frame_rate = float(self.picture_stream(container).guessed_rate or 0) or None
            for stream in streams.undecodable:
                self.lose(0, math.inf, f"stream {stream.index} has no decoder", _MODALITIES[stream.type], stream.index)
            for index in streams.extra_pictures:
                self.lose(
                    0, math.inf, f"stream {index} is a further picture track, which is not examined", "picture", index
                )
        if streams.cover_art:
            self.note("Cover art was not examined.")

    def open(self) -> InputContainer:
        return open_container(self._file, self.name)

    def picture_stream(self, container: InputContainer) -> av.VideoStream:
        return cast(av.VideoStream, container.streams[cast(int, self.streams.picture)])

    def packets(
        self, container: InputContainer, indexes: Collection[int], *, check: bool = False
    ) -> Generator[TimedPacket, None, None]:
        """The restamped packets of some streams. With `check`, the pass also looks for silent losses."""
        clock = Clock(container)
        integrity = IntegrityCheck(self, container, self._file) if check else None
        # A clock that can restart needs to see every stream.
        watched = [s for s in container.streams if check or restarts_clock(container) or s.index in indexes]
        for stream in container.streams:
            if stream not in watched:
                stream.discard = Discard.all
        latest = 0.0
        try:
            for packet in container.demux(*watched):
                if not packet.size:
                    continue
                time = clock.restamp(packet)
                latest = time or latest
                if integrity:
                    integrity.see(packet, time)
                if packet.stream_index in indexes:
                    yield packet, time
        except (av.FFmpegError, OSError) as error:
            self.lose(latest, math.inf, f"the rest can't be read ({error.strerror or error})")
        else:
            if integrity:
                integrity.finish()

    def frames(self, rate: float) -> Generator[Frame, None, None]:
        if self.streams.picture is None:
            return
        with self.open() as container:
            stream = self.picture_stream(container)
            decoder = VideoDecoder(self, stream, rate)
            wrap = FrameWrapper(stream)
            last_tick, passed = None, None
            for frame, time in decoder.decode_all(self.packets(container, [stream.index], check=True)):
                # In a slide show, a frame that falls between two steps may then stay on screen.
                if passed and time - passed[1] > 1.5 / rate:
                    yield wrap(*passed)
                passed = (frame, time) if tick(time, rate) == last_tick else None
                if not passed:
                    last_tick = tick(time, rate)
                    sampled = wrap(frame, time)
                    self._size = wrap.first_size
                    yield sampled
            if passed and decoder.end - passed[1] > 1.5 / rate:
                yield wrap(*passed)

    def frame_at(self, time: float) -> Frame | None:
        if self.streams.picture is None:
            return None
        if self._seeker is None or time < self._seeker.time:
            self.close()
            # A second look must not add to the record of the first.
            self._seeker = Seeker(FileMedia(self._file, self.name, None), self.open(), self.streams.picture)
        return self._seeker.advance(time)

    def close(self) -> None:
        if self._seeker:
            self._seeker.close()
            self._seeker = None

    def sound(self, track: int) -> Generator[Sound, None, None]:
        with self.open() as container:
            stream = cast(av.AudioStream, container.streams[self.streams.sound[track]])
            packets = self.packets(container, [stream.index], check=track == 0)
            yield from to_mono(self, SoundDecoder(self, stream).decode_all(packets))

    def subtitles(self) -> list[Utterance]:
        events = []
        for path in self.sidecars:
            try:
                events += load_sidecar(path, self.frame_rate).events
            except MediaError as error:
                self.lose(0, math.inf, str(error), "subtitles")
        if self.streams.subtitles:
            text_bytes = 0
            with self.open() as container:
                for packet, time in self.packets(container, self.streams.subtitles):
                    try:
                        events += decode_events(packet, time or 0.0)
                    except MediaError as error:
                        self.lose(0, math.inf, str(error), "subtitles")
                        continue
                    text_bytes += packet.size
                    if text_bytes > MAX_SUBTITLE_BYTES:
                        cause = f"the embedded subtitles are over the limit of {MAX_SUBTITLE_BYTES >> 20} MiB"
                        self.lose(time or 0.0, math.inf, cause, "subtitles")
                        break
        return sorted(set(filter(None, map(to_cue, events))), key=lambda cue: (cue.start, cue.end, cue.text))

    @cached_property
    def sidecars(self) -> list[Path]:
        return find_sidecars(self.path) if self.path else []

    @cached_property
    def sha256(self) -> str:
        return self._file.sha256()

    @cached_property
    def _content_hash(self) -> str:
        return content_hash(self.sha256, self.sidecars)

    def content_hash(self) -> str:
        return self._content_hash

    def describe(self) -> Source:
        path = os.path.abspath(self.path) if self.path else None
        width, height = self._size
        return Source(
            path, self.sha256, self.duration, self.frame_rate, self._timecode, width, height, self.content_hash()
        )
