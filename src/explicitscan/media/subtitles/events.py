"""Subtitle events, from a sidecar or a packet, and the cues that they become."""

import html
import re
from pathlib import Path
from typing import Any

import av
import pysubs2
from av.subtitles.subtitle import AssSubtitle

from explicitscan.errors import MediaError
from explicitscan.media.subtitles.files import read_sidecar
from explicitscan.media.subtitles.subrip import TIMING_TAG, UNTIMED_MS
from explicitscan.results import Utterance


def load_sidecar(path: Path, frame_rate: float | None) -> pysubs2.SSAFile:
    """The cues of a subtitle file that can be read, as they are shown.

    Raises:
        MediaError: If it can't be read, is made of pictures, or is past the limit.
    """
    return read_sidecar(path, frame_rate)[0]


def to_cue(event: pysubs2.SSAEvent) -> Utterance | None:
    """An event's plain text and times, if it has words."""
    text = "" if event.is_comment or event.is_drawing else event.plaintext
    text = " ".join(re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), text).split())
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
    end = time + (float((packet.duration or 0) * packet.time_base) or UNTIMED_MS / 1000)
    events = []
    for rect in rects:
        if not isinstance(rect, AssSubtitle):
            raise MediaError("an embedded subtitle is made of pictures, which are not read")
        # FFmpeg gives every text format as an ASS line, whose ninth field is the text.
        text = TIMING_TAG.sub("", rect.ass.split(b",", 8)[-1].decode("utf-8", "replace"))
        events.append(pysubs2.SSAEvent(start=round(time * 1000), end=round(end * 1000), text=text))
    return events
