"""A reviewer's verdicts as labelled clips."""

import math
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from explicitscan.datasets.example import Example
from explicitscan.errors import ExplicitScanError
from explicitscan.library import load_with_film, read_library
from explicitscan.results import ReportData, Verdict
from explicitscan.times import Range, overlap, subtract

# Footage that was watched and found normal goes in short pieces, so that each is a lesson of its own.
_PIECE_SECONDS = 10.0


def read_reviews(path: Path) -> list[Example]:
    # A report that can't be read is loaded too, for its error.
    paths = [entry.path for entry in read_library(path) if entry.reviewed or entry.error] if path.is_dir() else [path]
    return [example for report in paths for example in examples_of(load_with_film(report))]


def examples_of(report: ReportData) -> list[Example]:
    if not report.reviewed:
        return []
    film = Path(report.source.path or "")
    if not film.is_file():
        raise ExplicitScanError(
            f"Can't learn from a review without its film, {report.source.path or 'which was not a file'}. "
            "If that has moved, put the report beside it."
        )
    # Nobody has said what is in these. Swearing doesn't matter, since no head learns it.
    unknown = [(s.start, s.end) for s in report.segments if not s.verdict and report.record(s.category).scored]
    unknown += [
        (g.start, g.end) for g in report.gaps if g.stream is None and g.modality not in ("subtitles", "language")
    ]
    examples = []
    for verdict in report.verdicts:
        for start, end in _pieces(report, verdict, unknown):
            # A range is labelled with all that the reviewer saw in it, or a head would learn that the rest isn't there.
            labels = dict.fromkeys(verdict.categories) | {
                name: None
                for other in report.verdicts
                if overlap((start, end), (other.start, other.end)) > min(end - start, other.end - other.start) / 2
                for name in other.categories
                if report.record(name).scored
            }
            rejected = tuple(name for name in verdict.cleared if name not in labels)
            examples.append(Example(film, tuple(labels), start=start, end=end, rejected=rejected))
    if report.watched:
        judged = [(verdict.start, verdict.end) for verdict in report.verdicts]
        rest = subtract([(0.0, report.source.duration)], [*unknown, *judged])
        examples += [Example(film, start=start, end=end) for span in rest for start, end in _shortened(*span)]
    return sorted(examples, key=lambda example: (example.start, example.end))


def _pieces(report: ReportData, verdict: Verdict, unknown: list[Range]) -> list[Range]:
    """A rejected range is divided wherever another verdict starts or ends, since it is normal only outside those."""
    if verdict.categories:
        return subtract([(verdict.start, verdict.end)], [])
    labelled = [other for other in report.verdicts if any(report.record(name).scored for name in other.categories)]
    edges = sorted({time for other in labelled for time in (other.start, other.end)})
    return [
        piece
        for start, end in subtract([(verdict.start, verdict.end)], unknown)
        for piece in pairwise([start, *(time for time in edges if start < time < end), end])
    ]


def _shortened(start: float, end: float) -> Iterator[Range]:
    for index in range(math.ceil((end - start - 1) / _PIECE_SECONDS)):
        yield start + index * _PIECE_SECONDS, min(start + (index + 1) * _PIECE_SECONDS, end)
