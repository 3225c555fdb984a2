"""The pictures that a review page shows of each segment."""

import cv2

from explicitscan.media import Frame
from explicitscan.results import ReportData, Segment

_SIDE = 240


def moments(report: ReportData, segment: Segment, single: bool = False) -> list[float]:
    """The segment's peak and, if there is room, a moment near each end."""
    length = segment.end - segment.start
    if report.source.width is None:
        return []
    if (record := report.record(segment.category)).spoken:
        return [] if single and not record.scored else [segment.start + length / 2]
    timeline, peak = report.timeline, segment.start + length / 2
    first, stop = timeline.starts.searchsorted([segment.start, segment.end])
    if stop > first and segment.category in timeline.scores:
        best = first + timeline.scores[segment.category][first:stop].argmax()
        peak = min(float(timeline.starts[best] + timeline.ends[best]) / 2, segment.end)
    return [peak] if single else [segment.start + length * 0.15, peak, segment.start + length * 0.85]


def to_jpeg(frame: Frame) -> bytes:
    image = cv2.cvtColor(frame.rgb(_SIDE), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()
