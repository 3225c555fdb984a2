"""Writing a changed copy of a file."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.container import InputContainer, OutputContainer

from explicitscan.errors import ExplicitScanError, MediaError, unknown
from explicitscan.files import atomic_path, same_file
from explicitscan.media.file import FileMedia
from explicitscan.media.sidecars import find_sidecars
from explicitscan.media.subtitles import load_sidecar
from explicitscan.media.video_decoding import VideoDecoder
from explicitscan.rewriting.edits import Edits
from explicitscan.rewriting.tracks import PictureWriter, SoundWriter, SubtitleWriter, TrackWriter


class _Kind(NamedTuple):
    """A container, and the codec that each kind of track is encoded in."""

    format: str
    picture: str | None
    sound: str | None
    subtitles: str | None = None


_KINDS = {
    ".mp4": _Kind("mp4", "libx264", "aac", "mov_text"),
    ".m4v": _Kind("mp4", "libx264", "aac", "mov_text"),
    ".mov": _Kind("mov", "libx264", "aac", "mov_text"),
    ".mkv": _Kind("matroska", "libx264", "aac", "subrip"),
    ".webm": _Kind("webm", "libvpx-vp9", "libopus", "webvtt"),
    ".ts": _Kind("mpegts", "libx264", "aac"),
    ".avi": _Kind("avi", "libx264", "pcm_s16le"),
    ".gif": _Kind("gif", "gif", None),
    ".png": _Kind("image2pipe", "png", None),
    ".jpg": _Kind("image2pipe", "mjpeg", None),
    ".m4a": _Kind("mp4", None, "aac", "mov_text"),
    ".mp3": _Kind("mp3", None, "libmp3lame"),
    ".ogg": _Kind("ogg", None, "libopus"),
    ".opus": _Kind("opus", None, "libopus"),
    ".flac": _Kind("flac", None, "flac"),
    ".wav": _Kind("wav", None, "pcm_s16le"),
}


def rewrite(media: FileMedia, path: Path, edits: Edits, advance: Callable[[float], object]) -> None:
    """Write the examined tracks and sidecar subtitles with `edits` applied. Nothing appears until all is written."""
    kind = _kind_for(media, path)
    with ExitStack() as outputs:
        # Entered first, so that it is the last to appear.
        draft = outputs.enter_context(atomic_path(path))
        for target, text in _sidecars(media, path, edits).items():
            outputs.enter_context(atomic_path(target)).write_text(text, "utf-8")
        options = {"movflags": "+faststart"} if kind.format in ("mp4", "mov") else {}
        try:
            with (
                media.open() as source,
                av.open(f"file:{draft}", "w", kind.format, container_options=options) as output,
            ):
                writers = _writers(media, source, output, kind, edits)
                _copy_chapters(source, output, edits)
                for packet, time in media.packets(source, writers):
                    writers[packet.stream_index].write(packet, time)
                    advance(time or 0.0)
                for writer in writers.values():
                    writer.write(None, None)
        except (av.FFmpegError, ValueError) as error:
            raise ExplicitScanError(f"Can't write {path}: {getattr(error, 'strerror', None) or error}.") from error


def _kind_for(media: FileMedia, path: Path) -> _Kind:
    kind = _KINDS.get(path.suffix.lower())
    if kind is None:
        raise unknown("output extension", path.suffix, _KINDS)
    fits = {
        "its picture": kind.picture or not media.has_picture,
        "its sound": kind.sound or not media.sound_tracks,
        "its subtitles": kind.subtitles or not media.streams.subtitles,
        "more than one frame": kind.format != "image2pipe" or media.still,
    }
    for what, fitting in fits.items():
        if not fitting:
            raise ExplicitScanError(f"A {path.suffix} file can't hold {what}. Use .mkv or .mp4.")
    return kind


def _writers(
    media: FileMedia, source: InputContainer, output: OutputContainer, kind: _Kind, edits: Edits
) -> dict[int, TrackWriter]:
    def can_copy(stream: Any) -> bool:
        # These don't say when each frame is shown, which other containers need.
        untimed = source.format.name == "avi" or source.format.flags & av.format.Flags.no_timestamps.value
        supported = (
            stream.cctx.codec.canonical_name in output.supported_codecs or stream.name in output.supported_codecs
        )
        return supported and not edits.cut and (not untimed or source.format.name == kind.format)

    writers: dict[int, TrackWriter] = {}
    streams: Any = source.streams
    if kind.picture and (index := media.streams.picture) is not None:
        if can_copy(streams[index]) and not edits.blur:
            writers[index] = TrackWriter(output, streams[index])
        else:
            writers[index] = PictureWriter(output, streams[index], kind.picture, media, edits, _first_frame(media))
    for index in media.streams.sound:
        if can_copy(streams[index]) and not edits.mute:
            writers[index] = TrackWriter(output, streams[index])
        elif kind.sound:
            writers[index] = SoundWriter(output, streams[index], kind.sound, media, edits)
    for index in media.streams.subtitles:
        if kind.subtitles and streams[index].cctx.codec.text_sub:
            writers[index] = SubtitleWriter(output, streams[index], kind.subtitles, edits)
    return writers


def _first_frame(media: FileMedia) -> av.VideoFrame:
    with media.open() as container:
        stream = media.picture_stream(container)
        for frame, _ in VideoDecoder(media, stream).decode_all(media.packets(container, [stream.index])):
            return frame
    raise MediaError(f"{media.name}: its picture can't be decoded.")


def _copy_chapters(source: InputContainer, output: OutputContainer, edits: Edits) -> None:
    chapters = []
    for chapter in source.chapters():
        unit = float(chapter["time_base"])
        start, end = (round(edits.cut.close_up(stamp * unit) * 1000) for stamp in (chapter["start"], chapter["end"]))
        if end > start:
            chapter.update({"start": start, "end": end, "time_base": Fraction(1, 1000)})
            chapters.append(chapter)
    output.set_chapters(chapters)


def _sidecars(media: FileMedia, path: Path, edits: Edits) -> dict[Path, str]:
    """The copy's own sidecar subtitles. One that can't be read was not examined, and is left out."""
    texts = {}
    for sidecar in media.sidecars if media.path else ():
        with suppress(MediaError):
            subtitles = load_sidecar(sidecar, media.frame_rate)
            subtitles.events = list(filter(None, map(edits.apply_to_cue, subtitles.events)))
            qualifiers = sidecar.stem[len(media.path.stem if media.path else "") :]
            format = subtitles.format if subtitles.format in ("ass", "ssa", "vtt") else "srt"
            texts[path.with_name(f"{path.stem}{qualifiers}.{format}")] = subtitles.to_string(format)
    for existing in find_sidecars(path):
        if existing not in texts or (
            media.path and path.stem == media.path.stem and same_file(path.parent, media.path.parent)
        ):
            raise ExplicitScanError(f"Players would show {existing} with the copy, unredacted. Choose another name.")
    return texts
