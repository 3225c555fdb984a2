"""Whatever the caller passes becomes a `Media`."""

import io
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import IO

from explicitscan.errors import MediaError
from explicitscan.files import StrPath
from explicitscan.media.base import Media
from explicitscan.media.clip import Clip, ClipMedia
from explicitscan.media.file import FileMedia
from explicitscan.media.live.inflow import Inflow
from explicitscan.media.shared_file import SharedFile
from explicitscan.progress import printable
from explicitscan.threads import Crew, wait

MediaSource = StrPath | bytes | bytearray | memoryview | IO[bytes] | Clip
_LONGEST_NAME = 255
_KINDS = {"SpooledTemporaryFile": "the upload", "BufferedReader": "the stream", "BufferedRWPair": "the stream"}


@contextmanager
def open_media(source: MediaSource | Media) -> Iterator[Media]:
    """Open a path, bytes, a binary file or a `Clip`. A `Media` that is already open passes through.

    Raises:
        MediaError: If it is missing, empty, not media, or past a limit.
    """
    if isinstance(source, Media):
        yield source
    elif isinstance(source, Clip):
        yield ClipMedia(source, name_of(source))
    else:
        with open_file(source) as media:
            yield media


@contextmanager
def open_file(source: MediaSource, name: str | None = None) -> Iterator[FileMedia]:
    """Open encoded media, to be read in any order. A caller's binary file is left as it was found."""
    name = name or name_of(source)
    with open_bytes(source, name, lambda _: False) as file:
        assert isinstance(file, SharedFile)
        with closing(FileMedia(file, name, file.path)) as media:
            yield media


@contextmanager
def open_bytes(source: MediaSource, name: str, can_flow: Callable[[Inflow], bool]) -> Iterator[SharedFile | Inflow]:
    """A source's bytes, from its start. Those of a pipe are first kept on disk, unless `can_flow` says otherwise."""
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    found: SharedFile | Inflow
    with ExitStack() as stack:
        try:
            file = stack.enter_context(_open_path(path, str(source))) if path else _as_binary_file(source)
            if getattr(file, "seekable", lambda: False)():
                stack.callback(_put_back, file, file.tell())
                found = SharedFile(file, path)
            elif not can_flow(found := Inflow(file)):
                on_disk = stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(found, on_disk)
                if found.failure:
                    raise OSError(found.failure)
                on_disk.flush()
                found = SharedFile(on_disk)
        except (OSError, ValueError) as error:
            raise MediaError(f"{name}: {getattr(error, 'strerror', None) or error}.") from error
        yield found


def name_of(source: object) -> str:
    """What errors call a source. An upload's name is a stranger's text, so it can't break a line of a log."""
    if isinstance(source, str | os.PathLike):
        return str(source)
    names = (getattr(source, attribute, None) for attribute in ("filename", "name"))
    name = next((name for name in names if name and isinstance(name, str)), None)
    return printable(name[:_LONGEST_NAME]) if name else _KINDS.get(type(source).__name__, f"<{type(source).__name__}>")


def _put_back(file: IO[bytes], position: int) -> None:
    # Its owner may have closed it on giving up.
    with suppress(ValueError):
        file.seek(position)


def _open_path(path: Path, name: str) -> IO[bytes]:
    if name.startswith(("http://", "https://", "rtsp://", "rtmp://")):
        raise MediaError(f"{name}: URLs are never opened. Download the file, and pass its path or bytes.")
    mode = path.stat().st_mode
    if stat.S_ISCHR(mode):
        raise MediaError(f"{name}: it is a device, not a file.")
    # Opening a named pipe waits for its writer.
    return wait(Crew().submit(open, path, "rb", computes=False)) if stat.S_ISFIFO(mode) else path.open("rb")


def _as_binary_file(source: object) -> IO[bytes]:
    if isinstance(source, bytes | bytearray | memoryview):
        return io.BytesIO(source)
    if isinstance(source, io.TextIOBase):
        raise MediaError(f"{getattr(source, 'name', 'The file')} is open as text. Open it with mode 'rb'.")
    # A web framework's upload may hold its file, and read it only as a coroutine.
    if hasattr(source, "filename") and hasattr(file := getattr(source, "file", None), "read"):
        return _as_binary_file(file)
    if not hasattr(source, "read"):
        raise MediaError(
            f"Can't scan a {type(source).__name__}. Pass a path, bytes or a binary file, or wrap frames in a Clip."
        )
    return source  # type: ignore[return-value]
