"""The review page: one file that works offline."""

import base64
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import cv2
from markupsafe import Markup

from explicitscan.categories import SEVERITIES
from explicitscan.errors import MediaError
from explicitscan.export.templating import fill, read_asset
from explicitscan.files import StrPath
from explicitscan.media import Frame
from explicitscan.media.opening import open_file
from explicitscan.results import ReportData, Segment

_THUMBNAIL_SIDE = 240
# Each thumbnail costs a seek, so a long list gets one a segment and not three.
_FEW_SEGMENTS = 40


def to_html(report: ReportData, path: StrPath | None = None) -> str:
    """The page. Thumbnails need the source, unchanged, at the report's path."""
    ranked = sorted(report.segments, key=lambda segment: _badness(report, segment), reverse=True)
    thumbnails, warning = _thumbnails(report, ranked)
    script = read_asset("review.js")
    source = Path(report.source.path) if report.source.path else None
    return fill(
        "review.html",
        report,
        cards=list(zip(ranked, thumbnails, strict=True)),
        warning=warning,
        name=source.name if source else "Unnamed source",
        address=_address(source, path) if source and not warning else "",
        style=Markup(read_asset("review.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _badness(report: ReportData, segment: Segment) -> tuple[int, bool, bool, float]:
    severity = SEVERITIES.index(segment.worst_severity)
    record = report.record(segment.category)
    return severity, not record.spoken, record.scored, segment.score


def _address(source: Path, page: StrPath | None) -> str:
    """Relative to the page, so that the two can be moved or served together."""
    if page is None or Path(page).absolute().anchor != source.absolute().anchor:
        return source.absolute().as_uri()
    relative = os.path.relpath(source.parent.resolve() / source.name, Path(page).parent.resolve())
    return "./" + quote(os.fsencode(Path(relative).as_posix()))


def _thumbnails(report: ReportData, segments: Sequence[Segment]) -> tuple[list[list[str]], str]:
    """Each segment's pictures as data URLs, and why there are none, if so."""
    pictures: list[list[str]] = [[] for _ in segments]
    if not report.source.path:
        return pictures, "The source was not a file, so there is no player and there are no thumbnails."
    many = len(segments) > _FEW_SEGMENTS
    wanted = sorted((time, i) for i, segment in enumerate(segments) for time in _moments(report, segment, many))
    try:
        with open_file(report.source.path) as media:
            if media.sha256 != report.source.sha256:
                return pictures, "The file has changed since this scan, so it is not shown. Scan it again."
            for time, index in wanted:
                if frame := media.frame_at(time):
                    pictures[index].append(_data_url(frame))
    except MediaError:
        return pictures, "The video was not found when this page was made, so there are no thumbnails."
    return pictures, ""


def _moments(report: ReportData, segment: Segment, single: bool) -> list[float]:
    """The segment's peak and, if there is room, a moment near each end."""
    length = segment.end - segment.start
    if (record := report.record(segment.category)).spoken:
        return [] if single and not record.scored else [segment.start + length / 2]
    timeline, peak = report.timeline, segment.start + length / 2
    first, stop = timeline.starts.searchsorted([segment.start, segment.end])
    if stop > first and segment.category in timeline.scores:
        best = first + timeline.scores[segment.category][first:stop].argmax()
        peak = min(float(timeline.starts[best] + timeline.ends[best]) / 2, segment.end)
    return [peak] if single else [segment.start + length * 0.15, peak, segment.start + length * 0.85]


def _data_url(frame: Frame) -> str:
    image = cv2.cvtColor(frame.rgb(_THUMBNAIL_SIDE), cv2.COLOR_RGB2BGR)
    encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 70])[1]
    return "data:image/jpeg;base64," + base64.b64encode(encoded.tobytes()).decode()
