"""The shape of Amazon Rekognition's `GetContentModeration` response, aggregated by segments."""

import json
from typing import Any

from explicitscan.categories import record_of
from explicitscan.export.wording import milliseconds, unexamined
from explicitscan.results import ReportData
from explicitscan.times import timestamp

_NAMES = {
    "fight": "Physical Violence",
    "abuse": "Physical Violence",
    "riot": "Physical Violence",
    "violent": "Physical Violence",
    "shooting": "Weapon Violence",
    "explosion": "Explosions and Blasts",
}


def _lineage(category: str) -> list[str]:
    """A label's names from the top level down. Rekognition's own are used where it has one."""
    if category in _NAMES:
        return ["Violence", "Graphic Violence", _NAMES[category]]
    name = category.replace("_", " ").title()
    return ["Violence", name] if record_of(category).violent else [name]


def to_rekognition(report: ReportData) -> str:
    labels = []
    for segment in report.segments:
        best: dict[tuple[str, ...], float] = {}
        for category, found in segment.categories.items():
            names = _lineage(category)
            for level in range(1, len(names) + 1):
                best[tuple(names[:level])] = max(best.get(tuple(names[:level]), 0.0), found.score)
        labels += [_label(segment.start, segment.end, names, score) for names, score in best.items()]
    # Callers often look only at the labels, so a gap is one too.
    labels += [_label(gap.start, gap.end, ("Not Examined",), 1.0) for gap in report.gaps]
    source = report.source
    metadata = {
        "DurationMillis": round(source.duration * 1000),
        "FrameRate": source.frame_rate,
        "FrameWidth": source.width,
        "FrameHeight": source.height,
    }
    response = {
        "JobStatus": "SUCCEEDED" if report.complete else "FAILED",
        "VideoMetadata": {key: value for key, value in metadata.items() if value is not None},
        "ModerationLabels": sorted(labels, key=lambda label: label["Timestamp"]),
        "ModerationModelVersion": f"explicitscan {report.models.get('explicitscan', '')}".strip(),
        "GetRequestMetadata": {"SortBy": "TIMESTAMP", "AggregateBy": "SEGMENTS"},
    }
    if report.gaps:
        response["StatusMessage"] = " ".join(
            f"{timestamp(g.start)} to {timestamp(g.end)}. {unexamined(g)}." for g in report.gaps
        )
    return json.dumps(response, indent=1) + "\n"


def _label(start: float, end: float, names: tuple[str, ...], score: float) -> dict[str, Any]:
    first, last = milliseconds(start, end)
    return {
        "Timestamp": first,
        "StartTimestampMillis": first,
        "EndTimestampMillis": last,
        "DurationMillis": last - first,
        "ModerationLabel": {
            "Name": names[-1],
            "ParentName": names[-2] if len(names) > 1 else "",
            "Confidence": round(score * 100, 2),
            "TaxonomyLevel": len(names),
        },
    }
