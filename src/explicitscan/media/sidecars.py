"""Finding the subtitle files that belong to a video."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from explicitscan.errors import MediaError
from explicitscan.files import sha256_of

SIDECAR_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa", ".sub", ".smi", ".sami", ".ttml")
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts")
#: The first line of our own WebVTT export, which must not be read back as the film's dialogue.
EXPORT_HEADER = "WEBVTT - explicitscan report"
# What may follow the video's stem: its extension, a language, or a flag such as `forced`.
_QUALIFIERS = re.compile(r"(\.[^\W\d][\w -]*|\.3gp){0,4}")


def find_sidecars(path: Path) -> list[Path]:
    """Subtitle files beside a video, such as `film.srt` and `film.en.forced.srt`."""
    stem = path.stem.lower()
    try:
        siblings = [name for name in os.listdir(path.parent) if name.lower().startswith(stem + ".")]
    except OSError:
        return []
    # `film.extended.srt` belongs to `film.extended.mkv`, if there is one.
    owners = {
        Path(name).stem.lower() + "."
        for name in siblings
        if Path(name).suffix.lower() in (path.suffix.lower(), *VIDEO_SUFFIXES) and len(Path(name).stem) > len(stem)
    }
    return sorted(
        path.parent / name
        for name in siblings
        if name.lower().endswith(SIDECAR_SUFFIXES)
        and _QUALIFIERS.fullmatch(Path(name).stem[len(stem) :])
        and not name.lower().startswith(tuple(owners))
        and name != path.name
        and not is_own_export(path.parent / name)
    )


def is_own_export(path: Path) -> bool:
    """Whether a file is one of our WebVTT exports."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(EXPORT_HEADER)) == EXPORT_HEADER.encode()
    return False


def content_hash(sha256: str, sidecars: list[Path]) -> str:
    """One digest for a file and its sidecars. Names play no part."""
    return hashlib.sha256(" ".join([sha256, *sorted(map(_sidecar_hash, sidecars))]).encode()).hexdigest()


def file_content_hash(path: Path) -> str:
    """`content_hash` for a path, without opening it as media."""
    try:
        if path.exists() and not path.is_file():
            raise MediaError(f"{path}: it is not a regular file.")
        return content_hash(sha256_of(path), find_sidecars(path))
    except OSError as error:
        raise MediaError(f"{path}: {error.strerror}.") from error


def _sidecar_hash(path: Path) -> str:
    try:
        return sha256_of(path) if path.is_file() else "unreadable"
    except OSError:
        return "unreadable"
