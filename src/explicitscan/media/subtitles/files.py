"""Reading one sidecar subtitle file."""

import re
from pathlib import Path

import pysubs2
from pysubs2.formats import autodetect_format

from explicitscan.errors import MediaError
from explicitscan.files import decode_text
from explicitscan.media.subtitles.cea608 import decode_captions
from explicitscan.media.subtitles.subrip import parse_cues

MAX_SUBTITLE_BYTES = 16 << 20
# Blu-ray's, a DVD's, and the index to a DVD's.
_PICTURES = re.compile(rb"PG.{8}[\x14-\x17\x80]|\0\0\x01\xba|# VobSub", re.DOTALL)
_MARKED_FORMAT = re.compile(r"^\s*\[(Script Info|V4\+? Styles)\]|<sami|www\.w3\.org/ns/ttml", re.I | re.M)
_SCENARIST_LINE = re.compile(r"(\d\d):(\d\d):(\d\d)([:;.,])(\d\d)((?:\s+[0-9a-fA-F]{4})*)")
# What a cue looks like in the formats whose parsers pass over what they don't understand.
_CUES = {
    "ass": r"^\W*dialogue *:",
    "ssa": r"^\W*dialogue *:",
    "ttml": r"<(\w+:)?p[\s>]",
    "microdvd": r"^ *\{.*\}.*\w",
    "mpl2": r"^ *\[.*\].*\w",
    "tmp": r"^ *\d+:\d.*[^\W\d]",
}


def read_sidecar(path: Path, frame_rate: float | None) -> tuple[pysubs2.SSAFile, int]:
    """A subtitle file in any common format and encoding, and how many of its cues can't be read.

    Raises:
        MediaError: If it can't be read, is made of pictures, or is past the limit.
    """
    try:
        if not path.is_file():
            raise ValueError("it is not a file")
        with path.open("rb") as file:
            data = file.read(MAX_SUBTITLE_BYTES + 1)
        if _PICTURES.match(data) or path.suffix.lower() in (".sup", ".idx"):
            raise ValueError("it is made of pictures")
        if len(data) > MAX_SUBTITLE_BYTES:
            raise ValueError(f"it is over the limit of {MAX_SUBTITLE_BYTES >> 20} MiB")
        return _parse("\n".join(decode_text(data).splitlines()), frame_rate)
    except Exception as error:  # The parsers raise whatever malformed text leads them to.
        raise MediaError(f"the subtitle file {path.name} can't be read: {error}") from error


def _parse(text: str, frame_rate: float | None) -> tuple[pysubs2.SSAFile, int]:
    subtitles = pysubs2.SSAFile()
    if text.lstrip().startswith("Scenarist_SCC"):
        return _parse_scenarist(text)
    webvtt = text.lstrip().startswith("WEBVTT")
    if webvtt or not _MARKED_FORMAT.search(text[:4096].strip()):
        subtitles.events, unread = parse_cues(text, frame_rate, webvtt)
        if subtitles.events or unread or webvtt or not text.strip():
            subtitles.format = "vtt" if webvtt else "srt"
            return subtitles, unread
    format = autodetect_format(text[:10_000])
    if format == "microdvd":
        text, frame_rate = _complete_microdvd(text, frame_rate)
    subtitles = pysubs2.SSAFile.from_string(text, format, fps=frame_rate)
    written = len(re.findall(_CUES[format], text, re.I | re.M)) if format in _CUES else 0
    return subtitles, max(written - sum(not event.is_comment for event in subtitles.events), 0)


def _parse_scenarist(text: str) -> tuple[pysubs2.SSAFile, int]:
    """Closed captions as lines of a timecode and pairs of bytes, of which one is sent with each NTSC frame."""
    lines = [_SCENARIST_LINE.fullmatch(line.strip()) for line in text.strip().split("\n")[1:] if line.strip()]
    data = []
    for line in filter(None, lines):
        hours, minutes, seconds, mark, frames, pairs = line.groups()
        # Only drop-frame timecode keeps up with the clock.
        start = (int(hours) * 3600 + int(minutes) * 60 + int(seconds) + int(frames) / 30) * (
            1.001 if mark == ":" else 1
        )
        data += [(start + index * 1.001 / 30, bytes.fromhex(f"fc{pair}")) for index, pair in enumerate(pairs.split())]
    subtitles = pysubs2.SSAFile()
    subtitles.events = sorted(decode_captions(data))
    return subtitles, lines.count(None)


def _complete_microdvd(text: str, frame_rate: float | None) -> tuple[str, float | None]:
    """Give each cue an end. Its frames are counted at the rate that the file declares, if it does."""
    if declared := re.match(r"\s*\{[01]\}\{[01]\} *(\d+(?:[.,]\d+)?) *$", text, re.MULTILINE):
        text, frame_rate = text[declared.end() :], float(declared[1].replace(",", ".")) or frame_rate
    shown = round(3 * (frame_rate or 0))
    return re.sub(r"(?m)^ *\{(\d+)\}\{ *\}", lambda cue: f"{{{cue[1]}}}{{{int(cue[1]) + shown}}}", text), frame_rate
