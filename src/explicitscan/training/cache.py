"""Encoded windows, kept on disk by content and encoder settings."""

import hashlib
import json
import os
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import torch
from platformdirs import user_cache_path
from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from explicitscan.encoders.extraction import MODALITIES, Encoded, Extractor, Line
from explicitscan.errors import ExplicitScanError
from explicitscan.files import StrPath, atomic_path
from explicitscan.media import Clip, open_media
from explicitscan.media.sidecars import file_content_hash
from explicitscan.progress import Progress, reporting
from explicitscan.results import Gap, Utterance
from explicitscan.training.example import Example

# Goes up when decoding or windowing changes what the encoders are given.
_VERSION = 1


@dataclass(frozen=True)
class _Index:
    """Each window's start and end, its rows of video and of each track's audio, and its lines."""

    windows: list[tuple[float, float, int, list[int], list[int]]]
    lines: list[tuple[Utterance, int]]
    gaps: list[Gap]


_INDEX = TypeAdapter(_Index)
Entry = tuple[list[Encoded], list[Gap]]


class FeatureCache:
    """One file an entry, written whole or not at all, so an interrupted run resumes.

    Args:
        folder: By default `EXPLICITSCAN_CACHE`, or else the user's cache folder.
    """

    def __init__(self, extractor: Extractor, modalities: Collection[str], folder: StrPath | None = None) -> None:
        self._extractor, self._modalities = extractor, [name for name in MODALITIES if name in modalities]
        self._folder = Path(folder or os.environ.get("EXPLICITSCAN_CACHE") or user_cache_path("explicitscan"))
        # An entry with more modalities serves too.
        choices = (names for size in (1, 2, 3) for names in combinations(MODALITIES, size))
        self._settings = [self._digest(names) for names in choices if set(names) >= set(modalities)]

    def _digest(self, modalities: Sequence[str]) -> str:
        extractor = self._extractor
        stages = [*map(extractor.encoder, modalities), *[extractor.transcriber] * ("text" in modalities)]
        described = [(type(s).__qualname__, s.signature(), s.config(), str(s.compute)) for s in stages]
        return repr((_VERSION, extractor.segmenter.window, extractor.segmenter.frame_rate, described))

    def windows(self, examples: Sequence[Example], progress: Progress = False) -> list[list[Encoded]]:
        """The windows in each example's labelled part. Damaged files give a warning, and what could be read."""
        entries: dict[str, Entry] = {}
        found = []
        with reporting(progress, "Encoding") as advance:
            for done, example in enumerate(examples, 1):
                if (identity := example.identity) not in entries:
                    entries[identity] = self.get(example.source)
                    if gaps := entries[identity][1]:
                        warnings.warn(f"Only part of {identity} could be used: {gaps[0].cause}.", stacklevel=3)
                windows = entries[identity][0]
                found.append([window for window in windows if example.covers(window.start, window.end)])
                if not found[-1]:
                    # A range that hangs over the end of the file still counts for the window that it touches.
                    found[-1] = [w for w in windows if w.end > example.start and w.start < example.end]
                if not found[-1]:
                    raise ExplicitScanError(f"{identity} ends at {windows[-1].end:g} s, before {example.start:g} s.")
                advance(done, len(examples))
        return found

    def get(self, source: Path | Clip) -> Entry:
        if isinstance(source, Clip):
            with open_media(source) as media:
                content = media.content_hash()
        else:
            content = file_content_hash(source)
        names = (hashlib.sha256((content + settings).encode()).hexdigest() for settings in self._settings)
        paths = [self._folder / name[:2] / f"{name[2:34]}.safetensors" for name in names]
        if entry := next(filter(None, map(_read, paths)), None):
            return entry
        with open_media(source) as media:
            windows = [window for batch in self._extractor.run(media, self._modalities) for window in batch]
            # A file that changed meanwhile is stored under neither its old content nor its new.
            if isinstance(source, Clip) or file_content_hash(source) == content:
                # Entries hold transcripts, so a new cache folder is private.
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                _write(paths[0], windows, media.gaps)
            return _read(paths[0]) or (windows, media.gaps)


def _write(path: Path, windows: Sequence[Encoded], gaps: list[Gap]) -> None:
    lines = {line: i for i, line in enumerate(dict.fromkeys(line for window in windows for line in window.lines))}
    index = _Index(
        [
            (w.start, w.end, 0 if w.video is None else len(w.video), [*map(len, w.audio)], [lines[x] for x in w.lines])
            for w in windows
        ],
        [(line.utterance, len(line.tokens)) for line in lines],
        gaps,
    )
    parts = {
        "video": [window.video for window in windows if window.video is not None],
        "audio": [track for window in windows for track in window.audio],
        "text": [line.tokens for line in lines],
    }
    tensors = {name: torch.cat(rows) if rows else torch.zeros(0, 1) for name, rows in parts.items()}
    with atomic_path(path) as draft:
        save_file(tensors, draft, {"index": json.dumps(_INDEX.dump_python(index))})


def _read(path: Path) -> Entry | None:
    try:
        with safe_open(path, "pt") as file:
            index = _INDEX.validate_python(json.loads(file.metadata()["index"]))
            video = iter(file.get_tensor("video").split([w[2] for w in index.windows]))
            audio = iter(file.get_tensor("audio").split([rows for w in index.windows for rows in w[3]] or [0]))
            text = file.get_tensor("text").split([rows for _, rows in index.lines] or [0])
    except (OSError, SafetensorError, ValueError, KeyError, TypeError, RuntimeError):
        return None
    lines = [Line(utterance, tokens) for (utterance, _), tokens in zip(index.lines, text, strict=False)]
    windows = [
        Encoded(start, end, tokens if rows else None, [next(audio) for _ in tracks], [lines[i] for i in said])
        for (start, end, rows, tracks, said), tokens in zip(index.windows, video, strict=True)
    ]
    return windows, index.gaps
