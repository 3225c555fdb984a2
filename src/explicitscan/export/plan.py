"""What to take out of a film. Redacted copies and skip files all follow this one plan."""

import math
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
        """Whether it is flagged speech, which muting hides."""
        return isinstance(self.reason, Segment) and not self.picture


@dataclass(frozen=True)
class Plan:
    """What must go from a film, and what may stay.

    Attributes:
        removals: Flagged segments, and ranges whose picture or main sound went unread.
        kept: The segments that the target allows.
        unread_tracks: Gaps in subtitles and other side tracks. A copy leaves these out, and a skip file mentions them.
    """

    removals: list[Removal]
    kept: list[Segment]
    unread_tracks: list[Gap]
    target: Target | None

    @property
    def speech(self) -> list[Range]:
        """What a skip file mutes."""
        return [(removal.start, removal.end) for removal in self.removals if removal.speech]

    @property
    def scenes(self) -> list[Range]:
        """What a skip file skips."""
        return [(removal.start, removal.end) for removal in self.removals if not removal.speech]


def make_plan(report: ReportData, target: str | None = None) -> Plan:
    """Plan to remove everything that was flagged, or only what stands in the way of a rating such as `PG-13`."""
    goal = None if target is None else Target(report, target)
    kept = goal.kept() if goal else []
    staying = set(map(id, kept))
    removals = [_remove_segment(report, segment) for segment in report.segments if id(segment) not in staying]
    removals += [
        Removal(gap.start, gap.end, gap.modality != "sound", gap.modality != "picture", gap)
        for gap in report.gaps
        if not _is_side_track(report, gap)
    ]
    return Plan(removals, kept, [gap for gap in report.gaps if _is_side_track(report, gap)], goal)


def open_ended(report: ReportData, start: float, end: float) -> Range:
    """A range for a copy, whose tracks may run on a little past the length that the scan measured."""
    return start, math.inf if end >= report.source.duration else end


def _remove_segment(report: ReportData, segment: Segment) -> Removal:
    if not all(report.record(name).spoken for name in segment.categories):
        return Removal(segment.start, segment.end, True, True, segment)
    end = max(segment.end, min(round(segment.end + _SPEECH_MARGIN, 3), report.source.duration))
    return Removal(max(round(segment.start - _SPEECH_MARGIN, 3), 0.0), end, False, True, segment)


def _is_side_track(report: ReportData, gap: Gap) -> bool:
    # Reports in format 1 name the stream even when it was the only picture or the only sound.
    only_one = {"picture": report.source.width is None, "sound": "There is no sound track." in report.notes}
    return gap.modality == "subtitles" or (gap.stream is not None and not only_one.get(gap.modality))
