"""Writing files so that a reader never meets half of one."""

import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from explicitscan.errors import ExplicitScanError

StrPath = str | os.PathLike[str]


@contextmanager
def atomic_path(path: StrPath, place: Callable[[Path, Path], object] = Path.replace) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` only if the block finishes. `place` is how it is put there."""
    target = Path(path)
    draft = target.parent / f".{secrets.token_hex(8)}.part"
    try:
        if target.exists() and not target.is_file():
            raise ExplicitScanError(f"Can't write {target}: it is a folder or a device, not a file.")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            # A file that is replaced stays as private, or as shared, as it was. Some file systems have no modes.
            with suppress(OSError):
                shutil.copymode(target, draft)
            place(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ExplicitScanError(f"Can't write {target}: {error.strerror or error}.") from error


def is_draft(name: str) -> bool:
    """Whether a file is one that `atomic_path` left behind when its process was killed."""
    return re.fullmatch(r"\.[0-9a-f]{16}\.part", name) is not None


def write_text(path: StrPath, text: str) -> None:
    """Write UTF-8 atomically. Bytes of a file name that aren't UTF-8 become question marks."""
    with atomic_path(path) as draft:
        draft.write_bytes(text.encode("utf-8", "replace"))


def create_text(path: StrPath, text: str) -> bool:
    """Like `write_text`, but if the file exists, leave it and return False. Of several that race, one succeeds."""
    created = False

    def place(draft: Path, target: Path) -> None:
        nonlocal created
        with suppress(FileExistsError):
            try:
                os.link(draft, target)
            except OSError:
                # Some file systems have no links. If the name was taken, this fails too.
                target.touch(exist_ok=False)
                draft.replace(target)
            created = True

    with atomic_path(path, place) as draft:
        draft.write_bytes(text.encode("utf-8", "replace"))
    return created


def same_file(a: StrPath, b: StrPath) -> bool:
    """Whether two paths lead to one file, through links too."""
    return os.path.exists(a) and os.path.exists(b) and os.path.samefile(a, b)


def sha256_of(path: StrPath) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def decode_text(data: bytes) -> str:
    """Text in whatever encoding it was saved in."""
    import chardet

    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True, max_bytes=1 << 24)
    if found["encoding"] is None:
        raise ValueError("it is not text")
    return data.decode(found["encoding"], "replace")
