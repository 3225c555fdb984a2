"""Copying a sound track, with silent packets in place of those that hold any flagged sample.

It is done for codecs whose packets stand alone but for a known overlap, through which the sound fades by itself. MP3
keeps data in earlier packets, Opus predicts from them, and FLAC numbers them.
"""

from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.codec.context import Flags
from av.container import OutputContainer

from explicitscan.media.file import FileMedia
from explicitscan.media.sound import SoundDecoder
from explicitscan.rewriting.copying import CopyWriter, with_data
from explicitscan.rewriting.edits import Edits
from explicitscan.rewriting.hiding import HidingCheck
from explicitscan.rewriting.splicing.refusal import coding, require

# By codec and profile, the samples in a packet, and how many of the next packet's it helps to make.
_LENGTHS = {("aac", "LC"): (1024, 1024), ("ac3", None): (1536, 256), ("eac3", None): (1536, 256)}
# Whole packets are silenced and cut, so longer ones would be too coarse.
_LONGEST_PACKET = 0.035
# How far timestamps may stray from the count of samples. Within this, a scan goes by the count too.
_JITTER = 0.03
# Containers round the first packet's time to the millisecond.
_ROUNDING = 0.002


class SoundSplicer(CopyWriter):
    """A cut removes whole packets, so sound stays within half a packet of the picture, after any number of cuts."""

    def __init__(self, output: OutputContainer, source: Any, media: FileMedia, edits: Edits) -> None:
        self._decoder = decoder = source.cctx
        require((decoder.name, decoder.profile) in _LENGTHS, "plain AAC, AC-3 or E-AC-3")
        self._samples, overlap = _LENGTHS[decoder.name, decoder.profile]
        require(self._samples <= _LONGEST_PACKET * decoder.sample_rate, "short packets")
        require(_starts_as_stamped(media, source.index), "sound that starts when it says")
        self._silence = _silent_packet(decoder)
        super().__init__(output, source, edits)
        self._edits, self._rate, self._hiding = edits, decoder.sample_rate, HidingCheck(source)
        self._unit = self.stream.time_base = Fraction(1, self._rate)
        self._length, self._reach = self._samples / self._rate, (self._samples + overlap) / self._rate
        self._origin = self._read = self._written = 0

    def write(self, packet: "av.Packet[Any] | None", time: float | None) -> None:
        if packet is None:
            return
        if not self._read:
            self._origin = round((time or 0.0) * self._rate)
        start = (self._origin + self._read * self._samples) / self._rate
        require(time is not None and abs(time - start) < _JITTER and not packet.is_corrupt, "sound without a break")
        require(not packet.has_sidedata("new_extradata"), "one header throughout")
        require(not self._hiding.finds(packet), "a track that hides nothing")
        end, mute, cut = start + self._length, self._edits.mute, self._edits.cut
        place = self._read - round((end - cut.close_up(end)) / self._length)
        self._read += 1
        held = start - _ROUNDING, start + self._reach + _ROUNDING
        # What ends before zero is never played, and so was never examined.
        if held[1] < 0 or mute.touches(*held) or cut.touches(*held):
            # Damage is always among the flagged parts. The scan didn't count it, so its clock is off from there on.
            with coding():
                self._decoder.decode(packet)
            if place < self._written:
                return
            packet = with_data(packet, self._silence)
        # Only the last packet is shorter, and its padding must stay hidden.
        stated = round((packet.duration or 0) * float(packet.time_base) * self._rate)
        packet.duration = stated if 0 < stated < self._samples - _ROUNDING * self._rate else self._samples
        packet.time_base, packet.pts = self._unit, self._origin + self._written * self._samples
        packet.dts = packet.pts
        self._written += 1
        super().write(packet, None)


def _starts_as_stamped(media: FileMedia, index: int) -> bool:
    """Whether the scan's clock, which can't start before zero, agrees with the track's."""
    with media.open() as container:
        stream: Any = container.streams[index]
        for frame, time in SoundDecoder(media, stream).decode_all(media.packets(container, [index])):
            return frame.pts is not None and abs(frame.pts * float(stream.time_base) - time) < _ROUNDING
    return False


def _silent_packet(decoder: Any) -> bytes:
    encoder: Any = av.CodecContext.create(decoder.name, "w")
    encoder.sample_rate, encoder.layout, encoder.format = decoder.sample_rate, decoder.layout, "fltp"
    # AC-3's header states one bit rate for the track.
    encoder.bit_rate = 0 if decoder.name == "aac" else decoder.bit_rate or 0
    encoder.flags |= Flags.bitexact
    with coding():
        zeros = av.AudioFrame.from_ndarray(np.zeros((decoder.channels, 4096), np.float32), "fltp", decoder.layout.name)
        zeros.sample_rate = decoder.sample_rate
        packets = encoder.encode(zeros) + encoder.encode(None)
    if decoder.name == "aac":
        # The object type, rate, channels and packet length. With no number for the channels, their order is unknown.
        ours, theirs = encoder.extradata[:2], (decoder.extradata or b"")[:2]
        require(ours == theirs and ours[1] & 0x78, "a usual arrangement of channels")
    return bytes(packets[0])
