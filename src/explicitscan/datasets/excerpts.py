"""The encoded windows that each labelled clip covers."""

import warnings
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from explicitscan.datasets.example import Example
from explicitscan.errors import ExplicitScanError
from explicitscan.features.cache import FeatureCache
from explicitscan.features.encoded import Encoded, Excerpt
from explicitscan.media import Clip
from explicitscan.progress import Progress, reporting


def excerpts(
    cache: FeatureCache, examples: Sequence[Example], reach: int = 0, progress: Progress = False
) -> list[Excerpt]:
    """Each example's labelled part, with `reach` windows of context. A damaged file warns, and gives what it can."""
    sources: dict[str, list[Encoded]] = {}
    found = []
    identities = [example.identity for example in examples]
    distinct: dict[str, Path | Clip] = {}
    for identity, example in zip(identities, examples, strict=True):
        distinct.setdefault(identity, example.source)
    with reporting(progress, "Encoding") as advance, closing(cache.get_each(distinct.values())) as encoded:
        for done, (example, identity) in enumerate(zip(examples, identities, strict=True), 1):
            if identity not in sources:
                sources[identity], gaps = next(encoded)
                if gaps:
                    warnings.warn(f"Only part of {identity} could be used: {gaps[0].cause}.", stacklevel=3)
            windows = sources[identity]
            inside = [i for i, window in enumerate(windows) if example.covers(window.start, window.end)]
            # A range that hangs over the end of the file still counts for the window that it touches.
            inside = inside or [i for i, w in enumerate(windows) if w.end > example.start and w.start < example.end]
            if not inside:
                raise ExplicitScanError(f"{identity} ends at {windows[-1].end:g} s, before {example.start:g} s.")
            found.append(Excerpt.of(windows, inside[0], inside[-1] + 1, reach))
            advance(done, len(examples))
    return found
