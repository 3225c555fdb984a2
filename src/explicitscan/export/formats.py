"""The table of formats, and writing them."""

import hashlib
import re
import warnings
from importlib import import_module
from pathlib import Path

from explicitscan.categories import DEFAULT_CATEGORIES
from explicitscan.errors import ExplicitScanError, unknown
from explicitscan.export import edl, nfo
from explicitscan.export.mcf import to_mcf
from explicitscan.export.target import system_with
from explicitscan.files import StrPath, atomic_path, same_file, write_text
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
    "nfo": ".nfo",
    "otio": ".otio",
    "rekognition": ".rekognition.json",
}
#: The formats that say what to skip, and so can aim for a rating.
SKIP_FORMATS = ("edl", "mcf")
#: The formats that a player finds by the film's own name.
PLAYER_FORMATS = ("edl", "nfo")
# How each format begins when we write it, and another program's file of that format doesn't.
_SIGNATURES = (
    r'\s*\{\s*"format_version":\s*\d+,\s*"complete":',
    r'\{"type": "(segment|ongoing|gap|end)", "(start|complete)":',
    r"(?s)\s*<!doctype html>.{,4096}? · explicitscan</title>",
    "\ufeff?path,start,end,kind,category,score,severity,summary,evidence,rating\\b",
    "\ufeff?film,rating,min_age,decision,reasons,gaps,review\\b",
    re.escape(EXPORT_HEADER),
    edl.SIGNATURE,
    r"WEBVTT MovieContentFilter 1\.1\.0\n\nNOTE\nSTART 00:00:00\.000\nEND .*\n"
    rf"(\Z|\n.*\n.* # (.*\(explicitscan\)|Not examined.*|{'|'.join(DEFAULT_CATEGORIES)})\n)",
    r'\{\s*"OTIO_SCHEMA": "Timeline\.\d+",\s*"metadata": \{\s*"explicitscan":',
    r'(?s)\{\s*"JobStatus":.*"ModerationModelVersion": "explicitscan',
)


def format_for(path: StrPath | None) -> str:
    """The format that a file's name suggests, or else `json`."""
    return next((name for name in reversed(FORMATS) if str(path).lower().endswith(FORMATS[name])), "json")


def render(report: ReportData, format: str, path: StrPath | None = None, *, target: str | None = None) -> str:
    """The report as text in one of `FORMATS`.

    Args:
        path: Where it will be kept, so that a page can find its video.
        target: For a skip file, a rating such as `PG`. What that allows is left in.
    """
    check_format(format, target)
    if format == "json":
        return report.to_json()
    if format in SKIP_FORMATS:
        return (edl.to_edl if format == "edl" else to_mcf)(report, target)
    module = import_module(f"explicitscan.export.{'page' if format == 'html' else format}")
    return module.to_html(report, path) if format == "html" else getattr(module, f"to_{format}")(report)


def export(report: ReportData, format: str, path: StrPath, *, target: str | None = None) -> None:
    """Write the report atomically, in one of `FORMATS`. An NFO that is there only gains a rating, if it has none."""
    check_format(format, target)
    if format == "nfo":
        nfo.write_nfo(report, Path(path))
        return
    check_destination(path, report.source.path)
    text = render(report, format, path, target=target)
    _keep_verdicts(Path(path), report if format == "json" else None)
    write_text(path, text)


def check_format(format: str, target: str | None = None) -> None:
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    if target is not None and format not in SKIP_FORMATS:
        raise ExplicitScanError(f"A target is for the skip formats, {' and '.join(SKIP_FORMATS)}, and not {format}.")
    if target is not None:
        system_with(target)


def check_destination(path: StrPath, source: StrPath | None) -> None:
    """Refuse a path where a report would destroy anything but an earlier report or export."""
    if source and same_file(path, source):
        raise ExplicitScanError(f"Won't write the report over its own source, {path}.")
    held = sample_of(Path(path))
    if held and not any(re.match(signature, held) for signature in _SIGNATURES):
        raise ExplicitScanError(
            f"Won't write a report over {path}, which is not one of explicitscan's reports or exports. "
            "Choose another name, or delete it first."
        )
    if edl.was_edited(held):
        raise ExplicitScanError(
            f"Won't write over {path}, which has been edited since explicitscan wrote it. "
            "Choose another name, or delete it first."
        )


def _keep_verdicts(path: Path, successor: ReportData | None) -> None:
    """Copy a reviewed report aside if what replaces it is not a review of the same content."""
    if not re.match(_SIGNATURES[0], sample_of(path)):
        return
    held = path.read_bytes()
    if not re.search(rb'"verdicts":\s*\[\s*\{|"watched":\s*true', held):
        return
    if successor and successor.reviewed and (successor.source.sha256 or "").encode() in held:
        return
    kept = path.with_name(f"{path.name}.{hashlib.sha256(held).hexdigest()[:8]}.stale")
    with atomic_path(kept) as draft:
        draft.write_bytes(held)
    warnings.warn(
        f"{path} held a reviewer's verdicts that its replacement lacks, so it is kept as {kept.name}. "
        "Report.with_verdicts_of carries verdicts over to a rescan of the same content.",
        stacklevel=4,
    )
