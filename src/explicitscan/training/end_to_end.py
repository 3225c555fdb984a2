"""Encoding a clip with gradients, so that the backbones train along with the head."""

from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import takewhile

import torch

from explicitscan.datasets import Example
from explicitscan.errors import ExplicitScanError
from explicitscan.features.encoded import Encoded, Excerpt
from explicitscan.features.extraction import Extractor
from explicitscan.scoring import Head, Scorer
from explicitscan.segmenter import Window

# Gradients are kept for this many of a clip's windows, which bounds memory however long it is.
_WINDOWS = 2


def trainable(extractor: Extractor, names: Collection[str]) -> Extractor:
    """An extractor in which some encoders are float32 copies. Whisper stays frozen, since text passes no gradient."""
    copies = {x.name: replace(x, encoder=x.encoder.with_weights(x.encoder.weights)) for x in extractor.select(names)}
    return replace(extractor, streams={**extractor.streams, **copies})


def unaffected(heads: Sequence[Head], names: Collection[str]) -> list[Head]:
    """The heads that still mean something once these streams' encoders have been trained."""
    kept, lost = [], set[str]()
    for head in heads:
        if set(head.encoded) & set(names) or head.builds_on & lost:
            lost.update(head.categories)
        else:
            kept.append(head)
            lost.difference_update(head.categories)
    return kept


def encode_afresh(extractor: Extractor, head: Head, example: Example, cached: Excerpt) -> Excerpt:
    """The clip's highest-scoring windows. Transcripts come from `cached`."""
    if head.builds_on:
        raise ExplicitScanError("A head that asks for earlier scores can't be trained end to end.")
    scorer = Scorer([head], head.categories)

    def parts_in(window: Window) -> list[Encoded]:
        return [part for part in cached.inside if window.start <= part.start < window.end]

    def encode(window: Window) -> list[Encoded]:
        (encoded,) = extractor.encode([window], head.encoded)
        said = dict.fromkeys(line.utterance for part in parts_in(window) for line in part.speech)
        encoded.speech = extractor.lines(list(said), head.encoded)
        return extractor.split([encoded])

    choosing = cached.inside[-1].start - cached.inside[0].start >= _WINDOWS * extractor.segmenter.window
    best: list[tuple[float, Window]] = []
    with closing(extractor.segmenter.windows(example.source, subtitles=False)) as windows:
        for window in filter(parts_in, takewhile(lambda window: window.start < cached.inside[-1].end, windows)):
            with torch.no_grad():
                score = float(scorer.logits([Excerpt.of(encode(window))])[0].max()) if choosing else 0.0
            best = sorted([*best, (score, window)], key=lambda item: -item[0])[:_WINDOWS]
    return Excerpt.of([part for _, window in sorted(best, key=lambda item: item[1].start) for part in encode(window)])
