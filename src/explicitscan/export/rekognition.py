"""The shape of Amazon Rekognition's `GetContentModeration` response, aggregated by segments."""

import json
from typing import Any

from explicitscan.categories import CategoryRecord
from explicitscan.export.wording import milliseconds, timed_gap
from explicitscan.results import ReportData

_GRAPHIC = ("Violence", "Graphic Violence")
_LINEAGES = {
    **dict.fromkeys(("fight", "abuse", "riot", "violent"), (*_GRAPHIC, "Physical Violence")),
    "shooting": (*_GRAPHIC, "Weapon Violence"),
    "explosion": (*_GRAPHIC, "Explosions and Blasts"),
    "car_accident": ("Visually Disturbing", "Crashes"),
}


def _lineage(record: CategoryRecord) -> tuple[str, ...]:
    """A label's names from the top level down. Rekognition's own are used where it has one."""
    name = record.name.replace("_", " ").title()
    return _LINEAGES.get(record.name, ("Violence", name) if record.violent else (name,))


def to_rekognition(report: ReportData) -> str:
    labels = []
    for segment in report.segments:
        best: dict[tuple[str, ...], float] = {}
        for category in segment.categories:
            names = _lineage(report.record(category))
            for level in range(1, len(names) + 1):
                best[names[:level]] = max(best.get(names[:level], 0.0), segment.certainty(category))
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
        response["StatusMessage"] = " ".join(f"{timed_gap(gap)}." for gap in report.gaps)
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
