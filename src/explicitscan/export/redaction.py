"""A playable copy without the flagged parts."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from explicitscan.errors import ExplicitScanError
from explicitscan.export.censoring import Censor
from explicitscan.export.checking import CopyScanner, tighten
from explicitscan.export.margins import widen
from explicitscan.export.plan import Plan, Removal, make_plan, open_ended
from explicitscan.export.staging import staged
from explicitscan.files import StrPath, same_file
from explicitscan.media import MediaSource
from explicitscan.media.file import FileMedia
from explicitscan.media.opening import open_file
from explicitscan.progress import Progress, reporting
from explicitscan.results import Gap, Rating, ReportData
from explicitscan.rewriting.edits import Edits, Ranges
from explicitscan.rewriting.files import rewrite
from explicitscan.times import Range, subtract

# Each try removes more, and costs a copy and a scan.
_TRIES = 4


@dataclass(frozen=True)
class Redaction:
    """What was changed, on the source's clock.

    Attributes:
        rescanned: The copy's own rating, if it was checked, without what a reviewer had ruled out.
    """

    path: Path
    blurred: list[Range]
    muted: list[Range]
    cut: list[Range]
    rescanned: Rating | None = None


def redact(
    report: ReportData,
    output: StrPath,
    *,
    cut: bool = False,
    target: str | None = None,
    check: CopyScanner | None = None,
    source: MediaSource | None = None,
    progress: Progress = False,
) -> Redaction:
    """Write a copy with flagged pictures blurred and muted, and flagged speech muted and taken out of subtitles.

    Swear words leave every text in the copy. Ranges that were not examined are treated as flagged, and tracks that
    were not examined are left out.

    Args:
        output: Its extension chooses the container. A file that is there is replaced only if it is an earlier copy.
        cut: Remove the segments instead.
        target: A rating such as `PG-13`. Only what stands in its way is changed, with a margin.
        check: A `Pipeline` with which to scan the copy. What still stands in the target's way is removed too. If the
            target can't be reached, this raises and writes nothing.
        source: The scanned file, if it has moved or was not a path.
    """
    source = source or report.source.path
    if source is None or report.source.sha256 is None:
        raise ExplicitScanError(
            "This report's source was not a path. Pass the same file as `source`; a Clip can't be redacted."
        )
    if check and target is None:
        raise ExplicitScanError("`check` needs a `target` to check the copy against.")
    plan = make_plan(report) if target is None else widen(report, make_plan(report, target, cautious=True))
    edits, rescanned = _edits(report, plan, cut), None
    with open_file(source) as media:
        if any(same_file(output, path) for path in (media.path or "", report.source.path or "")):
            raise ExplicitScanError(f"Won't overwrite the source, {output}. Choose another output.")
        if media.sha256 != report.source.sha256:
            raise ExplicitScanError(f"{media.name} has changed since it was scanned. Scan it again.")
        if media.content_hash() != report.source.content_hash:
            raise ExplicitScanError(
                f"The subtitle files beside {media.name} have changed since it was scanned. Scan it again."
            )
        if check is None:
            _write(report, media, Path(output), edits, progress)
        else:
            with staged(media, Path(output)) as draft:
                for tries_left in reversed(range(_TRIES)):
                    _write(report, media, draft, edits, progress)
                    scanned = check.scan(draft, summarize=False, progress=progress)
                    rescanned, stricter = tighten(report, plan, edits.cut, scanned, last_try=not tries_left)
                    if stricter is None:
                        break
                    plan, edits = stricter, _edits(report, stricter, cut)
    blurred, muted, removed = (
        [(start, min(end, report.source.duration)) for start, end in ranges.ranges]
        for ranges in (edits.blur, edits.mute, edits.cut)
    )
    return Redaction(Path(output), blurred, muted, removed, rescanned)


def _write(report: ReportData, media: FileMedia, path: Path, edits: Edits, progress: Progress) -> None:
    with reporting(progress, "Redacting") as advance:
        rewrite(media, path, edits, lambda time: advance(time, report.source.duration))


def _edits(report: ReportData, plan: Plan, cut: bool) -> Edits:
    def ranges(removals: Iterable[Removal]) -> Ranges:
        return Ranges(open_ended(report, removal.start, removal.end) for removal in removals)

    censor = Censor(report, plan)
    left_out = frozenset(gap.stream for gap in plan.unread_tracks if gap.stream is not None)
    if cut:
        # Nothing was found against the picture over a voice that could not be made out.
        unclear = [removal for removal in plan.removals if removal.speech and isinstance(removal.reason, Gap)]
        gone = ranges(removal for removal in plan.removals if removal not in unclear)
        if gone and not subtract([(0, report.source.duration - 0.05)], gone.ranges):
            raise ExplicitScanError("Cutting would leave nothing of this file. Leave out `cut` to blur it instead.")
        return Edits(Ranges(), Ranges(subtract(ranges(unclear).ranges, gone.ranges)), gone, censor, left_out)
    blur = ranges(removal for removal in plan.removals if removal.picture and report.source.width)
    return Edits(blur, ranges(removal for removal in plan.removals if removal.sound), Ranges(), censor, left_out)
