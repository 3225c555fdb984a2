"""Video packets become timed frames, and damage becomes gaps."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import av

from explicitscan.media.base import Media, tick
from explicitscan.media.container import MAX_PIXELS
from explicitscan.threads import decoder_threads

DAMAGED = "the picture is damaged"
# Frames this large are halved before anything looks at them, which smooths block edges as the loop filter would.
_LARGE = 1440
TimedPacket = tuple["av.Packet[Any]", float | None]


class VideoDecoder:
    """Decodes one stream's restamped packets.

    With a `rate`, frames that fall between the steps of that grid, and that no other frame depends on, are skipped.
    """

    def __init__(self, media: Media, stream: av.VideoStream, rate: float | None = None) -> None:
        self._media = media
        self._codec: Any = stream.cctx
        self._codec.thread_type = "NONE" if media.still else "AUTO"
        # A still's decoder paints over a missing end unless it is told not to.
        self._codec.options = {"max_pixels": str(MAX_PIXELS), **({"err_detect": "explode"} if media.still else {})}
        threads = media.decoders or (decoder_threads() if rate else 0)
        # Each thread holds a frame back, and a live picture mustn't be late by more than a fifth of a second.
        self._codec.thread_count = min(threads, int((media.frame_rate or 25) / 5) or 1) if media.arriving else threads
        if rate and min(self._codec.width, self._codec.height) >= _LARGE and self._codec.name in ("h264", "hevc"):
            self._codec.options["skip_loop_filter"] = "all"
        self._unit = float(stream.time_base)
        # AVI stores only the decoding order, so its packets don't say when they are shown.
        self._rate = None if stream.container.format.name == "avi" else rate
        self._step = 1 / min(max(float(stream.guessed_rate or 25), 0.01), 1000)
        self._last: float | None = None
        self.end = 0.0
        self._fed = 0
        self._damaged_since: float | None = None
        self._damaged_until = 0.0

    def decode_all(self, packets: Iterable[TimedPacket]) -> Iterator[tuple[av.VideoFrame, float]]:
        for packet, time in packets:
            yield from self.decode(packet, time)
        yield from self.decode(None, None)

    def decode(self, packet: "av.Packet[Any] | None", time: float | None) -> Iterator[tuple[av.VideoFrame, float]]:
        """The frames that a packet releases, with rising times. None drains the decoder."""
        if packet is not None:
            self._codec.skip_frame = "DEFAULT" if self._wanted(packet, time) else "NONREF"
            if not self._fed and not packet.is_keyframe and time is not None and time >= 0:
                self._damaged_since = time
            self._fed += 1
            if packet.is_corrupt:
                self._mark_damage(None if packet.dts is None else packet.dts * self._unit)
                # Threads hold frames back, so a key frame from before the damage may be yet to come.
                self._damaged_until = time or 0.0
        for frame in self._frames(packet):
            shown = self._time_of(frame)
            if frame.is_corrupt:
                self._mark_damage()
            elif self._damaged_since is not None and frame.key_frame and self._is_past_damage(shown):
                # Frames are unreliable from the damage until the next one that stands alone.
                self._media.lose(self._damaged_since, shown, DAMAGED, "picture")
                self._damaged_since = None
            self._last = shown
            self.end = shown + (frame.duration * self._unit if frame.duration > 0 else self._step)
            self._media.reach(self.end)
            yield frame, shown
        if packet is None and self._last is None and not self._codec.width:
            # Where only the decoder can tell a frame's size, it refuses a huge one just as it does a broken one.
            self._media.lose(0.0, math.inf, f"{DAMAGED}, or over the limit of {MAX_PIXELS:,} pixels", "picture")
        elif packet is None and (self._damaged_since is not None or self._last is None):
            self._media.lose(self._damaged_since or 0.0, math.inf, DAMAGED, "picture")

    def _frames(self, packet: "av.Packet[Any] | None") -> list[av.VideoFrame]:
        try:
            return self._codec.decode(packet)
        except (av.FFmpegError, ValueError):
            self._mark_damage()
            return []

    def _wanted(self, packet: "av.Packet[Any]", time: float | None) -> bool:
        if self._rate is None or time is None or packet.pts is None:
            return True
        return tick(time, self._rate) != tick(time - max(self._step, (packet.duration or 0) * self._unit), self._rate)

    def _time_of(self, frame: av.VideoFrame) -> float:
        stamp = frame.best_effort_timestamp
        if self._last is None:
            return max(0.0, (stamp or 0) * self._unit)
        if stamp is None:
            return self._last + self._step
        # A timestamp that doesn't advance must not hide its frame behind one that is already shown.
        return stamp * self._unit if stamp * self._unit > self._last else self._last + self._step / 2

    def _mark_damage(self, time: float | None = None) -> None:
        since = (self._last or 0.0) if time is None else time
        self._damaged_since = since if self._damaged_since is None else min(since, self._damaged_since)

    def _is_past_damage(self, time: float) -> bool:
        return time > max(self._damaged_since or 0.0, self._damaged_until)
