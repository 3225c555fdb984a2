"""Noticing footage or sound that an edit list, a count of samples to skip, or cropping hides."""

import struct
from typing import Any

import av

from explicitscan.media.file import FileMedia

# Sound encoders begin and end with padding that players skip, and picture encoders round sizes up.
_PADDING_SAMPLES = 4096
_PADDING_PIXELS = 64


class HidingCheck:
    """Is shown each packet of one track, in order."""

    def __init__(self, stream: Any) -> None:
        self._decoder, self._is_picture = stream.cctx, stream.type == "video"
        self._started = False
        self._discarded = self._skipped = 0.0

    def finds(self, packet: "av.Packet[Any]") -> bool:
        """Whether the track, up to this packet, holds more than a player shows."""
        if self._is_picture:
            first, self._started = not self._started, True
            # WebM keeps transparency as a second picture, which the scan doesn't decode.
            extra = packet.has_sidedata("matroska_block_additional")
            return packet.is_discard or extra or (first and self._is_cropped(packet))
        if packet.is_discard:
            self._discarded += float((packet.duration or 0) * packet.time_base) * self._decoder.sample_rate
        if packet.has_sidedata("skip_samples"):
            self._skipped += sum(struct.unpack_from("<II", bytes(packet.get_sidedata("skip_samples"))))
        return max(self._discarded, self._skipped) > _PADDING_SAMPLES

    def _is_cropped(self, packet: "av.Packet[Any]") -> bool:
        decoder = self._decoder
        try:
            decoder.decode(packet)
        except av.FFmpegError:
            return True
        return max(decoder.coded_width - decoder.width, decoder.coded_height - decoder.height) >= _PADDING_PIXELS


def hides_content(media: FileMedia, index: int) -> bool:
    with media.open() as container:
        check = HidingCheck(container.streams[index])
        return any(check.finds(packet) for packet, _ in media.packets(container, [index]))
