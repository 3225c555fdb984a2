"""Opening a source for a scan: a pipe is read as it arrives, and codecs run in a process of their own."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from explicitscan.media.base import Media
from explicitscan.media.clip import Clip, ClipMedia
from explicitscan.media.file import FileMedia
from explicitscan.media.isolated.process import HANG_SECONDS
from explicitscan.media.isolated.remote import open_isolated
from explicitscan.media.live.feed import Feed
from explicitscan.media.live.inflow import Inflow
from explicitscan.media.live.pipe import PipeMedia
from explicitscan.media.live.sniffing import is_streamable
from explicitscan.media.opening import MediaSource, name_of, open_bytes

ScanSource = MediaSource | Feed


@contextmanager
def open_scanned(
    source: ScanSource | Media,
    name: str | None = None,
    *,
    isolate: bool = True,
    live: bool | None = False,
    hang_seconds: float = HANG_SECONDS,
) -> Iterator[Media]:
    """`open_media`, for a reader that takes every stream once and in step.

    Args:
        live: Whether a source that is arriving may be dropped from. None decides by its pace.
        hang_seconds: How long an isolated decoder may be silent.
    """
    name = name or name_of(source)
    with ExitStack() as stack:
        if isinstance(source, Media):
            yield source
        elif isinstance(source, Clip):
            yield ClipMedia(source, name)
        elif isinstance(source, Feed):
            yield stack.enter_context(source.open(name, live))
        else:
            data = stack.enter_context(open_bytes(source, name, lambda inflow: is_streamable(inflow.peek)))
            if isolate:
                yield stack.enter_context(open_isolated(data, name, live, hang_seconds))
            elif isinstance(data, Inflow):
                yield stack.enter_context(closing(PipeMedia(data, name, live)))
            else:
                yield stack.enter_context(closing(FileMedia(data, name, data.path)))
