"""The review page. As an export, it is one file that works offline."""

import base64
import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from explicitscan.categories import SEVERITIES
from explicitscan.errors import MediaError
from explicitscan.export.rating_table import rating_table
from explicitscan.export.templating import charts, fill_page, relative_address
from explicitscan.export.thumbnails import moments, to_jpeg
from explicitscan.files import StrPath
from explicitscan.media.opening import open_file
from explicitscan.previews import browser_types
from explicitscan.results import BULKY_FIELDS, ReportData, Segment
from explicitscan.verdicts.drafting import known_records

NOT_A_FILE = "The source was not a file, so there is no player and there are no thumbnails."
CHANGED = "The file has changed since this scan, so it is not shown. Scan it again."
NOT_FOUND = "The video was not found when this page was made, so there are no thumbnails."
# Each thumbnail costs a seek, so a long list gets one a segment and not three.
_FEW_SEGMENTS = 40
_SCRIPTS = (
    *("dom", "clock", "rating", "review", "storage", "stores", "document"),
    *("player", "views", "list", "editor", "main"),
)


@dataclass(frozen=True)
class Film:
    """How a page shows the film.

    Attributes:
        address: Where the player finds it. If there is none, `problem` says why.
        types: By what people call each of its main tracks, a media type to ask the browser about.
        thumbnails: The addresses of each detected segment's pictures.
        home: The page's own address when it was made, by which it can tell that it has moved.
    """

    address: str = ""
    problem: str = ""
    types: dict[str, str] = field(default_factory=dict)
    thumbnails: list[list[str]] = field(default_factory=list)
    home: str = ""


def to_html(report: ReportData, path: StrPath | None = None) -> str:
    """The page as an export. Thumbnails need the source, unchanged, at the report's path."""
    return to_page(report, _embedded(report, path))


def to_page(report: ReportData, film: Film, *, served: bool = False, library: bool = False) -> str:
    """With `served`, the page saves through the server that gave it out. With `library`, that has an overview."""
    detected, records = report.detected, known_records(report)
    document = report.to_dict()
    ranked = sorted(range(len(detected)), key=lambda index: _badness(report, detected[index]), reverse=True)
    data = {
        "report": {key: value for key, value in document.items() if not (served and key in BULKY_FIELDS)},
        "detected": list(map(asdict, detected)),
        "worstFirst": ranked,
        "spoken": [name for name, record in records.items() if record.spoken],
        "rules": rating_table(report, records),
        "film": asdict(film),
        "served": served,
        "scan": scan_digest(report),
        "base": _digest([document["verdicts"], report.watched]),
    }
    return fill_page(
        "review.html",
        [f"{name}.js" for name in _SCRIPTS],
        **charts(report),
        name=Path(report.source.path).name if report.source.path else "Unnamed source",
        data=data,
        served=served,
        library=library,
    )


def scan_digest(report: ReportData) -> str:
    """Changes when a rescan finds something else, and not with a verdict."""
    return _digest([report.source.sha256, report.source.duration, *map(asdict, report.detected)])


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def _badness(report: ReportData, segment: Segment) -> tuple[int, bool, bool, float]:
    severity = SEVERITIES.index(segment.worst_severity)
    record = report.record(segment.category)
    return severity, not record.spoken, record.scored, segment.score


def _embedded(report: ReportData, page: StrPath | None) -> Film:
    if not report.source.path:
        return Film(problem=NOT_A_FILE)
    segments = report.detected
    pictures: list[list[str]] = [[] for _ in segments]
    many = len(segments) > _FEW_SEGMENTS
    wanted = sorted((time, i) for i, segment in enumerate(segments) for time in moments(report, segment, many))
    try:
        with open_file(report.source.path) as media:
            if media.sha256 != report.source.sha256:
                return Film(problem=CHANGED)
            for time, index in wanted:
                if frame := media.frame_at(time):
                    pictures[index].append("data:image/jpeg;base64," + base64.b64encode(to_jpeg(frame)).decode())
            types = browser_types(media)
    except MediaError:
        return Film(problem=NOT_FOUND)
    home = Path(page).absolute().as_uri() if page else ""
    return Film(relative_address(Path(report.source.path), page), "", types, pictures, home)
