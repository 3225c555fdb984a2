"""Finding the subtitle files that belong to a video."""

import hashlib
import os
import re
import unicodedata
from contextlib import suppress
from pathlib import Path

from explicitscan.errors import MediaError
from explicitscan.files import sha256_of

SIDECAR_SUFFIXES = (
    *(".srt", ".vtt", ".webvtt", ".ass", ".ssa", ".sub", ".smi", ".sami", ".ttml", ".dfxp", ".itt", ".sbv"),
    *(".mpl", ".scc"),
    # These can't be read. Players show them all the same, so they must be found, and become gaps.
    *(".sup", ".idx", ".mks", ".usf", ".srv3", ".ytt"),
)
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".m2ts", ".mts", ".mpg", ".mpeg", ".vob"),
    *(".wmv", ".asf", ".flv", ".ogv", ".3gp", ".mxf", ".divx", ".rmvb"),
)
#: The first line of our own WebVTT export, which must not be read back as the film's dialogue.
EXPORT_HEADER = "WEBVTT - explicitscan report"
_FOLDERS = ("sub", "subs", "subtitle", "subtitles", "vobsub", "vobsubs")
# A name that gives only a track's number, its language and its flags, such as `2_English` or `eng.forced`.
_BARE_NAME = re.compile(
    r"(\d+[\W_]+)?([a-z]{2,3}|[a-z]+(ish|ese|ian|ean)|arabic|czech|dutch|french|german|greek|hebrew|hindi|thai)"
    r"([\W_]+([a-z]{2,3}|forced|full|default|\d))*\W*"
)
_EXTRA = re.compile(r"(.*[\W_])?(sample|trailer)")


def find_sidecars(path: Path) -> list[Path]:
    """A video's subtitle files, such as `film.srt`, `film_en.srt`, `Subs/film.en.srt` and `Subs/film/English.srt`."""
    stem, names = _fold(path.stem), _names_in(path.parent)
    suffixes = (path.suffix.lower() or VIDEO_SUFFIXES[0], *VIDEO_SUFFIXES)
    namesakes = [name for name in names if _extends(_fold(name), stem)]
    # `film.extended.srt` belongs to `film.extended.mkv`, if there is one.
    rivals = _stems(namesakes, suffixes) - {stem}

    def is_ours(name: str) -> bool:
        return _extends(_fold(name), stem) and not any(_extends(_fold(name), rival) for rival in rivals)

    found = [path.parent / name for name in namesakes if is_ours(name) and name != path.name]
    for folder in (path.parent / name for name in names if name.lower() in _FOLDERS):
        videos = _stems(names, suffixes) - rivals - {stem}
        alone = all(map(_EXTRA.fullmatch, videos))
        for name in _names_in(folder):
            if _fold(name) == stem:
                found += [folder / name / inner for inner in _names_in(folder / name)]
            elif is_ours(name) or (alone and _BARE_NAME.fullmatch(_fold(Path(name).stem))):
                found.append(folder / name)
    return sorted(filter(_is_subtitle, found))


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _extends(name: str, stem: str) -> bool:
    """Whether a name is the stem and then something apart from it. `film2` is another film."""
    return name.startswith(stem) and not name[len(stem) : len(stem) + 1].isalnum()


def _stems(names: list[str], suffixes: tuple[str, ...]) -> set[str]:
    return {_fold(Path(name).stem) for name in names if name.lower().endswith(suffixes) and not name.startswith("._")}


def _is_subtitle(path: Path) -> bool:
    if path.suffix.lower() == ".idx":
        # Recorders give their own indexes this extension too.
        return path.with_suffix(".sub").exists() or _starts_with(path, "# VobSub")
    # `._film.srt` is macOS's metadata for `film.srt`.
    return path.suffix.lower() in SIDECAR_SUFFIXES and not path.name.startswith("._") and not is_own_export(path)


def is_own_export(path: Path) -> bool:
    """Whether a file is one of our WebVTT exports."""
    return _starts_with(path, EXPORT_HEADER)


def _starts_with(path: Path, header: str) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(header)) == header.encode()
    return False


def sidecar_hashes(sidecars: list[Path]) -> list[str]:
    return sorted(map(_sidecar_hash, sidecars))


def content_hash(sha256: str, of_sidecars: list[str]) -> str:
    """One digest for a file and its sidecars. Names play no part."""
    return hashlib.sha256(" ".join([sha256, *of_sidecars]).encode()).hexdigest()


def file_content_hash(path: Path) -> str:
    """`content_hash` for a path, without opening it as media."""
    try:
        if path.exists() and not path.is_file():
            raise MediaError(f"{path}: it is not a regular file.")
        return content_hash(sha256_of(path), sidecar_hashes(find_sidecars(path)))
    except OSError as error:
        raise MediaError(f"{path}: {error.strerror}.") from error


def _sidecar_hash(path: Path) -> str:
    try:
        return sha256_of(path) if path.is_file() else "unreadable"
    except OSError:
        return "unreadable"
