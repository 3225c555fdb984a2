"""Reading embedded and sidecar subtitles."""

from pathlib import Path
from typing import Any

import av
import pysubs2
from av.subtitles.subtitle import AssSubtitle

from explicitscan.errors import MediaError
from explicitscan.files import decode_text
from explicitscan.results import Utterance

MAX_SUBTITLE_BYTES = 16 << 20
_UNTIMED_SECONDS = 3.0


def load_sidecar(path: Path, frame_rate: float | None) -> pysubs2.SSAFile:
    """Parse a subtitle file in any common format and encoding.

    Raises:
        MediaError: If it can't be read, or is past the limit.
    """
    try:
        if not path.is_file():
            raise ValueError("it is not a file")
        if path.stat().st_size > MAX_SUBTITLE_BYTES:
            raise ValueError(f"it is over the limit of {MAX_SUBTITLE_BYTES >> 20} MiB")
        text = "\n".join(decode_text(path.read_bytes()).splitlines())
        if not text.strip():
            return pysubs2.SSAFile()
        return pysubs2.SSAFile.from_string(text, fps=frame_rate)
    except Exception as error:  # The parsers raise whatever malformed text leads them to.
        raise MediaError(f"the subtitle file {path.name} can't be read: {error}") from error


def to_cue(event: pysubs2.SSAEvent) -> Utterance | None:
    """An event's plain text and times, if it has words."""
    text = "" if event.is_comment or event.is_drawing else " ".join(event.plaintext.split())
    start = max(event.start, 0) / 1000
    return Utterance(start, max(event.end / 1000, start + 0.1), text, "subtitle") if text else None


def decode_events(packet: "av.Packet[Any]", time: float) -> list[pysubs2.SSAEvent]:
    """The events in one packet of an embedded subtitle.

    Raises:
        MediaError: If they are pictures or damaged.
    """
    try:
        rects = packet.decode()
    except av.FFmpegError as error:
        raise MediaError("an embedded subtitle is damaged") from error
    end = time + (float((packet.duration or 0) * packet.time_base) or _UNTIMED_SECONDS)
    events = []
    for rect in rects:
        if not isinstance(rect, AssSubtitle):
            raise MediaError("an embedded subtitle is made of pictures, which are not read")
        # FFmpeg gives every text format as an ASS line, whose ninth field is the text.
        text = rect.ass.split(b",", 8)[-1].decode("utf-8", "replace")
        events.append(pysubs2.SSAEvent(start=round(time * 1000), end=round(end * 1000), text=text))
    return events
