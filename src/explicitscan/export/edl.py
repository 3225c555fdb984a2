"""A Kodi or MPlayer skip file. Speech is muted. Everything else, and whatever wasn't examined, is cut."""

from explicitscan.export.wording import heading, milliseconds, unexamined
from explicitscan.results import ReportData
from explicitscan.times import merge, subtract, timestamp

_CUT, _MUTE = 0, 1


def to_edl(report: ReportData) -> str:
    spoken = [milliseconds(s.start, s.end) for s in report.segments if report.record(s.category).spoken]
    seen = [milliseconds(s.start, s.end) for s in report.segments if not report.record(s.category).spoken]
    # Kodi drops an entry that overlaps or even touches an earlier one.
    cuts = merge([*seen, *(milliseconds(gap.start, gap.end) for gap in report.gaps)], within=1)
    mutes = subtract(merge(spoken, within=1), [(start - 1, end + 1) for start, end in cuts])
    entries = sorted([(*cut, _CUT) for cut in cuts] + [(*mute, _MUTE) for mute in mutes])
    comments = [heading(report), *(f"{timestamp(g.start)} to {timestamp(g.end)}. {unexamined(g)}" for g in report.gaps)]
    lines = [f"## {comment}" for comment in comments]
    return "\n".join(lines + [f"{start / 1000:.3f} {end / 1000:.3f} {action}" for start, end, action in entries]) + "\n"
