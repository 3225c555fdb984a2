"""Writing a changed copy of a file."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer, OutputContainer

from explicitscan.errors import ExplicitScanError
from explicitscan.files import atomic_path
from explicitscan.media.file import FileMedia
from explicitscan.rewriting.containers import Kind, append_mark, kind_for, mark_as_tags, muxer_options
from explicitscan.rewriting.copying import CopyWriter, can_copy
from explicitscan.rewriting.edits import Edits, Ranges
from explicitscan.rewriting.hiding import hides_content
from explicitscan.rewriting.ownership import earlier_mark, mark_for
from explicitscan.rewriting.picture import PictureWriter
from explicitscan.rewriting.sidecars import check_sidecars, edit_sidecars
from explicitscan.rewriting.sound import SoundWriter
from explicitscan.rewriting.splicing.picture import PictureSplicer
from explicitscan.rewriting.splicing.refusal import Unspliceable
from explicitscan.rewriting.splicing.sound import SoundSplicer
from explicitscan.rewriting.stills import write_still
from explicitscan.rewriting.subtitles import SubtitleWriter
from explicitscan.rewriting.tags import copy_chapters, file_tags
from explicitscan.rewriting.tracks import TrackWriter


def rewrite(media: FileMedia, path: Path, edits: Edits, advance: Callable[[float], object]) -> None:
    """Write the examined tracks and sidecar subtitles with `edits` applied. Nothing appears until all is written."""
    kind = kind_for(media, path)
    sidecars = edit_sidecars(media, path, edits)
    check_sidecars(media, path, sidecars, earlier_mark(path))
    mark = mark_for(sidecars.values())
    with ExitStack() as outputs:
        # Entered first, so that it is the last to appear.
        draft = outputs.enter_context(atomic_path(path))
        for target, content in sidecars.items():
            outputs.enter_context(atomic_path(target)).write_bytes(content)
        try:
            if kind.still and kind.picture:
                write_still(media, draft, kind.picture, edits, mark)
            else:
                _write_tracks(media, draft, kind, edits, mark, advance)
        except (av.FFmpegError, ValueError) as error:
            raise ExplicitScanError(f"Can't write {path}: {getattr(error, 'strerror', None) or error}.") from error


def _write_tracks(
    media: FileMedia, path: Path, kind: Kind, edits: Edits, mark: str, advance: Callable[[float], object]
) -> None:
    """Splice each track that allows it. One that turns out not to is encoded whole, in a fresh attempt."""
    whole: set[int] = set()
    while (refused := _attempt(media, path, kind, edits, mark, advance, whole)) is not None:
        whole.add(refused)
    append_mark(kind, path, mark)


def _attempt(
    media: FileMedia,
    path: Path,
    kind: Kind,
    edits: Edits,
    mark: str,
    advance: Callable[[float], object],
    whole: set[int],
) -> int | None:
    """Write the file, or return the index of a track that can't be spliced after all."""
    with media.open() as source:
        tags = file_tags(source, edits)
        with av.open(f"file:{path}", "w", kind.format, container_options=muxer_options(kind, tags)) as output:
            output.metadata.update(tags | mark_as_tags(kind, mark))
            writers = _writers(media, source, output, kind, edits, whole)
            copy_chapters(source, output, edits)
            try:
                for packet, time in media.packets(source, writers):
                    writers[index := packet.stream_index].write(packet, time)
                    advance(time or 0.0)
                for index in writers:
                    writers[index].write(None, None)
            except Unspliceable:
                return index
    return None


def _writers(
    media: FileMedia, source: InputContainer, output: OutputContainer, kind: Kind, edits: Edits, whole: set[int]
) -> dict[int, TrackWriter]:
    def copier(stream: Any, changes: Ranges, splicer: Callable[[], TrackWriter]) -> TrackWriter | None:
        """A writer that copies all of a track, or all that is untouched, if that is safe."""
        if not can_copy(stream, output, edits):
            return None
        if not changes and not edits.cut:
            return None if hides_content(media, stream.index) else CopyWriter(output, stream, edits)
        with suppress(Unspliceable):
            return splicer() if kind.spliceable and stream.index not in whole else None
        return None

    writers: dict[int, TrackWriter] = {}
    streams: Any = source.streams
    if kind.picture and (index := media.streams.picture) is not None:
        stream = streams[index]
        writer = copier(stream, edits.blur, partial(PictureSplicer, output, stream, media, edits))
        writers[index] = writer or PictureWriter(output, stream, kind.picture, media, edits)
    for index in (index for index in media.streams.sound if index not in edits.left_out):
        stream = streams[index]
        if writer := copier(stream, edits.mute, partial(SoundSplicer, output, stream, media, edits)):
            writers[index] = writer
        elif kind.sound:
            writers[index] = SoundWriter(output, stream, kind.sound, media, edits)
    for index in (index for index in media.streams.subtitles if index not in edits.left_out):
        codec = streams[index].cctx.codec
        # Closed captions are dropped wherever they are kept.
        if kind.subtitles and codec.text_sub and codec.canonical_name != "eia_608":
            writers[index] = SubtitleWriter(output, streams[index], kind.subtitles, edits)
    return writers
