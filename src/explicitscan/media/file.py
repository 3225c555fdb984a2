"""Encoded media, read through PyAV."""

import math
import os
from collections.abc import Collection, Generator
from functools import cached_property
from pathlib import Path
from typing import cast

import av
from av.container import InputContainer

from explicitscan.media.base import MODALITIES, Frame, Media, Sound, tick
from explicitscan.media.clock import declared_duration
from explicitscan.media.container import choose_streams, open_container
from explicitscan.media.damage.appended import has_trailer
from explicitscan.media.damage.framing import framing_of
from explicitscan.media.damage.integrity import IntegrityCheck
from explicitscan.media.demuxing import read_packets
from explicitscan.media.picture import FrameWrapper
from explicitscan.media.seeking import Seeker
from explicitscan.media.shared_file import SharedFile
from explicitscan.media.sound import SoundDecoder, to_mono
from explicitscan.media.subtitles import closed_captions
from explicitscan.media.subtitles.cues import CueCollector
from explicitscan.media.subtitles.sidecars import content_hash, find_sidecars, sidecar_hashes
from explicitscan.media.video_decoding import TimedPacket, VideoDecoder
from explicitscan.results import Source, Utterance


class FileMedia(Media):
    """Each stream gets a container of its own, so memory doesn't depend on how the file is interleaved."""

    def __init__(self, file: SharedFile, name: str, path: Path | None) -> None:
        super().__init__(name)
        self.path = path
        self._file = file
        self._seeker: Seeker | None = None
        self._sidecar_hashes: list[str] | None = None
        self._size: tuple[int, int] | tuple[None, None] = (None, None)
        with self.open() as container:
            self.streams = streams = choose_streams(container, name)
            self.has_picture = streams.picture is not None
            self.sound_tracks = len(streams.sound)
            self.expected_duration = declared_duration(container)
            self.still = container.format.name.endswith(("_pipe", "jpeg_mpf"))
            self._framing = framing_of(container.format.name, file)
            tags = [container.metadata, *(stream.metadata for stream in container.streams)]
            self._timecode = next((v for tag in tags for k, v in tag.items() if k.lower() == "timecode"), None)
            self._picture_codec = self.picture_stream(container).cctx.codec.canonical_name if self.has_picture else ""
            self.frame_rate = None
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

    def open(self) -> InputContainer:
        return open_container(self._file, self.name)

    def picture_stream(self, container: InputContainer) -> av.VideoStream:
        return cast(av.VideoStream, container.streams[cast(int, self.streams.picture)])

    def packets(
        self, container: InputContainer, indexes: Collection[int], *, check: bool = False
    ) -> Generator[TimedPacket, None, None]:
        """The restamped packets of some streams. With `check`, the pass also looks for silent losses."""
        integrity = IntegrityCheck(self, container, self._file, self._framing) if check else None
        # FFmpeg would offer a still's trailer as further, broken pictures.
        limit = 1 if container.format.name.endswith("_pipe") and self._has_trailer else None
        return read_packets(self, container, indexes, self._framing, integrity, limit)

    @cached_property
    def _has_trailer(self) -> bool:
        return has_trailer(self._file)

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
            second, container, index = self._second_look(), self.open(), self.streams.picture
            self._seeker = Seeker(second, container, index, second.packets(container, [index]))
        return self._seeker.advance(time)

    def _second_look(self) -> "FileMedia":
        """The same file, for reading that must not add to the scan's record."""
        second = FileMedia(self._file, self.name, None)
        second._framing = self._framing
        return second

    def close(self) -> None:
        if self._seeker:
            self._seeker.close()
            self._seeker = None

    def sound(self, track: int) -> Generator[Sound, None, None]:
        with self.open() as container:
            stream = cast(av.AudioStream, container.streams[self.streams.sound[track]])
            packets = self.packets(container, [stream.index], check=track == 0)
            decoder = SoundDecoder(self, stream, side_track=stream.index not in self.streams.main)
            yield from to_mono(self, decoder.decode_all(packets))

    def subtitles(self) -> list[Utterance]:
        return list(self._cues)

    @cached_property
    def _cues(self) -> list[Utterance]:
        collector = CueCollector(self)
        # Hashed first, so that a sidecar which changes from here on is noticed.
        self._hash_sidecars()
        for path in self.sidecars:
            collector.add_sidecar(path, self.frame_rate)
        if self.streams.subtitles:
            with self.open() as container:
                collector.add_tracks(self.packets(container, self.streams.subtitles))
        collector.add_captions(self._closed_captions())
        return collector.cues()

    def _closed_captions(self) -> closed_captions.Captions:
        try:
            marker = closed_captions.find_marker(self._file, self._picture_codec)
        except OSError as error:
            self.lose(0, math.inf, f"closed captions can't be looked for ({error.strerror or error})", "subtitles")
            return
        if marker:
            with self.open() as container:
                stream = self.picture_stream(container)
                packets = self.packets(container, [stream.index])
                if closed_captions.needs_decoding(marker, container.format):
                    frames = VideoDecoder(self._second_look(), stream).decode_all(packets)
                    yield from closed_captions.captions_in_frames(frames)
                else:
                    yield from closed_captions.captions_in_packets(packets)

    def recheck(self) -> None:
        self._recheck_file(self._file)
        if self._sidecar_hashes and self._sidecar_hashes != sidecar_hashes(self.sidecars):
            self.lose(0, math.inf, "a subtitle file changed during the scan", "subtitles")

    @cached_property
    def sidecars(self) -> list[Path]:
        return find_sidecars(self.path) if self.path else []

    @cached_property
    def sha256(self) -> str:
        return self._file.sha256()

    def _hash_sidecars(self) -> list[str]:
        if self._sidecar_hashes is None:
            self._sidecar_hashes = sidecar_hashes(self.sidecars)
        return self._sidecar_hashes

    def content_hash(self) -> str:
        return content_hash(self.sha256, self._hash_sidecars())

    def describe(self) -> Source:
        path = os.path.abspath(self.path) if self.path else None
        width, height = self._size
        return Source(
            path, self.sha256, self.duration, self.frame_rate, self._timecode, width, height, self.content_hash()
        )
