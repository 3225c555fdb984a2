"""One report that is being reviewed, and its film."""

import hashlib
import os
import threading
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from explicitscan.errors import ExplicitScanError, MediaError
from explicitscan.export import page
from explicitscan.export.thumbnails import moments, to_jpeg
from explicitscan.files import atomic_path, sha256_of, write_text
from explicitscan.library import load_with_film
from explicitscan.media.opening import open_file
from explicitscan.previews import browser_types, frame_near, write_preview
from explicitscan.report import Report
from explicitscan.reviewing.changes import Changes

_LONGEST_PREVIEW = 30.0
_PREVIEWS_KEPT = 100


class ReviewedFilm:
    """Reads the report afresh for each request, since a batch or another tab may have changed it.

    Args:
        rating: The system to show, if not the report's own.
        scratch: A folder for previews.
    """

    def __init__(self, path: Path, rating: str | None, scratch: Path) -> None:
        self._path, self._rating, self._scratch = path, rating, scratch
        self._saving, self._encoding = threading.Lock(), threading.Lock()
        self._digests: dict[tuple[int, int], str] = {}

    @cached_property
    def file(self) -> Path:
        """The film. A report may name any path, so only one that opens as media is ever given out."""
        path = load_with_film(self._path).source.path
        if not path or not os.path.isfile(path):
            raise MediaError(f"The film, {path or 'which was not a file'}, is not there.")
        with open_file(path):
            return Path(path)

    def page(self, in_library: bool) -> str:
        report = Report.load(self._path)
        report = report.rated(self._rating) if self._rating else report
        # The film may have moved, and been scanned there, since the page was last opened.
        vars(self).pop("file", None)
        try:
            with open_file(self.file) as media:
                types = browser_types(media)
        except MediaError as error:
            film = page.Film(problem=str(error))
        else:
            thumbnails = [[f"thumbnail?at={time:.3f}" for time in moments(report, s)] for s in report.detected]
            film = page.Film("film", types=types, thumbnails=thumbnails)
        return page.to_page(report, film, served=True, library=in_library)

    def check(self) -> dict[str, str]:
        """Whether the film is still the one that was scanned."""
        status = self.file.stat()
        version = status.st_size, status.st_mtime_ns
        if version not in self._digests:
            self._digests[version] = sha256_of(self.file)
        return {"problem": "" if self._digests[version] == Report.load(self._path).source.sha256 else page.CHANGED}

    def verdicts(self, sent: Changes | None = None) -> dict[str, Any]:
        """Save any changes, and say what the report then holds."""
        with self._saving:
            report = Report.load(self._path)
            if sent:
                if sent.sha256 != report.source.sha256:
                    raise ExplicitScanError(f"{self._path} is now the report of different content. Reload the page.")
                for change in sent.changes:
                    report = change.applied_to(report)
                write_text(self._path.resolve(), report.to_json())
        return {
            "scan": page.scan_digest(report),
            "verdicts": list(map(asdict, report.verdicts)),
            "records": {name: asdict(record) for name, record in report.records.items()},
            "watched": report.watched,
        }

    def thumbnail(self, time: float) -> bytes:
        with open_file(self.file) as media:
            if frame := frame_near(media, time):
                return to_jpeg(frame)
        raise MediaError(f"{self.file} has no picture at {time:g} s.")

    def preview(self, start: float, end: float) -> Path:
        if not 0 <= start < end <= start + _LONGEST_PREVIEW:
            raise ExplicitScanError(f"A preview is up to {_LONGEST_PREVIEW:g} s long.")
        key = repr((self.file, self.file.stat().st_mtime_ns, start, end))
        path = self._scratch / f"{hashlib.sha256(key.encode()).hexdigest()}.webm"
        with self._encoding:
            if not path.exists():
                with suppress(FileNotFoundError):
                    for old in sorted(self._scratch.glob("*.webm"), key=os.path.getmtime)[:-_PREVIEWS_KEPT]:
                        old.unlink()
                with open_file(self.file) as media, atomic_path(path) as draft:
                    write_preview(media, start, end, draft)
        return path
