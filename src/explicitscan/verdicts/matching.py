"""Finding, in a rescan, the segments that verdicts were given on."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from explicitscan.errors import ExplicitScanError
from explicitscan.results import ReportData, Segment, Verdict
from explicitscan.times import overlap
from explicitscan.verdicts.applying import AnyReport, apply, confirming

# A rejection clears at most this many seconds that the reviewer didn't see: one window's worth.
_UNSEEN = 2.0
# Two transcriptions can place one word this far apart.
_WORD_DRIFT = 0.5


def carry_over(earlier: ReportData, report: AnyReport) -> AnyReport:
    """`report` with the verdicts of an earlier scan of the same file. Where it has its own, those win."""
    if earlier.source.sha256 != report.source.sha256:
        raise ExplicitScanError("These reports are of different content, so one's verdicts don't hold for the other.")
    own = set(map(subject_of, report.verdicts))
    carried = [verdict for verdict in match(earlier.verdicts, report.detected) if subject_of(verdict) not in own]
    return apply(
        report, [*report.verdicts, *carried], earlier.records | report.records, earlier.watched or report.watched
    )


def subject_of(verdict: Verdict) -> object:
    """What a verdict is on. A report has one verdict for each."""
    if verdict.index is not None:
        return verdict.index
    found = verdict.found
    return (
        verdict.start,
        verdict.end,
        *((True, found.evidence.word, *found.categories) if found else verdict.categories),
    )


def match(verdicts: Iterable[Verdict], detected: Sequence[Segment]) -> list[Verdict]:
    """Each verdict on the segment that is the same finding, or with no index if there is none."""
    verdicts = list(verdicts)
    # The closest pairs go first. Identical words in one subtitle pair off in order.
    pairs = sorted(
        (abs(old.start - new.start) + abs(old.end - new.end), old.index != index, index, number)
        for number, old in enumerate(verdicts)
        for index, new in enumerate(detected)
        if new.start < old.end + _WORD_DRIFT and old.start < new.end + _WORD_DRIFT and _is_same_finding(old, new)
    )
    moved: dict[int, Verdict] = {}
    used: set[int] = set()
    for *_, index, number in pairs:
        old = verdicts[number]
        # A rejected scene may come back in pieces. A word is counted, so it can't.
        divisible = not old.categories and not detected[index].evidence.word
        if index not in moved and (number not in used or divisible):
            moved[index] = _moved(old, detected[index], index)
            used.add(number)
    return [*moved.values(), *(replace(old, index=None) for number, old in enumerate(verdicts) if number not in used)]


def _is_same_finding(old: Verdict, new: Segment) -> bool:
    if old.found is None or not new.categories.keys() <= {*old.found.categories, *old.categories}:
        return False
    if new.evidence.word or old.found.evidence.word:
        return (new.evidence.word or "").casefold() == (old.found.evidence.word or "").casefold()
    shared, length = overlap((old.start, old.end), (new.start, new.end)), new.end - new.start
    if old.categories:
        return shared >= max(length, old.end - old.start) / 2
    return length - shared <= min(_UNSEEN, shared)


def _moved(old: Verdict, new: Segment, index: int) -> Verdict:
    # A confirmation vouches for the category. How bad it is stays the model's to say.
    if old.action == "confirm" and old.categories.keys() == new.categories.keys():
        return confirming(new, index)
    return Verdict(new.start, new.end, old.categories, new, index)
