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
from explicitscan.media.container import SharedFile
from explicitscan.media.file import FileMedia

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
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    name = name or name_of(source)
    with ExitStack() as stack:
        try:
            file = stack.enter_context(_open_path(path, name)) if path else as_binary_file(source)
            if getattr(file, "seekable", lambda: False)():
                stack.callback(file.seek, file.tell())
            else:
                # Streams are read separately and summaries reread them, so a pipe is kept on disk.
                spool = stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(file, spool)
                file, path = spool, None
        except (OSError, ValueError) as error:
            raise MediaError(f"{name}: {getattr(error, 'strerror', None) or error}.") from error
        yield stack.enter_context(closing(FileMedia(SharedFile(file), name, path)))


def name_of(source: object) -> str:
    """What errors call a source."""
    return str(source) if isinstance(source, str | os.PathLike) else f"<{type(source).__name__}>"


def _open_path(path: Path, name: str) -> IO[bytes]:
    if name.startswith(("http://", "https://", "rtsp://", "rtmp://")):
        raise MediaError(f"{name}: URLs are never opened. Download the file, and pass its path or bytes.")
    if stat.S_ISCHR(path.stat().st_mode):
        raise MediaError(f"{name}: it is a device, not a file.")
    return path.open("rb")


def as_binary_file(source: object) -> IO[bytes]:
    if isinstance(source, bytes | bytearray | memoryview):
        return io.BytesIO(source)
    if isinstance(source, io.TextIOBase):
        raise MediaError(f"{getattr(source, 'name', 'The file')} is open as text. Open it with mode 'rb'.")
    if not hasattr(source, "read"):
        raise MediaError(
            f"Can't scan a {type(source).__name__}. Pass a path, bytes or a binary file, or wrap frames in a Clip."
        )
    return source  # type: ignore[return-value]
