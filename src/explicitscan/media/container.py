"""Opening a container safely, within limits, and choosing its streams."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from explicitscan.errors import MediaError
from explicitscan.media.shared_file import Cursor, SharedFile

MAX_PIXELS = 8192 * 8192
MAX_STREAMS = 256

# These name other files, addresses or devices, or turn any text into pictures.
_REFUSED_FORMATS = {
    *("concat", "dash", "hls", "image2", "imf", "vobsub", "webm_dash_manifest", "rtp", "rtsp", "sap", "sdp"),
    *("adf", "bin", "idf", "tty", "xbin", "sbg", "lavfi", "avisynth", "vapoursynth"),
}
_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails


@cache
def _allowed_formats() -> str:
    formats = (av.ContainerFormat(name) for name in av.formats_available - _REFUSED_FORMATS)
    return ",".join(sorted(format.name for format in formats if format.is_input and not format.no_file))


def open_container(file: SharedFile, name: str, start: int = 0) -> InputContainer:
    """Open the bytes from `start` on for reading. The container can reach nothing but `file`."""
    if not file.size:
        raise MediaError(f"{name}: the file is empty.")
    with _explained(file, name):
        if file.read_at(start, 3) != b"\xff\xd8\xff":
            return _open(Cursor(file, start))
        # FFmpeg takes a small photo for whatever is appended to it, or for nothing at all.
        with suppress(av.FFmpegError):
            container = _open(Cursor(file, start))
            if "jpeg" in container.format.name:
                return container
            container.close()
        return _open(Cursor(file, start), "jpeg_pipe")


def open_stream(reader: object, file: SharedFile, name: str, options: Mapping[str, str]) -> InputContainer:
    """Open something that has only `read`. `file` holds what has been read of it."""
    with _explained(file, name):
        return _open(reader, options=options)


@contextmanager
def _explained(file: SharedFile, name: str) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise MediaError(f"{name}: {_why_unreadable(file, error)}.") from error
    except OSError as error:
        raise MediaError(f"{name}: reading failed: {error}.") from error


def _open(reader: Any, format: str | None = None, options: Mapping[str, str] | None = None) -> InputContainer:
    return av.open(
        reader,
        "r",
        format,
        buffer_size=1 << 17,
        options={"max_pixels": str(MAX_PIXELS)},
        container_options={
            "protocol_whitelist": "none",
            "format_whitelist": _allowed_formats(),
            # One over, so that the limit can be named when it is passed.
            "max_streams": str(MAX_STREAMS + 1),
            **(options or {}),
        },
    )


def _why_unreadable(file: SharedFile, error: av.FFmpegError) -> str:
    start = file.read_at(0, 16)
    if start.startswith((b"#EXTM3U", b"ffconcat")):
        return "it is a playlist, and the files that a playlist names are never opened"
    if isinstance(error, MemoryError):
        return f"it has more than {MAX_STREAMS} streams, or a damaged header"
    if start[4:8] == b"ftyp":
        return "its index is missing or damaged, as happens when a recording or download is cut short"
    return f"not a media file that can be read ({error.strerror})"


@dataclass
class Streams:
    """The indexes of a container's streams, by what is done with them."""

    picture: int | None = None
    sound: list[int] = field(default_factory=list)
    subtitles: list[int] = field(default_factory=list)
    cover_art: list[int] = field(default_factory=list)
    extra_pictures: list[int] = field(default_factory=list)
    undecodable: list[Stream] = field(default_factory=list)
    #: The picture and the sound that a player would choose, whether or not we can decode them.
    main: list[int] = field(default_factory=list)


def choose_streams(container: InputContainer, name: str) -> Streams:
    """Sort the streams, and refuse a file that is past a limit or has nothing to examine."""
    if len(container.streams) > MAX_STREAMS:
        raise MediaError(f"{name}: it has more than {MAX_STREAMS} streams.")
    chosen = Streams()
    pictures = []
    for stream in container.streams:
        if stream.type not in ("video", "audio", "subtitle"):
            continue
        if stream.disposition & _NOT_FOOTAGE:
            chosen.cover_art.append(stream.index)
        elif stream.cctx is None:
            chosen.undecodable.append(stream)
        elif isinstance(stream, av.VideoStream):
            width, height = stream.cctx.width, stream.cctx.height
            if width * height > MAX_PIXELS:
                raise MediaError(f"{name}: its frames are {width}x{height}, and the limit is {MAX_PIXELS:,} pixels.")
            pictures.append((stream.frames != 1, width * height, -stream.index))
        else:
            (chosen.sound if stream.type == "audio" else chosen.subtitles).append(stream.index)
    if pictures:
        chosen.picture, *chosen.extra_pictures = (-index for *_, index in sorted(pictures, reverse=True))
    if chosen.picture is None and not chosen.sound:
        cause = "there is no decoder for its picture or sound" if chosen.undecodable else "it has no picture or sound"
        raise MediaError(f"{name}: {cause}.")
    for kind in ("video", "audio"):
        if tracks := [s for s in container.streams if s.type == kind and s.index not in chosen.cover_art]:
            chosen.main.append(max(tracks, key=lambda s: (s.frames != 1, Disposition.default in s.disposition)).index)
    return chosen
