"""What a batch needs of a pipeline."""

from typing import Any, Protocol

from explicitscan.files import StrPath
from explicitscan.media import Media, MediaSource
from explicitscan.policy import Policy
from explicitscan.report import Report
from explicitscan.threads import Workers


class Scanner(Protocol):
    """A `Pipeline`. It calls this layer, so this layer can't import it."""

    device: Any
    rating: str
    workers: Workers
    isolate: bool

    @classmethod
    def from_pretrained(cls, name: StrPath | None = ..., **options: Any) -> "Scanner": ...

    def replace(self, **options: Any) -> "Scanner": ...

    def save_pretrained(self, folder: StrPath) -> None: ...

    def custom_parts(self) -> dict[str, Any]: ...

    def fingerprint(self, *, summarize: bool = ..., stop_at_first: bool | Policy = ...) -> str: ...

    def scan(
        self, source: MediaSource | Media, *, summarize: bool = ..., stop_at_first: bool | Policy = ...
    ) -> Report: ...
