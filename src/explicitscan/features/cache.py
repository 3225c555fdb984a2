"""Encoded windows, kept on disk by content and encoder settings."""

import hashlib
import json
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from platformdirs import user_cache_path
from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from explicitscan.features.encoded import Encoded, Line, Timed
from explicitscan.features.extraction import Extractor
from explicitscan.features.streams import Stream
from explicitscan.files import StrPath, atomic_path
from explicitscan.media import Clip, open_media
from explicitscan.media.subtitles.sidecars import file_content_hash
from explicitscan.results import Gap, Utterance

# Goes up when decoding or windowing changes what the encoders are given.
_VERSION = 2


@dataclass(frozen=True)
class _Index:
    """One stream of one source.

    Attributes:
        windows: Each one's start and end, and its places in `sizes`: one for a picture, a sound track or a line.
        sizes: How many of the file's tokens each such piece has.
        utterances: For speech, each piece's own.
    """

    windows: list[tuple[float, float, list[int]]]
    sizes: list[int]
    utterances: list[Utterance]
    gaps: list[Gap]


_INDEX = TypeAdapter(_Index)
_Stored = tuple[_Index, list[Timed]]


class FeatureCache:
    """One file for each stream of each source, written whole or not at all, so an interrupted run resumes.

    Args:
        names: The streams to give. Every window gets each of them.
        folder: By default `EXPLICITSCAN_CACHE`, or else the user's cache folder.
    """

    def __init__(self, extractor: Extractor, names: Collection[str], folder: StrPath | None = None) -> None:
        self._extractor, self._streams = extractor, extractor.select(names)
        self._folder = Path(folder or os.environ.get("EXPLICITSCAN_CACHE") or user_cache_path("explicitscan"))
        self._settings = [self._describe(stream) for stream in self._streams]

    def _describe(self, stream: Stream) -> str:
        segmenter = self._extractor.segmenter
        stages = [stream.encoder, *[self._extractor.transcriber] * (stream.reads == "speech")]
        described = [(stage.identity(), str(stage.compute)) for stage in stages]
        return repr((_VERSION, segmenter.window, segmenter.frame_rate, stream.reads, described))

    def get(self, source: Path | Clip) -> tuple[list[Encoded], list[Gap]]:
        """A source's windows, and what could not be read of it."""
        content = _content_hash(source)
        # Without the picture, windows can end elsewhere. Entries made with it serve either way, but the two never mix.
        for picture in (True,) if any(stream.reads == "picture" for stream in self._streams) else (True, False):
            keys = (hashlib.sha256(f"{content} {picture} {x}".encode()).hexdigest() for x in self._settings)
            paths = [self._folder / key[:2] / f"{key[2:34]}.safetensors" for key in keys]
            stored = [_read(path) for path in paths]
            if all(stored):
                break
        if missing := [index for index, entry in enumerate(stored) if entry is None]:
            names = [self._streams[index].name for index in missing]
            with open_media(source) as media:
                windows = [window for batch in self._extractor.run(media, names, watch=picture) for window in batch]
                gaps = media.gaps
            # A file that changed meanwhile is stored under neither its old content nor its new.
            unchanged = isinstance(source, Clip) or _content_hash(source) == content
            for index in missing:
                stored[index] = entry = _take(self._streams[index], windows, gaps)
                if unchanged:
                    # Entries hold transcripts, so a new cache folder is private.
                    self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                    _write(paths[index], *entry)
        return _join(self._streams, [entry for entry in stored if entry])


def _content_hash(source: Path | Clip) -> str:
    if not isinstance(source, Clip):
        return file_content_hash(source)
    with open_media(source) as media:
        return media.content_hash()


def _take(stream: Stream, windows: Sequence[Encoded], gaps: list[Gap]) -> _Stored:
    def pieces(window: Encoded) -> Iterator[Timed]:
        holders = [window.picture, *window.sound, *(line.streams for line in window.speech)]
        return (holder[stream.name] for holder in holders if stream.name in holder)

    places = {piece: i for i, piece in enumerate(dict.fromkeys(x for window in windows for x in pieces(window)))}
    lines = dict.fromkeys(line for window in windows for line in window.speech if stream.name in line.streams)
    index = _Index(
        [(window.start, window.end, [places[piece] for piece in pieces(window)]) for window in windows],
        [len(piece.tokens) for piece in places],
        [line.utterance for line in lines],
        gaps,
    )
    return index, list(places)


def _join(streams: Sequence[Stream], stored: Sequence[_Stored]) -> tuple[list[Encoded], list[Gap]]:
    windows = [Encoded(start, end) for start, end, _ in stored[0][0].windows]
    lines: dict[Utterance, Line] = {}
    for stream, (index, pieces) in zip(streams, stored, strict=True):
        for window, (_, _, places) in zip(windows, index.windows, strict=False):
            for track, place in enumerate(places):
                if stream.reads == "picture":
                    holder = window.picture
                elif stream.reads == "sound":
                    window.sound += [{}] * (track == len(window.sound))
                    holder = window.sound[track]
                else:
                    line = lines.setdefault(index.utterances[place], Line(index.utterances[place], {}))
                    window.speech += [line] * (line not in window.speech)
                    holder = line.streams
                holder[stream.name] = pieces[place]
    return windows, list(dict.fromkeys(gap for index, _ in stored for gap in index.gaps))


def _write(path: Path, index: _Index, pieces: Sequence[Timed]) -> None:
    tensors = {
        key: torch.cat([getattr(piece, key) for piece in pieces] or [torch.zeros(0)]) for key in ("tokens", "times")
    }
    with atomic_path(path) as draft:
        save_file(tensors, draft, {"index": json.dumps(_INDEX.dump_python(index))})


def _read(path: Path) -> _Stored | None:
    try:
        with safe_open(path, "pt") as file:
            index = _INDEX.validate_python(json.loads(file.metadata()["index"]))
            tokens, times = (file.get_tensor(key).split(index.sizes or [0]) for key in ("tokens", "times"))
    except (OSError, SafetensorError, ValueError, KeyError, TypeError, RuntimeError):
        return None
    return index, list(map(Timed, tokens, times))
