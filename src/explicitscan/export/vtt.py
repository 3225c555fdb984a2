"""WebVTT: a cue for each segment and each unexamined range."""

from html import escape

from explicitscan.export.wording import caption, heading, milliseconds, unexamined
from explicitscan.media.subtitles.sidecars import EXPORT_HEADER
from explicitscan.results import ReportData
from explicitscan.times import timestamp


def to_vtt(report: ReportData) -> str:
    cues = [(*milliseconds(s.start, s.end), caption(s)) for s in report.segments]
    cues += [(*milliseconds(gap.start, gap.end), unexamined(gap)) for gap in report.gaps]
    blocks = [
        f"{timestamp(start / 1000)} --> {timestamp(end / 1000)}\n{escape(text, quote=False)}"
        for start, end, text in sorted(cues)
    ]
    return "\n\n".join([EXPORT_HEADER, f"NOTE {escape(heading(report), quote=False)}", *blocks]) + "\n"
