"""Encoded media that is read as it arrives."""

import math
from collections.abc import Iterator
from concurrent import futures
from contextlib import contextmanager

import av

from explicitscan import stopping
from explicitscan.errors import MediaError
from explicitscan.media.base import Modality
from explicitscan.media.container import open_stream
from explicitscan.media.damage.framing import framing_of
from explicitscan.media.damage.integrity import IntegrityCheck
from explicitscan.media.demuxing import Demuxed, demux, read_packets
from explicitscan.media.encoded import EncodedMedia, Reading
from explicitscan.media.live.backlog import Backlog
from explicitscan.media.live.cues import ArrivingCues
from explicitscan.media.live.fragments import Parts
from explicitscan.media.live.inflow import Inflow
from explicitscan.media.live.passing import PassingBytes
from explicitscan.media.live.sniffing import is_transport_stream
from explicitscan.media.sound import PROMPT_BLOCK
from explicitscan.media.subtitles.sidecars import content_hash
from explicitscan.media.video_decoding import TimedPacket
from explicitscan.threads import Crew

_CLOSING_SECONDS = 0.3
_SECONDS_A_CHECK = 10.0


class _PipeCheck(IntegrityCheck):
    _file: PassingBytes

    def finish(self) -> None:
        if not self._file.read_rest():
            cause = "more data follows the end, and is not examined"
            self._media.lose(0, math.inf, cause, "all", len(self._container.streams), lasting=True)
        stopping.check()
        super().finish()


class PipeMedia(EncodedMedia):
    """A thread of its own takes packets in as they come, so that the sender's pace can be told.

    Args:
        live: See `Backlog`.
    """

    arriving = True
    _block = PROMPT_BLOCK

    def __init__(self, inflow: Inflow, name: str, live: bool | None) -> None:
        super().__init__(name)
        self._inflow, self._file = inflow, PassingBytes(inflow)
        # A transport stream names its streams at once, but FFmpeg would still study it for 5 s.
        options = {"analyzeduration": "1000000"} if is_transport_stream(inflow.peek) else {}
        self._parts = Parts(self._file.read)
        try:
            self._container = self._part = open_stream(self._parts, self._file, name, options)
        finally:
            stopping.check()
        try:
            self._read_header(self._container)
        except MediaError:
            self._container.close()
            raise
        if self._container.format.name.startswith("mov"):
            self.expected_duration = None  # That is only the first fragment's.
        self._lanes = [index for index in (self.streams.picture, *self.streams.sound) if index is not None]
        modalities: list[Modality] = ["picture" if x == self.streams.picture else "sound" for x in self._lanes]
        self._backlog: Backlog[TimedPacket] = Backlog(self, modalities, live)
        with stopping.within(stopping.child()) as self._stop:
            self._pumping = Crew().submit(self._pump, computes=False)
        self._pumping.add_done_callback(lambda _: self._backlog.end())

    def _pump(self) -> None:
        container, framing = self._container, framing_of(self._container.format.name, self._file)
        integrity, cues = _PipeCheck(self, container, self._file, framing), ArrivingCues(self, self._picture_codec)
        indexes, backlog = [*self._lanes, *self.streams.subtitles], self._backlog
        next_check, due = _SECONDS_A_CHECK, dict.fromkeys(indexes, 0.0)
        sequel = self._later_parts(integrity)
        for timed in read_packets(
            self, container, indexes, framing, integrity, None, lambda: backlog.has_paused, sequel
        ):
            (packet, shown), index = timed, timed[0].stream_index
            stamp = shown if packet.dts is None else float(packet.dts * packet.time_base)
            time = due[index] if stamp is None else stamp
            due[index] = time + (float((packet.duration or 0) * packet.time_base) or 1 / (self.frame_rate or 25))
            if index in self.streams.subtitles:
                cues.add_subtitle(timed, time)
                continue
            is_picture = index == self.streams.picture
            if is_picture:
                cues.add_picture(timed, time if shown is None else shown)
            cues.advance(time)
            backlog.put(self._lanes.index(index), timed, time, packet.size, packet.is_keyframe or not is_picture)
            if time > next_check:
                integrity.look_for_new_streams(max(time - _SECONDS_A_CHECK, 0))
                next_check = time + _SECONDS_A_CHECK
        cues.advance(math.inf)

    def _later_parts(self, integrity: IntegrityCheck) -> Iterator[Demuxed]:
        """Their packets, as if they came from the first container, whose decoders carry on."""
        while self._parts.begin_next():
            self._close_part()
            try:
                # The streams are known, so there is nothing to study.
                self._part = open_stream(self._parts, self._file, self.name, {"analyzeduration": "1"})
            except MediaError as error:
                stopping.check()
                raise OSError("a fragment is damaged") from error
            integrity.follow(self._part, self._parts.shift)
            for item in demux(self._part, self._part.streams, self._file):
                if isinstance(item, av.FFmpegError):
                    yield item
                elif (item.pos or 0) >= len(self._parts.header):
                    item.stream = self._container.streams[item.stream_index]
                    yield item

    def _close_part(self) -> None:
        if self._part is not self._container:
            self._part.close()

    @contextmanager
    def _reading(self, index: int, check: bool) -> Iterator[Reading]:
        def packets() -> Iterator[TimedPacket]:
            yield from self._backlog.items(self._lanes.index(index))  # type: ignore[misc]
            self._pumping.result()

        yield self._container.streams[index], packets()

    def recheck(self) -> None:
        self._inflow.record_failure(self)

    def digests(self) -> tuple[str | None, str | None]:
        if not (self._pumping.done() and self._file.ended) or self._inflow.failure:
            return None, None
        return self._file.sha256(), content_hash(self._file.sha256(), [])

    def close(self) -> None:
        self._stop.set()
        # Closing a container that is still being read would crash.
        self._pumping.add_done_callback(lambda _: self._close_part())
        self._pumping.add_done_callback(lambda _: self._container.close())
        futures.wait([self._pumping], _CLOSING_SECONDS)
