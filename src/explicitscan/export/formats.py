"""The table of formats, and writing them."""

import re
from importlib import import_module
from pathlib import Path

from explicitscan.categories import DEFAULT_CATEGORIES
from explicitscan.errors import ExplicitScanError, unknown
from explicitscan.files import StrPath, same_file, write_text
from explicitscan.media.subtitles.sidecars import EXPORT_HEADER
from explicitscan.results import ReportData
from explicitscan.rewriting.ownership import sample_of

#: Each format's file extension.
FORMATS = {
    "json": ".json",
    "html": ".html",
    "csv": ".csv",
    "vtt": ".vtt",
    "edl": ".edl",
    "mcf": ".mcf",
    "otio": ".otio",
    "rekognition": ".rekognition.json",
}
# How each format begins when we write it, and another program's file of that format doesn't.
_SIGNATURES = (
    r'\s*\{\s*"format_version":\s*\d+,\s*"complete":',
    r"(?s)\s*<!doctype html>.{,4096}? · explicitscan</title>",
    "\ufeff?path,start,end,kind,category,score,severity,summary,evidence,rating\\b",
    re.escape(EXPORT_HEADER),
    r"## Rating: .*\. Covers ",
    r"WEBVTT MovieContentFilter 1\.1\.0\n\nNOTE\nSTART 00:00:00\.000\nEND .*\n"
    rf"(\Z|\n.*\n.* # (.*\(explicitscan\)|Not examined.*|{'|'.join(DEFAULT_CATEGORIES)})\n)",
    r'\{\s*"OTIO_SCHEMA": "Timeline\.\d+",\s*"metadata": \{\s*"explicitscan":',
    r'(?s)\{\s*"JobStatus":.*"ModerationModelVersion": "explicitscan',
)


def format_for(path: StrPath | None) -> str:
    """The format that a file's name suggests, or else `json`."""
    return next((name for name in reversed(FORMATS) if str(path).lower().endswith(FORMATS[name])), "json")


def render(report: ReportData, format: str, path: StrPath | None = None) -> str:
    """The report as text in one of `FORMATS`. `path` is where it will be kept, so that a page can find its video."""
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    if format == "json":
        return report.to_json()
    module = import_module(f"explicitscan.export.{'page' if format == 'html' else format}")
    return module.to_html(report, path) if format == "html" else getattr(module, f"to_{format}")(report)


def export(report: ReportData, format: str, path: StrPath) -> None:
    """Write the report atomically, in one of `FORMATS`."""
    check_destination(path, report.source.path)
    write_text(path, render(report, format, path))


def check_destination(path: StrPath, source: StrPath | None) -> None:
    """Refuse a path where a report would destroy anything but an earlier report or export."""
    if source and same_file(path, source):
        raise ExplicitScanError(f"Won't write the report over its own source, {path}.")
    if (held := sample_of(Path(path))) and not any(re.match(signature, held) for signature in _SIGNATURES):
        raise ExplicitScanError(
            f"Won't write a report over {path}, which is not one of explicitscan's reports or exports. "
            "Choose another name, or delete it first."
        )
