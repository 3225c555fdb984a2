"""Writing a changed copy of a file."""

from collections.abc import Callable
from contextlib import ExitStack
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
from explicitscan.rewriting.ownership import earlier_mark, mark_for
from explicitscan.rewriting.picture import PictureWriter
from explicitscan.rewriting.sidecars import check_sidecars, edit_sidecars
from explicitscan.rewriting.sound import SoundWriter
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
    with media.open() as source:
        tags = file_tags(source, edits)
        with av.open(f"file:{path}", "w", kind.format, container_options=muxer_options(kind, tags)) as output:
            output.metadata.update(tags | mark_as_tags(kind, mark))
            writers = _writers(media, source, output, kind, edits)
            copy_chapters(source, output, edits)
            for packet, time in media.packets(source, writers):
                writers[packet.stream_index].write(packet, time)
                advance(time or 0.0)
            for writer in writers.values():
                writer.write(None, None)
    append_mark(kind, path, mark)


def _writers(
    media: FileMedia, source: InputContainer, output: OutputContainer, kind: Kind, edits: Edits
) -> dict[int, TrackWriter]:
    def untouched(stream: Any, changes: Ranges) -> bool:
        return not changes and not edits.cut and can_copy(media, stream, output, edits)

    writers: dict[int, TrackWriter] = {}
    streams: Any = source.streams
    if kind.picture and (index := media.streams.picture) is not None:
        if untouched(streams[index], edits.blur):
            writers[index] = CopyWriter(output, streams[index], edits)
        else:
            writers[index] = PictureWriter(output, streams[index], kind.picture, media, edits)
    for index in (index for index in media.streams.sound if index not in edits.left_out):
        if untouched(streams[index], edits.mute):
            writers[index] = CopyWriter(output, streams[index], edits)
        elif kind.sound:
            writers[index] = SoundWriter(output, streams[index], kind.sound, media, edits)
    for index in (index for index in media.streams.subtitles if index not in edits.left_out):
        codec = streams[index].cctx.codec
        # Closed captions are dropped wherever they are kept.
        if kind.subtitles and codec.text_sub and codec.canonical_name != "eia_608":
            writers[index] = SubtitleWriter(output, streams[index], kind.subtitles, edits)
    return writers
