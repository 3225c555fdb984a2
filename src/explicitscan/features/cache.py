"""Encoded windows, kept on disk by content and encoder settings."""

import hashlib
import json
import os
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any

import torch
from platformdirs import user_cache_path
from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from explicitscan.encoders.base import Encoder
from explicitscan.features.encoded import Encoded, Line, Timed
from explicitscan.features.extraction import Extractor, SecondLook
from explicitscan.features.streams import Stream
from explicitscan.files import StrPath, atomic_path
from explicitscan.media import Clip, open_media
from explicitscan.media.subtitles.sidecars import file_content_hash
from explicitscan.results import Gap, Utterance
from explicitscan.speech.transcriber import Transcriber
from explicitscan.threads import in_order

# Goes up when decoding or windowing changes what the encoders are given.
_VERSION = 2


@dataclass(frozen=True)
class _Index:
    """One stream of one source.

    Attributes:
        windows: Each one's start and end, and its places in `sizes`: one for a picture, a sound track or a line.
        sizes: How many of the file's tokens each such piece has.
        utterances: For speech, each piece's own.
        skipped: The starts of the windows that no second look has yet asked for.
    """

    windows: list[tuple[float, float, list[int]]]
    sizes: list[int]
    utterances: list[Utterance]
    gaps: list[Gap]
    skipped: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class _Source:
    """A source, its digest, and whether its picture is decoded."""

    media: Path | Clip
    content: str
    picture: bool


_INDEX = TypeAdapter(_Index)
_Stored = tuple[_Index, list[Timed]]


class FeatureCache:
    """One file for each stream of each source, written whole or not at all, so an interrupted run resumes.

    Args:
        names: The streams to give.
        folder: By default `EXPLICITSCAN_CACHE`, or else the user's cache folder.
        looks: Those of `names` that only some windows need. Their entries fill up as windows are asked for.
    """

    def __init__(
        self,
        extractor: Extractor,
        names: Collection[str],
        folder: StrPath | None = None,
        looks: Sequence[SecondLook] = (),
    ) -> None:
        # Speech is encoded as it is heard, wherever the candidates are.
        looks = [(set(dear) - {x.name for x in extractor.select(dear, "speech")}, test) for dear, test in looks]
        self._extractor, self._looks = extractor, looks
        self._streams = extractor.select(set(names).difference(*(dear for dear, _ in looks)))
        self._needs_picture = bool(extractor.select(names, "picture"))
        self._folder = Path(folder or os.environ.get("EXPLICITSCAN_CACHE") or user_cache_path("explicitscan"))
        self._settings = {stream.name: self._describe(stream) for stream in extractor.select(names)}
        self._concurrent = all(x.concurrent for stream in extractor.select(names) for x in self._stages(stream))

    def _stages(self, stream: Stream) -> list[Encoder[Any] | Transcriber]:
        return [stream.encoder, self._extractor.transcriber] if stream.reads == "speech" else [stream.encoder]

    def _describe(self, stream: Stream) -> str:
        segmenter = self._extractor.segmenter
        described = [(stage.identity(), str(stage.compute)) for stage in self._stages(stream)]
        return repr((_VERSION, segmenter.window, segmenter.frame_rate, stream.reads, described))

    def get_each(self, sources: Iterable[Path | Clip]) -> Generator[tuple[list[Encoded], list[Gap]], None, None]:
        """`get` for each source in order. Several are encoded at once, unless a stage can't take that."""
        if not self._concurrent:
            return (self.get(source) for source in sources)
        workers = self._extractor.workers
        return in_order(workers.working()(self.get), sources, workers.sources)

    def get(self, source: Path | Clip) -> tuple[list[Encoded], list[Gap]]:
        """A source's windows, and what could not be read of it."""
        content = _content_hash(source)
        # Without the picture, windows can end elsewhere. Entries made with it serve either way, but the two never mix.
        for picture in (True,) if self._needs_picture else (True, False):
            entries = _Source(source, content, picture)
            stored = {x.name: _read(self._path(entries, x)) for x in self._streams}
            missing = [x for x in self._streams if not (entry := stored[x.name]) or entry[0].skipped]
            if not missing:
                break
        if missing:
            fresh, gaps = self._encode(entries, missing)
            stored |= {stream.name: self._store(entries, stream, fresh, gaps) for stream in missing}
        found = [(stream, entry) for stream in self._streams if (entry := stored[stream.name])]
        windows = [Encoded(start, end) for start, end, _ in found[0][1][0].windows]
        gaps = list(dict.fromkeys(gap for _, (index, _) in found for gap in index.gaps))
        _attach(windows, found)
        for dear, deserving in self._looks:
            wanted = set(compress((x.start for x in windows), self._extractor.candidates(windows, deserving)))
            for stream in self._extractor.select(dear) if wanted else ():
                self._look_again(entries, stream, windows, wanted, gaps)
        return self._extractor.split(windows), gaps

    def _look_again(
        self, source: _Source, stream: Stream, windows: list[Encoded], wanted: set[float], gaps: list[Gap]
    ) -> None:
        entry = _read(self._path(source, stream))
        skipped = set(entry[0].skipped if entry else (window.start for window in windows))
        _attach(windows, [(stream, entry)] if entry else [])
        if due := wanted & skipped:
            fresh, _ = self._encode(source, [stream], [([stream.name], lambda xs: [x.start in due for x in xs])])
            _attach(windows, [(stream, _take(stream, fresh, gaps))])
            self._store(source, stream, windows, gaps, sorted(skipped - due))

    def _encode(
        self, source: _Source, streams: Sequence[Stream], looks: Sequence[SecondLook] = ()
    ) -> tuple[list[Encoded], list[Gap]]:
        whole, names = replace(self._extractor, step=None), [stream.name for stream in streams]
        with open_media(source.media) as media:
            windows = [x for batch in whole.run(media, names, watch=source.picture, looks=looks) for x in batch]
            # A mumble takes nothing from the tokens, and mustn't be stored with the streams that never listened.
            return windows, [gap for gap in media.gaps if gap.modality != "speech"]

    def _store(
        self, source: _Source, stream: Stream, windows: list[Encoded], gaps: list[Gap], skipped: Sequence[float] = ()
    ) -> _Stored:
        index, pieces = _take(stream, windows, gaps)
        # A file that changed meanwhile is stored under neither its old content nor its new.
        if isinstance(source.media, Clip) or _content_hash(source.media) == source.content:
            # Entries hold transcripts, so a new cache folder is private.
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            _write(self._path(source, stream), replace(index, skipped=list(skipped)), pieces)
        return index, pieces

    def _path(self, source: _Source, stream: Stream) -> Path:
        key = hashlib.sha256(f"{source.content} {source.picture} {self._settings[stream.name]}".encode()).hexdigest()
        return self._folder / key[:2] / f"{key[2:34]}.safetensors"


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


def _attach(windows: Sequence[Encoded], stored: Sequence[tuple[Stream, _Stored]]) -> None:
    lines: dict[Utterance, Line] = {}
    for stream, (index, pieces) in stored:
        for window, (_, _, places) in zip(windows, index.windows, strict=False):
            for track, place in enumerate(places):
                if stream.reads == "picture":
                    holder = window.picture
                elif stream.reads == "sound":
                    window.sound += [{}] * (track == len(window.sound))
                    holder = window.sound[track]
                else:
                    line = lines.setdefault(index.utterances[place], Line(index.utterances[place], {}))
                    window.speech += [line] * (track == len(window.speech))
                    holder = line.streams
                holder[stream.name] = pieces[place]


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
