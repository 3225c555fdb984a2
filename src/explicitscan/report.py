"""What a scan returns. Times are seconds from the start of the file, as a player shows them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from explicitscan import verdicts
from explicitscan.categories import SEVERITIES, Category, CategoryRecord, Severity
from explicitscan.errors import ExplicitScanError
from explicitscan.files import StrPath
from explicitscan.results import (
    FORMAT_VERSION,
    Evidence,
    Finding,
    Gap,
    Ongoing,
    Rating,
    ReportData,
    Segment,
    Source,
    Timeline,
    Utterance,
    Verdict,
    Word,
)

__all__ = [
    "SEVERITIES",
    "CategoryRecord",
    "Evidence",
    "Finding",
    "Gap",
    "Ongoing",
    "Rating",
    "Report",
    "Segment",
    "Severity",
    "Source",
    "Timeline",
    "Utterance",
    "Verdict",
    "Word",
]


@dataclass(frozen=True)
class Report(ReportData):
    """The result of a scan, which can be reviewed, saved, loaded and exported."""

    def review(
        self,
        *,
        confirm: Iterable[int] = (),
        reject: Iterable[int] = (),
        relabel: Mapping[int, str | Sequence[str]] | None = None,
        severity: Mapping[int, Severity] | None = None,
        add: Iterable[Sequence[Any]] = (),
        undo: Iterable[int] = (),
        new_categories: Iterable[str | Category] = (),
        watched: bool | None = None,
    ) -> "Report":
        """A new report whose segments, rating, policy decisions, exports and redaction follow the reviewer.

        Indexes are into this report's `segments`.

        Args:
            relabel: The category, or categories, that a segment really shows.
            severity: How bad a segment really is. It confirms the segment too.
            add: What the scan missed, as `(start, end, category)` or `(start, end, category, severity)`.
            undo: Indexes into `verdicts`, of decisions to take back.
            new_categories: Names that the scan doesn't know, which would otherwise be taken for misspellings. One that
                is given as `Category(name, min_age=...)` counts in the rating.
            watched: Whether you watched everything else and found it normal, so that a `Dataset` may learn that.
        """
        draft = verdicts.Draft(self, new_categories)
        for index in undo:
            draft.undo(index)
        for index in confirm:
            draft.confirm(index)
        for index in reject:
            draft.relabel(index, None)
        for index, labels in (relabel or {}).items():
            draft.relabel(index, labels)
        for index, level in (severity or {}).items():
            draft.set_severity(index, level)
        for entry in add:
            draft.add(entry)
        return verdicts.apply(self, draft.verdicts, draft.records, watched)

    def with_verdicts_of(self, earlier: ReportData) -> "Report":
        """This rescan with an earlier report's verdicts, matched by time and category. See `unmatched` for the rest."""
        return verdicts.carry_over(earlier, self)

    def rated(self, system: str) -> "Report":
        """The same report, rated by `mpa`, `tv` or `bbfc`."""
        return verdicts.rerate(self, system)

    def save(self, path: StrPath) -> None:
        """Write JSON atomically."""
        self.export("json", path)

    @classmethod
    def from_dict(cls, document: Any, name: str = "This") -> "Report":
        """The inverse of `to_dict`. `name` is what errors call the document."""
        if not isinstance(document, dict) or "format_version" not in document:
            raise ExplicitScanError(f"{name} is not an explicitscan report: it has no format_version.")
        # Each format has only added fields, whose defaults say what the earlier ones meant.
        if document["format_version"] not in range(1, FORMAT_VERSION + 1):
            raise ExplicitScanError(
                f"{name} has report format {document['format_version']!r}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade explicitscan."
            )
        try:
            report = _schema().validate_python(document)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise ExplicitScanError(f"{name} is not a valid report: {where}: {first['msg']}.") from error
        if problem := _contradiction(report, document.get("complete")):
            raise ExplicitScanError(f"{name} is not a valid report: {problem}.")
        # The page's own segments and rating are for other readers. Its verdicts are what counts.
        return verdicts.apply(report, report.verdicts) if document.get("saved_by") == "page" else report

    @classmethod
    def load(cls, path: StrPath) -> "Report":
        """Read a report that `save` wrote."""
        try:
            document = json.loads(Path(path).read_bytes())
        except OSError as error:
            raise ExplicitScanError(f"Can't read {path}: {error.strerror}.") from error
        except (ValueError, RecursionError) as error:
            raise ExplicitScanError(f"{path} is not a JSON report: {error}.") from error
        return cls.from_dict(document, str(path))

    def export(self, format: str, path: StrPath, *, target: str | None = None) -> None:
        """Write the report as `json`, `html`, `csv`, `vtt`, `edl`, `mcf`, `nfo`, `otio` or `rekognition`.

        With a `target` such as `PG`, a skip file leaves in what that rating allows.
        """
        # Imported here, so that reading a report doesn't load the codecs.
        from explicitscan.export import export

        export(self, format, path, target=target)

    def _repr_html_(self) -> str:
        from explicitscan.export.notebook import to_notebook_html

        return to_notebook_html(self)


def _contradiction(report: Report, complete: object) -> str | None:
    if complete is not report.complete:
        return "`complete` disagrees with `gaps`"
    if any(item.end < item.start for items in (report.segments, report.gaps) for item in items):
        return "a range ends before it starts"
    if any(segment.category not in segment.categories for segment in report.segments):
        return "a segment's `category` is not among its `categories`"
    if set(report.checked) != set(report.timeline.scores):
        return "the timeline's categories aren't those in `checked`"
    if not set(report.rating.segments + report.rating.review) <= set(range(len(report.segments))):
        return "the rating points at a segment that isn't there"
    return verdicts.contradiction(report)


@cache
def _schema() -> TypeAdapter[Report]:
    return TypeAdapter(Report)
