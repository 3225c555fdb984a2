"""Where each export of a film goes. Players find a skip file or an NFO only by the film's own name."""

import os
from dataclasses import dataclass
from pathlib import Path

from explicitscan.errors import ExplicitScanError
from explicitscan.export import FORMATS, edl, nfo
from explicitscan.export.formats import PLAYER_FORMATS, check_format
from explicitscan.files import StrPath, atomic_path, sha256_of
from explicitscan.media.subtitles.sidecars import VIDEO_SUFFIXES
from explicitscan.report import Report
from explicitscan.rewriting.ownership import sample_of


@dataclass(frozen=True)
class Placed:
    """Where an export is. `note` says why nothing was written, if so."""

    path: Path
    note: str | None = None


def place(
    report: Report, format: str, saved_at: StrPath, folder: StrPath | None = None, *, target: str | None = None
) -> Placed:
    """Export one report of a library under its usual name.

    Args:
        saved_at: Where the report is kept.
        folder: By default, `edl` and `nfo` go beside the film, and other formats beside the report.
    """
    check_format(format, target)
    saved_at, film = Path(saved_at), Path(report.source.path or "")
    if format in PLAYER_FORMATS and folder is None:
        _check_film(report, saved_at)
        path = film.with_suffix(FORMATS[format])
    else:
        path = Path(folder or saved_at.parent, name_for(saved_at, film, format))
    if format == "nfo":
        return _place_nfo(report, film, path)
    other = edl.film_of(sample_of(path)) if format == "edl" else None
    if other and other != edl.stamped_name(film) and os.path.exists(film.parent / other):
        raise ExplicitScanError(f"{path} is the skip file of {other}, and {film.name} would share it. Rename one.")
    report.export(format, path, target=target)
    return Placed(path)


def name_for(saved_at: Path, film: Path, format: str) -> str:
    """`film.mp4.json` gives `film.mp4.vtt`, which no player mistakes for subtitles, but `film.edl`."""
    stem = saved_at.stem
    if format in PLAYER_FORMATS and film.name and stem.startswith(film.name):
        stem = film.stem + stem.removeprefix(film.name)
    return stem + FORMATS[format]


def _check_film(report: Report, saved_at: Path) -> None:
    film = report.source.path
    if not film or not os.path.isfile(film):
        raise ExplicitScanError(
            f"{saved_at}: its film, {film or 'which was not a file'}, is not there to write beside."
        )
    # Reading every film of a library would take hours, so only one that is newer than its report is compared.
    if os.path.getmtime(film) > saved_at.stat().st_mtime and sha256_of(film) != report.source.sha256:
        raise ExplicitScanError(f"{film} has changed since it was scanned. Scan it again.")


def _place_nfo(report: Report, film: Path, path: Path) -> Placed:
    existing = _nfos_of(film) if film.is_file() else []
    for other in (*existing, path):
        if rating := nfo.rating_in(other):
            return Placed(other, f"already rated {rating}")
    if existing and path.parent.resolve() == film.parent.resolve():
        # Kodi and Jellyfin differ in which of the two they read first.
        for other in existing:
            report.export("nfo", other)
        return Placed(existing[0])
    if existing and not path.exists():
        # This one is meant to be copied over the film's own, so it must hold all that that does.
        with atomic_path(path) as draft:
            draft.write_bytes(existing[0].read_bytes())
            nfo.write_nfo(report, draft)
    else:
        report.export("nfo", path)
    return Placed(path)


def _nfos_of(film: Path) -> list[Path]:
    """`film.nfo`, and `movie.nfo` if no other film shares the folder."""
    stems = {Path(name).stem.lower() for name in os.listdir(film.parent) if name.lower().endswith(VIDEO_SUFFIXES)}
    alone = all(stem.startswith("._") or stem.endswith(("trailer", "sample")) for stem in stems - {film.stem.lower()})
    names = dict.fromkeys([f"{film.stem}.nfo", *["movie.nfo"] * alone])
    return [path for path in map(film.with_name, names) if path.is_file()]
