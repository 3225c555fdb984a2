"""A Kodi or MPlayer skip file. Speech is muted. Everything else, and any range that wasn't examined, is cut."""

import re
import zlib
from collections.abc import Iterable
from pathlib import Path

from explicitscan.export.plan import make_plan
from explicitscan.export.wording import heading, milliseconds, one_line, timed_gap
from explicitscan.results import ReportData
from explicitscan.times import merge, subtract

SIGNATURE = r"## Rating: .*\. Covers "
_CUT, _MUTE = 0, 1
# The first line ends with the film's name and a checksum of the entries.
_STAMP = re.compile(SIGNATURE + r".*? For (.*) \[([0-9a-f]{8})\]\r?\n")


def to_edl(report: ReportData, target: str | None) -> str:
    plan = make_plan(report, target)
    # Kodi drops an entry that overlaps or even touches an earlier one.
    cuts = merge((milliseconds(*span) for span in plan.scenes), within=1)
    spoken = merge((milliseconds(*span) for span in plan.speech), within=1)
    mutes = subtract(spoken, [(start - 1, end + 1) for start, end in cuts])
    ranges = sorted([(*cut, _CUT) for cut in cuts] + [(*mute, _MUTE) for mute in mutes])
    entries = [f"{start / 1000:.3f} {end / 1000:.3f} {action}" for start, end, action in ranges]
    aim = f" What {plan.target.label} allows is left in." if plan.target else ""
    first = f"{heading(report)}{aim} For {stamped_name(report.source.path or 'a film')} [{_checksum(entries)}]"
    return "\n".join([*(f"## {comment}" for comment in (first, *map(timed_gap, report.gaps))), *entries]) + "\n"


def stamped_name(film: str | Path) -> str:
    return one_line(Path(film).name)


def film_of(text: str) -> str | None:
    """The name of the film that one of our skip files was written for."""
    stamp = _STAMP.match(text)
    return stamp[1] if stamp else None


def was_edited(text: str) -> bool:
    """Whether this is one of our skip files with entries that someone has changed."""
    stamp = _STAMP.match(text)
    return stamp is not None and stamp[2] != _checksum(line for line in text.splitlines() if not line.startswith("##"))


def _checksum(entries: Iterable[str]) -> str:
    return f"{zlib.crc32(' '.join(' '.join(entries).split()).encode()):08x}"
