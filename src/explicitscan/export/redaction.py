"""A playable copy without the flagged parts."""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

from explicitscan.categories import record_of
from explicitscan.errors import ExplicitScanError, unknown
from explicitscan.files import StrPath, same_file
from explicitscan.media import MediaSource
from explicitscan.media.opening import open_file
from explicitscan.progress import Progress, reporting
from explicitscan.rating import SYSTEMS, rate
from explicitscan.results import ReportData, Segment
from explicitscan.rewriting.edits import Edits, Ranges
from explicitscan.rewriting.files import rewrite
from explicitscan.times import Range, overlap, subtract

# Whisper's word times are this loose, and subtitles can be a second early or late.
_SPEECH_MARGIN = 0.2
_SUBTITLE_SLACK = 1.0


@dataclass(frozen=True)
class Redaction:
    """What was changed, on the source's clock."""

    path: Path
    blurred: list[Range]
    muted: list[Range]
    cut: list[Range]


def redact(
    report: ReportData,
    output: StrPath,
    *,
    cut: bool = False,
    target: str | None = None,
    source: MediaSource | None = None,
    progress: Progress = False,
) -> Redaction:
    """Write a copy with flagged pictures blurred and muted, and flagged speech muted and taken out of subtitles.

    Ranges that were not examined are treated as flagged, and tracks that were not examined are left out.

    Args:
        output: Its extension chooses the container.
        cut: Remove the segments instead.
        target: A rating such as `PG-13`. Only what stands in its way is changed.
        source: The scanned file, if it has moved or was not a path.
    """
    source = source or report.source.path
    if source is None or report.source.sha256 is None:
        raise ExplicitScanError(
            "This report's source was not a path. Pass the same file as `source`; a Clip can't be redacted."
        )
    edits = _plan(report, report.segments if target is None else _in_the_way(report, target), cut)
    if subtract([(0, report.source.duration - 0.05)], edits.cut.ranges) == [] and edits.cut:
        raise ExplicitScanError("Cutting would leave nothing of this file. Leave out `cut` to blur it instead.")
    with open_file(source) as media, reporting(progress, "Redacting") as advance:
        if any(same_file(output, path) for path in (media.path or "", report.source.path or "")):
            raise ExplicitScanError(f"Won't overwrite the source, {output}. Choose another output.")
        if media.sha256 != report.source.sha256:
            raise ExplicitScanError(f"{media.name} has changed since it was scanned. Scan it again.")
        if media.content_hash() != report.source.content_hash:
            raise ExplicitScanError(
                f"The subtitle files beside {media.name} have changed since it was scanned. Scan it again."
            )
        rewrite(media, Path(output), edits, lambda time: advance(time, report.source.duration))
    blurred, muted, removed = (
        [(start, min(end, report.source.duration)) for start, end in ranges.ranges]
        for ranges in (edits.blur, edits.mute, edits.cut)
    )
    return Redaction(Path(output), blurred, muted, removed)


def _is_spoken(segment: Segment) -> bool:
    return record_of(segment.category).spoken


def _in_the_way(report: ReportData, target: str) -> list[Segment]:
    """The segments that must go for the rest to earn `target`."""
    label = target.strip().upper()
    system = next((name for name in (report.rating.system, *SYSTEMS) if label in SYSTEMS[name].ages), None)
    if system is None:
        raise unknown("rating", target, dict.fromkeys(name for board in SYSTEMS.values() for name in board.ages))

    def fits(segments: Sequence[Segment]) -> bool:
        return (rate(segments, system).min_age or 0) <= SYSTEMS[system].ages[label]

    if fits(report.segments):
        return []
    going = [segment for segment in report.segments if not fits([replace(segment, borderline=False)])]
    silenced, chosen = Ranges((segment.start, segment.end) for segment in going), set(map(id, going))
    # Some boards count expletives, so each may fit alone and not with one that is already kept.
    kept: dict[str, Segment] = {}
    for segment in report.segments:
        if id(segment) not in chosen and _is_spoken(segment):
            gone = subtract([(segment.start, segment.end)], silenced.within(segment.start, segment.end)) == []
            if gone or not fits([*kept.values(), segment]):
                going.append(segment)
            elif report.record(segment.category).counts_as == "language":
                kept[segment.severity] = segment
    return going


def _plan(report: ReportData, segments: Sequence[Segment], cut: bool) -> Edits:
    def reaching(start: float, end: float) -> Range:
        return max(start, 0.0), math.inf if end >= report.source.duration else end

    spoken = [segment for segment in segments if _is_spoken(segment)]
    seen = [reaching(segment.start, segment.end) for segment in segments if not _is_spoken(segment)]
    # A track that wasn't examined at all is left out of the copy, and needs nothing else.
    gaps = [(gap.modality, reaching(gap.start, gap.end)) for gap in report.gaps if gap.stream is None]
    blur = seen + [span for modality, span in gaps if modality in ("all", "picture")]
    mute = seen + [span for modality, span in gaps if modality in ("all", "sound")]
    mute += [reaching(segment.start - _SPEECH_MARGIN, segment.end + _SPEECH_MARGIN) for segment in spoken]
    unread = Ranges(span for modality, span in gaps if modality == "all" or (modality == "subtitles" and span[0] > 0))
    reword = _Rewording(spoken, unread)
    if cut:
        return Edits(Ranges(), Ranges(), Ranges(blur + mute), reword)
    return Edits(Ranges(blur if report.source.width else ()), Ranges(mute), Ranges(), reword)


class _Rewording:
    """Takes flagged speech out of a subtitle cue: a swear word alone if it is there, or else the whole cue."""

    def __init__(self, spoken: Sequence[Segment], unread: Ranges) -> None:
        self._spoken, self._unread = sorted(spoken, key=lambda segment: segment.start), unread
        self._reach = list(accumulate((segment.end for segment in self._spoken), max))

    def __call__(self, start: float, end: float, text: str) -> str | None:
        if self._unread.touches(start, end):
            return None
        original = " ".join(text.split())
        for index in range(bisect_left(self._reach, start - _SUBTITLE_SLACK), len(self._spoken)):
            segment = self._spoken[index]
            if segment.start > end + _SUBTITLE_SLACK:
                break
            shared = overlap((start, end), (segment.start, segment.end))
            if shared <= -_SUBTITLE_SLACK:
                continue
            pattern = _word_pattern(segment.evidence.word) if segment.evidence.word else None
            if pattern and pattern.search(original):
                text = pattern.sub("[...]", text)
            # A cue in another language says the same thing in words that we can't pick out.
            elif shared > min(end - start, segment.end - segment.start) / 2 or (
                not pattern and any(_letters(original) in _letters(quote) for quote in segment.evidence.quotes)
            ):
                return None
        return text


def _word_pattern(word: str) -> re.Pattern[str]:
    return re.compile(r"(?<![^\W_])" + r"[\W_]+".join(map(re.escape, word.split())) + r"(?![^\W_])", re.IGNORECASE)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
