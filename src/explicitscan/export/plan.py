"""What to take out of a film. Redacted copies and skip files all follow this one plan."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from explicitscan.export.target import Target
from explicitscan.results import Gap, ReportData, Segment
from explicitscan.times import Range

# Whisper's word times are this loose.
_SPEECH_MARGIN = 0.2


@dataclass(frozen=True)
class Removal:
    """A range whose picture, sound or both must go, with its margins, and the segment or gap that is the reason."""

    start: float
    end: float
    picture: bool
    sound: bool
    reason: Segment | Gap

    @property
    def speech(self) -> bool:
        """Whether it is flagged speech, or a voice that could not be made out. Muting hides either."""
        return self.reason.modality == "speech" if isinstance(self.reason, Gap) else not self.picture


@dataclass(frozen=True)
class Plan:
    """What must go from a film, and what may stay.

    Attributes:
        removals: Flagged segments, and ranges whose picture, main sound or speech went unread.
        kept: The segments that the target allows.
        unread_tracks: Gaps in subtitles and other side tracks. A copy leaves these out, and a skip file mentions them.
        remarks: Those, and speech whose swearing could not be checked. Neither is skipped or muted.
    """

    removals: list[Removal]
    kept: list[Segment]
    unread_tracks: list[Gap]
    remarks: list[Gap]
    target: Target | None

    @property
    def speech(self) -> list[Range]:
        """What a skip file mutes."""
        return [(removal.start, removal.end) for removal in self.removals if removal.speech]

    @property
    def scenes(self) -> list[Range]:
        """What a skip file skips."""
        return [(removal.start, removal.end) for removal in self.removals if not removal.speech]


def make_plan(report: ReportData, target: str | None = None, *, cautious: bool = False) -> Plan:
    """Plan to remove everything that was flagged, or only what stands in the way of a rating such as `PG-13`.

    Args:
        cautious: Count borderline segments too, as a scan of a copy may.
    """
    goal = None if target is None else Target(report, target)
    kept = goal.kept(report.segments, cautious=cautious) if goal else []
    unread = [gap for gap in report.gaps if _is_side_track(report, gap)]
    remarks = [gap for gap in report.gaps if gap in unread or gap.modality == "language"]
    reasons: list[Segment | Gap] = [*without(report.segments, kept), *(g for g in report.gaps if g not in remarks)]
    return Plan([removal_of(report, reason) for reason in reasons], kept, unread, remarks, goal)


def without(segments: Iterable[Segment], others: Iterable[Segment]) -> list[Segment]:
    """By identity, since one word said twice in a subtitle gives two equal segments."""
    left_out = set(map(id, others))
    return [segment for segment in segments if id(segment) not in left_out]


def is_spoken(report: ReportData, segment: Segment) -> bool:
    return all(report.record(name).spoken for name in segment.categories)


def open_ended(report: ReportData, start: float, end: float) -> Range:
    """A range for a copy, whose tracks may run on a little past the length that the scan measured."""
    return start, math.inf if end >= report.source.duration else end


def removal_of(report: ReportData, reason: Segment | Gap) -> Removal:
    if isinstance(reason, Gap):
        heard = reason.modality in ("sound", "speech")
        return Removal(reason.start, reason.end, not heard, reason.modality != "picture", reason)
    if not is_spoken(report, reason):
        return Removal(reason.start, reason.end, True, True, reason)
    end = max(reason.end, min(round(reason.end + _SPEECH_MARGIN, 3), report.source.duration))
    return Removal(max(round(reason.start - _SPEECH_MARGIN, 3), 0.0), end, False, True, reason)


def _is_side_track(report: ReportData, gap: Gap) -> bool:
    if gap.modality in ("speech", "language"):
        return False
    # Reports in format 1 name the stream even when it was the only picture or the only sound.
    only_one = {"picture": report.source.width is None, "sound": "There is no sound track." in report.notes}
    return gap.modality == "subtitles" or (gap.stream is not None and not only_one.get(gap.modality))
