"""Finding the media in a folder."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from explicitscan.errors import MediaError
from explicitscan.files import is_draft
from explicitscan.media.subtitles.sidecars import SIDECAR_SUFFIXES

# Listing what is left out, rather than what is let in, means that an unusual video is tried and never passed over.
_NOT_MEDIA = frozenset(SIDECAR_SUFFIXES) | {
    *(".txt", ".md", ".nfo", ".log", ".json", ".csv", ".tsv", ".xml", ".xmp", ".html", ".toml", ".yaml", ".yml"),
    *(".ini", ".db", ".pdf", ".doc", ".docx", ".xlsx", ".py", ".edl", ".mcf", ".otio", ".idx", ".cue", ".lrc"),
    *(".sfv", ".md5", ".url", ".torrent", ".safetensors", ".stale", ".ds_store"),
}


def _fail(error: OSError) -> None:
    raise MediaError(f"{error.filename}: {error.strerror}.") from error


def walk_media(root: Path, on_error: Callable[[OSError], object] = _fail) -> Iterator[Path]:
    """Every file under `root` that could be media, in a fixed order. Linked folders are followed once."""
    visited = set()
    for folder, folders, names in os.walk(root, onerror=on_error, followlinks=True):
        visited.add(os.path.realpath(folder))
        unvisited = (name for name in folders if os.path.realpath(os.path.join(folder, name)) not in visited)
        folders[:] = sorted(name for name in unvisited if name not in (".git", "__MACOSX"))
        for name in sorted(names):
            path = Path(folder, name)
            # `._film.mp4` is macOS's metadata for `film.mp4`. Opening a pipe would wait for ever.
            special = name.startswith("._") or is_draft(name) or (path.exists() and not path.is_file())
            if not special and (path.suffix or name).lower() not in _NOT_MEDIA:
                yield path
