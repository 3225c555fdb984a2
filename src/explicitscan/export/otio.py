"""An OpenTimelineIO timeline with one clip, and a marker on it for each segment and unexamined range."""

import math
import re
from pathlib import Path
from typing import Any

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from explicitscan.errors import ExplicitScanError
from explicitscan.export.wording import caption, heading, one_line, unexamined
from explicitscan.results import ReportData

_COLOURS = {"mild": "YELLOW", "moderate": "ORANGE", "strong": "RED"}
_RATE_WITHOUT_PICTURE = 25.0


def to_otio(report: ReportData) -> str:
    source = report.source
    rate = source.frame_rate or _RATE_WITHOUT_PICTURE
    origin = _start_frame(source.start_timecode, rate)

    def frames(start: float, end: float) -> Any:
        first = math.floor(start * rate + 0.02)
        count = max(math.ceil(end * rate - 0.02) - first, 1)
        return TimeRange(RationalTime(origin + first, rate), RationalTime(count, rate))

    path = Path(source.path) if source.path else None
    name = one_line(path.name) if path else "source"
    whole = frames(0, source.duration)
    reference = otio.schema.ExternalReference(path.absolute().as_uri(), whole) if path else None
    clip = otio.schema.Clip(name, reference, whole)
    marks = [(s.start, s.end, one_line(s.category), _COLOURS[s.worst_severity], caption(s)) for s in report.segments]
    marks += [(gap.start, gap.end, "not examined", "PURPLE", unexamined(gap)) for gap in report.gaps]
    for start, end, label, colour, comment in sorted(marks):
        clip.markers.append(otio.schema.Marker(label, frames(start, end), colour, comment=comment))
    track = otio.schema.Track(name, [clip], kind="Video" if source.width else "Audio")
    metadata = {"explicitscan": {"rating": heading(report), "complete": report.complete}}
    timeline = otio.schema.Timeline(name, [track], RationalTime(origin, rate), metadata)
    return otio.core.serialize_json_to_string(timeline) + "\n"


def _start_frame(timecode: str | None, rate: float) -> int:
    """OpenTimelineIO reads timecodes only at SMPTE's rates, and cameras write them at any."""
    if not timecode:
        return 0
    match = re.fullmatch(r"(\d+):(\d\d):(\d\d)([:;.,])(\d+)", timecode.strip())
    if not match or int(match[5]) >= math.ceil(rate):
        raise ExplicitScanError(f"The start timecode {timecode!r} doesn't fit {rate:g} frames a second.")
    minutes = int(match[1]) * 60 + int(match[2])
    # At NTSC's rates, a timecode's second is a whole number of frames, and so a little long.
    counted = round(rate) if abs(rate * 1.001 - round(rate)) < 0.005 else rate
    # Drop-frame timecode makes up for that by skipping numbers in nine minutes of every ten.
    skipped = round(rate) // 15 * (minutes - minutes // 10) if match[4] != ":" and round(rate) % 30 == 0 else 0
    return round((minutes * 60 + int(match[3])) * counted) + int(match[5]) - skipped
