"""What, among a library's files, is not a film."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from explicitscan.export.staging import STAGING_PREFIX
from explicitscan.media.subtitles.sidecars import VIDEO_SUFFIXES

_FOLDERS = (
    # Synology's and QNAP's indexes, bins and snapshots
    *("@eadir", "#recycle", "#snapshot", ".@__thumb", "@recycle", "@recently-snapshot", "@__thumb", ".streams"),
    # operating systems' and file servers'
    *("$recycle.bin", "system volume information", "lost+found", ".trash", ".trash-*", ".trashes", ".recycle"),
    *(".spotlight-v100", ".fseventsd", ".temporaryitems", ".appledouble", ".snapshots", ".zfs", ".stversions"),
    # players' artwork and thumbnails
    *("extrafanart", "extrathumbs", ".actors", "*.trickplay", ".wd_tv", ".thumbnails", ".thumbs"),
    f"{STAGING_PREFIX}*",
)
_IMAGES = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp", ".avif", ".svg")
# These are only ever thumbnails or indexes.
_THUMBNAILS = (".tbn", ".bif", ".metathumb", ".vsmeta")
_ARTWORK = re.compile(
    r"(?:(.+)[-._ ])?(?:poster|fanart|folder|cover|banner|backdrop|background|landscape|thumb|thumbnail|logo|clearlogo"
    r"|clearart|discart|disc|cdart|keyart|characterart)[-_]?\d*"
)
_THUMBNAIL_FOLDERS = ("thumbs", "thumbnails", "metadata", "artwork", "posters")


def is_housekeeping(folder: str) -> bool:
    """Whether a folder's name is one that a NAS, an operating system or a player keeps for itself."""
    return any(fnmatchcase(folder.lower(), pattern) for pattern in _FOLDERS)


class Selection:
    """Decides what a walk through a folder leaves out, and counts it.

    Args:
        exclude: Patterns such as `Extras` or `*-trailer.*`, for any part of a path or for the whole, in any case.
        all_files: Leave out only those, and not artwork or housekeeping folders.
    """

    def __init__(self, exclude: str | Iterable[str] = (), all_files: bool = False) -> None:
        patterns = [exclude] if isinstance(exclude, str) else exclude
        self._patterns = [pattern.replace(os.sep, "/").removeprefix("./").rstrip("/").lower() for pattern in patterns]
        self._all_files = all_files
        self._videos_in = lru_cache(64)(_videos_in)
        self.left_out = 0

    def admits(self, root: Path, path: Path) -> bool:
        parts = path.relative_to(root).parts
        admitted = not self._is_excluded(root, parts) and (
            self._all_files or not (any(map(is_housekeeping, parts)) or self._is_artwork(path, len(parts) > 1))
        )
        self.left_out += not admitted
        return admitted

    def _is_excluded(self, root: Path, parts: tuple[str, ...]) -> bool:
        # A shell completes a path with the folder that is being scanned in front.
        leading = [Path(base, *parts[:stop]).as_posix() for stop in range(1, len(parts) + 1) for base in ("", root)]
        names = [name.lower() for name in (*parts, *leading)]
        # Brackets are as likely to be part of a film's name as of a pattern.
        return any(name == pattern or fnmatchcase(name, pattern) for name in names for pattern in self._patterns)

    def _is_artwork(self, path: Path, nested: bool) -> bool:
        """A picture is artwork only near a video, so that a folder of photos is still scanned."""
        suffix, stem = path.suffix.lower(), path.stem.lower()
        if suffix not in _IMAGES:
            return suffix in _THUMBNAILS
        if nested and path.parent.name.lower() in _THUMBNAIL_FOLDERS:
            return any(self._videos_in(path.parent.parent))
        beside, below = self._videos_in(path.parent)
        if stem in beside or Path(stem).stem in beside:
            return True
        if named := _ARTWORK.fullmatch(stem):
            return named[1] in beside or (bool(beside or below) and (not named[1] or named[1].startswith("season")))
        return False


def _videos_in(folder: Path) -> tuple[set[str], bool]:
    """The stems of a folder's videos, and whether there are any further down, as in a series' folder."""
    for place, _, names in os.walk(folder):
        stems = {Path(name).stem.lower() for name in names if name.lower().endswith(VIDEO_SUFFIXES)}
        if stems:
            return (stems, False) if Path(place) == folder else (set(), True)
    return set(), False
