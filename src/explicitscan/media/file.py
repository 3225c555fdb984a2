"""Encoded media, read through PyAV."""

import math
from collections.abc import Collection, Generator, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path

from av.container import InputContainer

from explicitscan.media.base import Frame
from explicitscan.media.container import open_container
from explicitscan.media.damage.appended import has_trailer
from explicitscan.media.damage.framing import framing_of
from explicitscan.media.damage.integrity import IntegrityCheck, record_change
from explicitscan.media.demuxing import read_packets
from explicitscan.media.encoded import EncodedMedia, Reading
from explicitscan.media.seeking import Seeker
from explicitscan.media.shared_file import SharedFile
from explicitscan.media.subtitles import closed_captions
from explicitscan.media.subtitles.cues import CueCollector
from explicitscan.media.subtitles.sidecars import content_hash, find_sidecars, sidecar_hashes
from explicitscan.media.video_decoding import TimedPacket, VideoDecoder
from explicitscan.results import Utterance


class FileMedia(EncodedMedia):
    """Each stream gets a container of its own, so memory doesn't depend on how the file is interleaved."""

    def __init__(self, file: SharedFile, name: str, path: Path | None) -> None:
        super().__init__(name)
        self.path = path
        self._file = file
        self._seeker: Seeker | None = None
        self._sidecar_hashes: list[str] | None = None
        with self.open() as container:
            self._read_header(container)
            self._framing = framing_of(container.format.name, file)

    def open(self) -> InputContainer:
        return open_container(self._file, self.name)

    @contextmanager
    def _reading(self, index: int, check: bool) -> Iterator[Reading]:
        with self.open() as container, closing(self.packets(container, [index], check=check)) as packets:
            yield container.streams[index], packets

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
        second.decoders = self.decoders
        return second

    def close(self) -> None:
        if self._seeker:
            self._seeker.close()
            self._seeker = None

    def _read_subtitles(self) -> list[Utterance]:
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
        record_change(self, self._file)
        if self._sidecar_hashes and self._sidecar_hashes != sidecar_hashes(self.sidecars):
            self.lose(0, math.inf, "a subtitle file changed during the scan", "subtitles")

    @cached_property
    def sidecars(self) -> list[Path]:
        return find_sidecars(self.path) if self.path else []

    @property
    def sha256(self) -> str:
        return self._file.sha256()

    def _hash_sidecars(self) -> list[str]:
        if self._sidecar_hashes is None:
            self._sidecar_hashes = sidecar_hashes(self.sidecars)
        return self._sidecar_hashes

    def digests(self) -> tuple[str, str]:
        return self.sha256, content_hash(self.sha256, self._hash_sidecars())
