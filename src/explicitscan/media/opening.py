"""Whatever the caller passes becomes a `Media`."""

import io
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO

from explicitscan.errors import MediaError
from explicitscan.files import StrPath
from explicitscan.media.base import Media
from explicitscan.media.clip import Clip, ClipMedia
from explicitscan.media.file import FileMedia
from explicitscan.media.shared_file import SharedFile

MediaSource = StrPath | bytes | bytearray | memoryview | IO[bytes] | Clip


@contextmanager
def open_media(source: MediaSource | Media) -> Iterator[Media]:
    """Open a path, bytes, a binary file or a `Clip`. A `Media` that is already open passes through.

    Raises:
        MediaError: If it is missing, empty, not media, or past a limit.
    """
    if isinstance(source, Media):
        yield source
    elif isinstance(source, Clip):
        yield ClipMedia(source)
    else:
        with open_file(source) as media:
            yield media


@contextmanager
def open_file(source: MediaSource, name: str | None = None) -> Iterator[FileMedia]:
    """Open encoded media. A caller's binary file is read from its start, and left as it was found."""
    name = name or name_of(source)
    with open_bytes(source, name) as file, closing(FileMedia(file, name, file.path)) as media:
        yield media


@contextmanager
def open_bytes(source: MediaSource, name: str, copy: Path | None = None) -> Iterator[SharedFile]:
    """A source's bytes, ready to be read in any order. With `copy`, they are written there too, for another process."""
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    with ExitStack() as stack:

        def spool(file: IO[bytes]) -> IO[bytes]:
            on_disk = stack.enter_context(copy.open("w+b") if copy else tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(file, on_disk)
            on_disk.flush()
            return on_disk

        try:
            file = stack.enter_context(_open_path(path, name)) if path else _as_binary_file(source)
            if getattr(file, "seekable", lambda: False)():
                stack.callback(file.seek, file.tell())
                shared = SharedFile(file, path)
                if copy:
                    file.seek(0)
                    spool(file)
            else:
                # Streams are read separately and summaries reread them, so a pipe is kept on disk.
                shared = SharedFile(spool(file))
        except (OSError, ValueError) as error:
            raise MediaError(f"{name}: {getattr(error, 'strerror', None) or error}.") from error
        yield shared


def name_of(source: object) -> str:
    """What errors call a source."""
    return str(source) if isinstance(source, str | os.PathLike) else f"<{type(source).__name__}>"


def _open_path(path: Path, name: str) -> IO[bytes]:
    if name.startswith(("http://", "https://", "rtsp://", "rtmp://")):
        raise MediaError(f"{name}: URLs are never opened. Download the file, and pass its path or bytes.")
    if stat.S_ISCHR(path.stat().st_mode):
        raise MediaError(f"{name}: it is a device, not a file.")
    return path.open("rb")


def _as_binary_file(source: object) -> IO[bytes]:
    if isinstance(source, bytes | bytearray | memoryview):
        return io.BytesIO(source)
    if isinstance(source, io.TextIOBase):
        raise MediaError(f"{getattr(source, 'name', 'The file')} is open as text. Open it with mode 'rb'.")
    if not hasattr(source, "read"):
        raise MediaError(
            f"Can't scan a {type(source).__name__}. Pass a path, bytes or a binary file, or wrap frames in a Clip."
        )
    return source  # type: ignore[return-value]
