"""A Kodi or MPlayer skip file. Speech is muted. Everything else, and any range that wasn't examined, is cut."""

from explicitscan.export.plan import make_plan
from explicitscan.export.wording import heading, milliseconds, timed_gap
from explicitscan.results import ReportData
from explicitscan.times import merge, subtract

_CUT, _MUTE = 0, 1


def to_edl(report: ReportData) -> str:
    plan = make_plan(report)
    # Kodi drops an entry that overlaps or even touches an earlier one.
    cuts = merge((milliseconds(*span) for span in plan.scenes), within=1)
    spoken = merge((milliseconds(*span) for span in plan.speech), within=1)
    mutes = subtract(spoken, [(start - 1, end + 1) for start, end in cuts])
    entries = sorted([(*cut, _CUT) for cut in cuts] + [(*mute, _MUTE) for mute in mutes])
    comments = [heading(report), *map(timed_gap, report.gaps)]
    lines = [f"## {comment}" for comment in comments]
    return "\n".join(lines + [f"{start / 1000:.3f} {end / 1000:.3f} {action}" for start, end, action in entries]) + "\n"
