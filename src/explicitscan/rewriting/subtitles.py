"""Rewording, dropping and retiming subtitles."""

import html
import re
from contextlib import suppress
from fractions import Fraction
from typing import Any

import av
import pysubs2
from av.container import OutputContainer
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import SubtitleSet

from explicitscan.errors import MediaError
from explicitscan.media.subtitles.events import decode_events
from explicitscan.rewriting.edits import Edits
from explicitscan.rewriting.tracks import TrackWriter

_ASS_HEADER = (
    b"[Script Info]\nScriptType: v4.00+\n\n[V4+ Styles]\nFormat: Name, Fontname, Fontsize, PrimaryColour, Alignment\n"
    b"Style: Default,Arial,16,&Hffffff,2\n\n[Events]\n"
    b"Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
)
# ASS runs a font's or a style's name into its tag, and any tag into the next.
_TAG_NAME = re.compile(r"\\(fn|r)?")


def edit_cue(event: pysubs2.SSAEvent, edits: Edits) -> pysubs2.SSAEvent | None:
    """A cue as the copy has it, or None if it is left out."""
    # The scan reads neither comments nor drawings.
    if not event.is_text:
        return None
    start, end, clean = event.start / 1000, event.end / 1000, edits.wording.text
    event = event.copy()
    shown = html.unescape(event.plaintext)
    text = edits.wording.cue(start, end, shown)
    event.start, event.end = (round(edits.cut.close_up(max(time, 0.0)) * 1000) for time in (start, end))
    if text is None or event.end <= event.start:
        return None
    markup = _TAG_NAME.sub(" ", " ".join(event.OVERRIDE_SEQUENCE.findall(event.text)))
    if text != shown or clean(markup) != markup:
        event.plaintext = text if shown == event.plaintext else html.escape(text, quote=False)
    event.name, event.effect = clean(event.name), clean(event.effect)
    return event


class SubtitleWriter(TrackWriter):
    """Rewords, drops and retimes cues. Those that can't be read are left out."""

    def __init__(self, output: OutputContainer, source: SubtitleStream, codec: str, edits: Edits) -> None:
        stream: Any = output.add_stream(codec)
        stream.cctx.subtitle_header = _ASS_HEADER
        stream.cctx.time_base = stream.time_base = Fraction(1, 1000)
        super().__init__(output, source, stream, edits)
        self._edits, self._count, self._last = edits, 0, -1

    def write(self, packet: "av.Packet[Any] | None", time: float | None) -> None:
        events = []
        with suppress(MediaError):
            events = decode_events(packet, time or 0.0) if packet and not packet.is_discard else []
        for event in filter(None, (edit_cue(event, self._edits) for event in events)):
            self._count += 1
            self._last = max(event.start, self._last + 1)
            line = f"{self._count},0,Default,,0,0,0,,{event.text}".encode()
            encoded = self.stream.cctx.encode_subtitle(SubtitleSet.create(line, 0, int(event.duration)))
            encoded.stream, encoded.time_base = self.stream, Fraction(1, 1000)
            encoded.pts = encoded.dts = self._last
            encoded.duration = event.duration
            self.output.mux(encoded)
