"""Comparing a scan of a redacted copy with the rating that the copy was made for."""

from dataclasses import replace
from pathlib import Path
from typing import Protocol, TypeVar

from explicitscan.categories import unchecked
from explicitscan.errors import ExplicitScanError
from explicitscan.export.margins import rejected_ranges
from explicitscan.export.plan import Plan, Removal, is_spoken, removal_of, without
from explicitscan.export.wording import timed_gap
from explicitscan.progress import Progress
from explicitscan.rating import rate
from explicitscan.results import Gap, Rating, ReportData, Segment
from explicitscan.rewriting.edits import Ranges
from explicitscan.times import overlap, subtract, timestamp

# A scene that a copy still shows is removed with this many seconds to spare, since the windows will move again.
_SPARE = 1.0
_Timed = TypeVar("_Timed", Segment, Gap)


class CopyScanner(Protocol):
    """A `Pipeline`. It is built on this layer, so this layer can't import it."""

    def scan(self, source: Path, *, summarize: bool, progress: Progress) -> ReportData: ...


def tighten(
    report: ReportData, plan: Plan, cuts: Ranges, scanned: ReportData, *, last_try: bool
) -> tuple[Rating, Plan | None]:
    """A copy's rating, and a plan that removes more unless the copy meets its target.

    Raises:
        ExplicitScanError: If it doesn't, and there is no more to try.
    """
    assert plan.target
    failure = f"Can't make a copy that scans as {plan.target.label}, so none was written"
    if missing := unchecked(scanned.checked):
        raise ExplicitScanError(f"{failure}: the checking pipeline doesn't look for {', '.join(missing)}.")
    if unread := next((gap for gap in scanned.gaps if gap.modality != "speech"), None):
        raise ExplicitScanError(f"{failure}: part of the copy could not be checked, from {timed_gap(unread)}.")

    # Findings are named and aged as the checking pipeline knows them.
    report = replace(report, records=scanned.records | report.records)
    found = [s for s in (_in_source(s, cuts) for s in scanned.segments) if not _is_overruled(report, plan, s)]
    # What a reviewer vouched for is in the copy, whether or not a scan sees it.
    vouched = [segment for segment in plan.kept if segment.verdict]
    segments = [*vouched, *(s for s in found if not any(_is_same_word(s, other) for other in vouched))]
    rating = rate(segments, plan.target.system, complete=scanned.complete, records=report.records)
    obstacles: list[Segment | Gap] = [
        *without(segments, plan.target.kept(segments)),
        *(_in_source(gap, cuts) for gap in scanned.gaps),
    ]
    if not obstacles:
        return rating, None

    further = [removal for obstacle in obstacles for removal in _removals(report, obstacle)]
    kept = [s for s in plan.kept if not any(_takes(report, removal, s) for removal in further)]
    stricter = replace(plan, removals=[*plan.removals, *further], kept=kept)
    stuck = not subtract(stricter.scenes, plan.scenes) and not subtract(stricter.speech, plan.speech + plan.scenes)
    if last_try or (stuck and len(kept) == len(plan.kept)):
        first = obstacles[0]
        what = ", ".join(first.categories) if isinstance(first, Segment) else "unclear speech"
        raise ExplicitScanError(
            f"{failure}: it still has {what} at {timestamp(first.start)} of the source. "
            + ("Add a segment there that covers more, " if cuts else "Cut instead of blurring, ")
            + "or do without the check."
        )
    return rating, stricter


def _in_source(item: _Timed, cuts: Ranges) -> _Timed:
    """Something in the copy, on the source's clock."""
    start, end = item.start, item.end
    for left, right in cuts.ranges:
        start += (right - left) if start >= left else 0.0
        end += (right - left) if end > left else 0.0
    return replace(item, start=start, end=end)


def _is_overruled(report: ReportData, plan: Plan, segment: Segment) -> bool:
    """Whether most of a finding lies where a reviewer has rejected one of its kind, or said what is really there."""
    if segment.evidence.word:
        return any(
            verdict.found and verdict.cleared and _is_same_word(segment, verdict.found) for verdict in report.verdicts
        )
    spoken = is_spoken(report, segment)
    ruled = rejected_ranges(report, spoken=spoken)
    ruled += [(s.start, s.end) for s in plan.kept if s.verdict == "relabel" and is_spoken(report, s) == spoken]
    shown = subtract([(segment.start, segment.end)], plan.scenes) or [(segment.start, segment.end)]
    return sum(end - start for start, end in subtract(shown, ruled)) <= sum(end - start for start, end in shown) / 2


def _is_same_word(segment: Segment, other: Segment) -> bool:
    word = segment.evidence.word
    near = overlap((segment.start, segment.end), (other.start, other.end)) > 0
    return bool(word) and near and other.evidence.word in (word, None) and segment.category in other.categories


def _removals(report: ReportData, obstacle: Segment | Gap) -> list[Removal]:
    removal = removal_of(report, obstacle)
    if removal.speech:
        return [removal]
    whole = max(removal.start - _SPARE, 0.0), min(removal.end + _SPARE, report.source.duration)
    pieces = subtract([whole], rejected_ranges(report, spoken=False))
    return [replace(removal, start=start, end=end) for start, end in pieces]


def _takes(report: ReportData, removal: Removal, segment: Segment) -> bool:
    """Whether a removal leaves nothing of a segment."""
    return (
        removal.picture or is_spoken(report, segment)
    ) and removal.start <= segment.start <= segment.end <= removal.end
