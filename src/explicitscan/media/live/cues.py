"""Embedded subtitles and closed captions, as they arrive."""

import math
from collections import deque

from explicitscan.media.base import Media
from explicitscan.media.subtitles import closed_captions
from explicitscan.media.subtitles.cues import CueCollector
from explicitscan.media.video_decoding import TimedPacket

# Rolling captions are understood only among their neighbours, so this much is read again each second.
_CONTEXT_SECONDS = 30.0
# Frames aren't sent in the order that they are shown.
_SETTLING_SECONDS = 0.5
_MOST_PACKETS = 5000


class ArrivingCues:
    """Gives `media` each cue once nothing more can be added to it."""

    def __init__(self, media: Media, picture_codec: str) -> None:
        self._media, self._codec = media, picture_codec
        self._packets: deque[tuple[float, TimedPacket]] = deque()
        self._captions: deque[tuple[float, bytes]] = deque()
        self._given_until = -math.inf
        self._has_captions = False

    def add_subtitle(self, timed: TimedPacket, time: float) -> None:
        if len(self._packets) < _MOST_PACKETS:
            self._packets.append((time + float((timed[0].duration or 0) * timed[0].time_base), timed))
        else:
            self._media.lose(time, time + 1, "the subtitles come too fast to be read", "subtitles", lasting=True)

    def add_picture(self, timed: TimedPacket, time: float) -> None:
        if (marker := closed_captions.marker_in(bytes(timed[0]), self._codec)) == closed_captions.ATSC:
            self._captions += closed_captions.captions_in_packets([(timed[0], time)])
        elif marker:
            cause = "closed captions of DVD or SCTE 20 are read only from a file"
            self._media.lose(time, math.inf, cause, "subtitles", lasting=True)

    def advance(self, time: float) -> None:
        """Everything up to this time has arrived."""
        since, until = self._given_until, time - _SETTLING_SECONDS
        if until < since + 1:
            return
        self._given_until = until
        if self._packets or self._captions:
            collector = CueCollector(self._media)
            collector.add_tracks(timed for _, timed in self._packets)
            # Analogue captions may be yet to show what the digital ones have already sent.
            due = bool(self._captions) and self._captions[0][0] < until - _CONTEXT_SECONDS
            self._has_captions |= collector.add_captions(self._captions, whole=due and not self._has_captions)
            self._media.add_cues(cue for cue in collector.cues() if since < cue.end <= until)
        for timed in (self._packets, self._captions):
            while timed and timed[0][0] < until - _CONTEXT_SECONDS:
                timed.popleft()
