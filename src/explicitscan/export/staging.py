"""Keeping a copy out of sight until it has been checked."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from explicitscan.errors import ExplicitScanError
from explicitscan.media.file import FileMedia
from explicitscan.rewriting.ownership import earlier_mark
from explicitscan.rewriting.sidecars import check_sidecars

#: How the folders are named that hold an unchecked copy, which a batch must not take for a film.
STAGING_PREFIX = ".explicitscan-"


@contextmanager
def staged(media: FileMedia, path: Path) -> Iterator[Path]:
    """Yield a hidden path for a copy. It and its subtitles move to `path` only if the block finishes."""
    # A file that isn't ours is refused before the work, as well as after it.
    earlier_mark(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=path.parent) as folder:
            yield (draft := Path(folder, path.name))
            sidecars = [file for file in Path(folder).iterdir() if file != draft]
            written = {path.with_name(file.name): file.read_bytes() for file in sidecars}
            check_sidecars(media, path, written, earlier_mark(path))
            for file in (*sidecars, draft):
                file.replace(path.with_name(file.name))
    except OSError as error:
        raise ExplicitScanError(f"Can't write {path}: {error.strerror or error}.") from error
