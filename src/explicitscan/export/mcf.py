"""MovieContentFilter 1.1.0."""

from html import escape

from explicitscan.categories import SEVERITIES, CategoryRecord
from explicitscan.export.plan import Removal, make_plan
from explicitscan.export.wording import milliseconds, one_line, timed_gap, unexamined
from explicitscan.results import Gap, ReportData
from explicitscan.times import timestamp

# The format has a closed list of categories. It files explosions and accidents under Fear, so they get `violence` too.
_CATEGORIES = {
    "fight": ("punching",),
    "shooting": ("weapons",),
    "explosion": ("explosion", "violence"),
    "car_accident": ("accident", "violence"),
}
_LEVELS = dict(zip(SEVERITIES, ("low", "medium", "high"), strict=True))


def to_mcf(report: ReportData, target: str | None) -> str:
    plan = make_plan(report, target)
    cues = sorted((*milliseconds(removal.start, removal.end), _lines(report, removal)) for removal in plan.removals)
    end = max([round(report.source.duration * 1000), *(cue[1] for cue in cues)])
    # The format's own parser refuses a file with no cue, and a comment outside one. A cue after the end skips nothing.
    if remarks := [timed_gap(gap) for gap in plan.remarks] or ([] if cues else ["Nothing to filter"]):
        cues.append((end, end + 1, [_line("swearing", "low", "audio", remark) for remark in remarks]))
    blocks = ["WEBVTT MovieContentFilter 1.1.0", f"NOTE\nSTART {timestamp(0)}\nEND {timestamp(end / 1000)}"]
    blocks += ["\n".join([f"{timestamp(a / 1000)} --> {timestamp(b / 1000)}", *lines]) for a, b, lines in cues]
    return "\n\n".join(blocks) + "\n"


def _lines(report: ReportData, removal: Removal) -> list[str]:
    if isinstance(removal.reason, Gap):
        # Whichever of the two a viewer filters, what wasn't examined is skipped.
        channel = "audio" if removal.speech else "both"
        return [_line(name, "high", channel, unexamined(removal.reason)) for name in ("violence", "swearing")]
    return [
        _line(category, _LEVELS[found.severity], "audio" if report.record(name).spoken else "both", name)
        for name, found in removal.reason.categories.items()
        for category in _categories(report.record(name))
    ]


def _categories(record: CategoryRecord) -> tuple[str, ...]:
    return _CATEGORIES.get(record.name, ("swearing" if record.counts_as == "language" else "violence",))


def _line(category: str, level: str, channel: str, comment: str) -> str:
    return f"{category}={level}={channel} # {escape(one_line(comment), quote=False)} (explicitscan)"
