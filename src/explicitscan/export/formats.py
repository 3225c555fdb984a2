"""The table of formats."""

from importlib import import_module
from pathlib import Path

from explicitscan.errors import ExplicitScanError, unknown
from explicitscan.files import StrPath, same_file, write_text
from explicitscan.media.sidecars import SIDECAR_SUFFIXES, VIDEO_SUFFIXES, is_own_export
from explicitscan.results import ReportData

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
    """Refuse a path where a report would destroy the source, a film or subtitles."""
    target = Path(path)
    if source and same_file(path, source):
        raise ExplicitScanError(f"Won't write the report over its own source, {path}.")
    precious = target.suffix.lower() in (*SIDECAR_SUFFIXES, *VIDEO_SUFFIXES)
    if precious and target.is_file() and target.stat().st_size and not is_own_export(target):
        raise ExplicitScanError(f"Won't write a report over {path}, which is a video or subtitles.")
