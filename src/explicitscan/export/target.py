"""What a rating that the user aims for allows."""

from collections.abc import Sequence
from dataclasses import replace

from explicitscan.categories import SEVERITIES, Severity, unchecked
from explicitscan.errors import ExplicitScanError, unknown
from explicitscan.rating import SYSTEMS, rate
from explicitscan.results import Finding, ReportData, Segment
from explicitscan.rewriting.edits import Ranges
from explicitscan.times import subtract


def system_with(name: str, preferred: str = "mpa") -> tuple[str, str]:
    """The system that has a label, and the label as that writes it."""
    label = name.strip().upper()
    system = next((key for key in (preferred, *SYSTEMS) if label in SYSTEMS[key].ages), None)
    if system is None:
        raise unknown("rating", name, dict.fromkeys(known for board in SYSTEMS.values() for known in board.ages))
    return system, label


class Target:
    """A rating such as `PG-13`, from any board, applied to one report."""

    def __init__(self, report: ReportData, name: str) -> None:
        system, label = system_with(name, report.rating.system)
        if missing := unchecked(report.checked):
            raise ExplicitScanError(
                f"Can't aim for {label}: the scan did not check {', '.join(missing)}, which that rating covers. "
                "Scan again with the default categories, or leave out the target to remove all that was found."
            )
        if foreign := next((gap for gap in report.gaps if gap.modality == "language"), None):
            raise ExplicitScanError(
                f"Can't aim for {label}, which covers swearing: {foreign.cause}. "
                "Leave out the target to remove all that was found."
            )
        self.label = label
        self._report, self.system, self._age = report, system, SYSTEMS[system].ages[label]

    def fits(self, segments: Sequence[Segment]) -> bool:
        """Whether a film with only these segments earns the rating. A category with no age never does."""
        rating = rate(segments, self.system, records=self._report.records)
        return not rating.unrated and (rating.min_age or 0) <= self._age

    def kept(self, segments: Sequence[Segment], *, cautious: bool = False) -> list[Segment]:
        """The segments that can stay. With `cautious`, a borderline one stays only if it would fit once counted."""
        counted = [replace(segment, borderline=False) for segment in segments]
        if self.fits(counted if cautious else segments):
            return list(segments)
        fitting = [self.fits([segment]) for segment in counted]
        silenced = Ranges((s.start, s.end) for s, fits in zip(segments, fitting, strict=True) if not fits)
        kept = []
        # Some boards count expletives, so each may fit alone and not with one that is already kept.
        swearing: dict[str, Segment] = {}
        for segment, fits in zip(segments, fitting, strict=True):
            record = self._report.record(segment.category)
            if fits and record.spoken:
                audible = subtract([(segment.start, segment.end)], silenced.within(segment.start, segment.end))
                fits = bool(audible) and self.fits([*swearing.values(), segment])
            if fits:
                kept.append(segment)
            if fits and record.counts_as == "language":
                swearing[segment.severity] = segment
        return kept

    def free_tiers(self, category: str) -> set[Severity]:
        """The tiers of a word list that the rating allows however often they are said."""
        words = (Segment(0, 1, category, 1, tier, {category: Finding(1, tier)}) for tier in SEVERITIES)
        return {word.severity for word in words if self.fits([word, word])}
