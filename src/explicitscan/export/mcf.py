"""MovieContentFilter 1.1.0."""

from html import escape

from explicitscan.categories import SEVERITIES
from explicitscan.export.wording import milliseconds, one_line, unexamined
from explicitscan.results import ReportData
from explicitscan.times import timestamp

# The format has a closed list of categories. Any other is `violence`, with its own name in the comment.
_CATEGORIES = {
    "fight": "punching",
    "shooting": "weapons",
    "explosion": "explosion",
    "car_accident": "accident",
    "profanity": "swearing",
}
_LEVELS = dict(zip(SEVERITIES, ("low", "medium", "high"), strict=True))


def to_mcf(report: ReportData) -> str:
    cues = [
        (
            *milliseconds(segment.start, segment.end),
            [
                _line(_CATEGORIES.get(name, "violence"), _LEVELS[found.severity], name in ("threat", "profanity"), name)
                for name, found in segment.categories.items()
            ],
        )
        for segment in report.segments
    ]
    for gap in report.gaps:
        # Whichever of the two a viewer filters, what wasn't examined is skipped.
        lines = [_line(name, "high", False, unexamined(gap)) for name in ("violence", "swearing")]
        cues.append((*milliseconds(gap.start, gap.end), lines))
    end = max([report.source.duration, *(cue[1] / 1000 for cue in cues)])
    blocks = ["WEBVTT MovieContentFilter 1.1.0", f"NOTE\nSTART {timestamp(0)}\nEND {timestamp(end)}"]
    blocks += ["\n".join([f"{timestamp(a / 1000)} --> {timestamp(b / 1000)}", *lines]) for a, b, lines in sorted(cues)]
    return "\n\n".join(blocks) + "\n"


def _line(category: str, level: str, spoken: bool, comment: str) -> str:
    return f"{category}={level}={'audio' if spoken else 'both'} # {escape(one_line(comment), quote=False)}"
