"""The containers that a copy can be written in."""

import os
from pathlib import Path
from typing import NamedTuple

from explicitscan.errors import ExplicitScanError, unknown
from explicitscan.media.file import FileMedia


class Kind(NamedTuple):
    """A container, and the codec that each kind of track is encoded in."""

    format: str
    picture: str | None
    sound: str | None
    subtitles: str | None = None

    @property
    def still(self) -> bool:
        """Whether it holds one image. Its `picture` is then Pillow's name for the format."""
        return self.format == "image"

    @property
    def quicktime(self) -> bool:
        return self.format in ("mp4", "mov", "ipod")

    @property
    def spliceable(self) -> bool:
        """Whether it gives each packet its own time, and lists a track's parameter sets in its header."""
        return self.quicktime or self.format in ("matroska", "webm")


_KINDS = {
    ".mp4": Kind("mp4", "libx264", "aac", "mov_text"),
    ".m4v": Kind("mp4", "libx264", "aac", "mov_text"),
    ".mov": Kind("mov", "libx264", "aac", "mov_text"),
    ".mkv": Kind("matroska", "libx264", "aac", "subrip"),
    ".webm": Kind("webm", "libvpx-vp9", "libopus", "webvtt"),
    ".ts": Kind("mpegts", "libx264", "aac"),
    ".avi": Kind("avi", "libx264", "pcm_s16le"),
    ".gif": Kind("gif", "gif", None),
    ".png": Kind("image", "PNG", None),
    ".jpg": Kind("image", "JPEG", None),
    ".jpeg": Kind("image", "JPEG", None),
    ".m4a": Kind("mp4", None, "aac", "mov_text"),
    ".m4b": Kind("ipod", None, "aac", "mov_text"),
    ".mka": Kind("matroska", None, "aac", "subrip"),
    ".mp3": Kind("mp3", None, "libmp3lame"),
    ".ogg": Kind("ogg", None, "libopus"),
    ".opus": Kind("opus", None, "libopus"),
    ".flac": Kind("flac", None, "flac"),
    ".wav": Kind("wav", None, "pcm_s16le"),
}


def kind_for(media: FileMedia, path: Path) -> Kind:
    """The container that a path's extension chooses, if it can hold the source."""
    kind = _KINDS.get(path.suffix.lower())
    if kind is None:
        raise unknown("output extension", path.suffix, _KINDS)
    fits = {
        "its picture": kind.picture or not media.has_picture,
        "its sound": kind.sound or not media.sound_tracks,
        "its subtitles": kind.subtitles or not media.streams.subtitles,
        "more than one frame": not kind.still or media.still,
    }
    for what, fitting in fits.items():
        if not fitting:
            raise ExplicitScanError(f"A {path.suffix} file can't hold {what}. Use .mkv or .mp4.")
    return kind


def muxer_options(kind: Kind, tags: dict[str, str]) -> dict[str, str]:
    if not kind.quicktime:
        return {}
    # Cameras' tags, such as `com.apple.quicktime.make`, need a layout that music players don't read.
    return {"movflags": "+faststart" + "+use_metadata_tags" * any(key.startswith("com.") for key in tags)}


def mark_as_tags(kind: Kind, mark: str) -> dict[str, str]:
    """The tag that carries our mark. Containers that have no such tag get it from `append_mark`."""
    if kind.quicktime or kind.format == "gif":
        return {}
    return {"service_provider" if kind.format == "mpegts" else "encoded_by": mark}


def append_mark(kind: Kind, path: Path, mark: str) -> None:
    """End the file with our mark, in a block that players pass over."""
    with path.open("r+b") as file:
        if kind.quicktime:
            file.seek(0, os.SEEK_END)
            file.write((8 + len(mark)).to_bytes(4) + b"free" + mark.encode())
        elif kind.format == "gif":
            # A comment extension goes before the closing semicolon.
            file.seek(-1, os.SEEK_END)
            file.write(b"!\xfe" + bytes([len(mark)]) + mark.encode() + b"\0;")
