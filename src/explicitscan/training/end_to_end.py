"""Encoding a clip with gradients, so that the backbones train along with the head."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import torch
from torch import Tensor

from explicitscan.encoders.extraction import Encoded, Extractor
from explicitscan.fusion.head import Head, Instance
from explicitscan.segmenter import Window
from explicitscan.speech.transcript import passages
from explicitscan.training.example import Example

# Gradients are kept for this many of a clip's windows, which bounds memory however long it is.
_WINDOWS = 2


def trainable(extractor: Extractor, modalities: Sequence[str]) -> Extractor:
    """An extractor whose encoders are float32 copies. Whisper stays frozen, since text passes no gradient."""
    encoders = {name: extractor.encoder(name) for name in modalities}
    return replace(extractor, **{name: encoder.with_weights(encoder.weights) for name, encoder in encoders.items()})  # type: ignore[arg-type]


def encode_afresh(extractor: Extractor, head: Head, example: Example, cached: Sequence[Encoded]) -> list[Instance]:
    """The tokens of the clip's highest-scoring windows. Transcripts come from `cached`."""
    by_start = {window.start: window for window in cached}
    best: list[tuple[float, Window]] = []
    with closing(extractor.segmenter.windows(example.source)) as windows:
        for window in windows:
            if window.start > cached[-1].start:
                break
            if window.start in by_start:
                score = 0.0
                if len(cached) > _WINDOWS:
                    with torch.no_grad():
                        score = float(head.forward(_encode(extractor, head, window, by_start[window.start]))[0].max())
                best = sorted([*best, (score, window)], key=lambda item: -item[0])[:_WINDOWS]
    return [instance for _, window in best for instance in _encode(extractor, head, window, by_start[window.start])]


def _encode(extractor: Extractor, head: Head, window: Window, cached: Encoded) -> list[Instance]:
    def tokens(modality: str, items: Sequence[object]) -> list[Tensor]:
        if modality not in head.encoders or not items:
            return []
        encoder = extractor.encoder(modality)
        return [result.cpu() for result in encoder.forward([encoder.prepare(item) for item in items])]

    video = tokens("video", [window] if window.frames else [])
    audio = tokens("audio", [sound for sound in window.sounds if sound is not None])
    lines = [
        replace(line, tokens=torch.cat(tokens("text", passages(line.utterance))))
        for line in cached.lines
        if "text" in head.encoders
    ]
    return list(Encoded(window.start, window.end, video[0] if video else None, audio, lines).instances())
