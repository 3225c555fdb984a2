"""Made-up footage for the fusion: pictures with their own sound, with another, and with none, inside harmless footage.

Scenes are composed from tokens. Each second carries the scores of heads that never saw its source, so that the fusion
learns how far to trust them on new footage.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice

import numpy as np
import torch
from torch import Tensor

from explicitscan.features.encoded import Encoded, Excerpt
from explicitscan.fusion.base import NOTHING
from explicitscan.probes.context import JOINED, SEEN
from recipes.material import BANGS, STEP, rng_for
from recipes.shared_data import Row

#: One second's window, and its logits in `JOINED`.
Second = tuple[Encoded, Tensor]
_AROUND = 3
_CATEGORY_OF = {"gunshot": "shooting", "gun_aimed": "shooting"}
_LOOKALIKES = dict.fromkeys(("surveillance", "hockey", "crowds"), "like fight") | {"traffic": "like car_accident"}
_SILENCE: Second = (Encoded(0, STEP), torch.full((len(JOINED),), NOTHING))


@dataclass(frozen=True, eq=False)
class Piece:
    """A labelled clip or sound, second by second."""

    row: Row
    seconds: Sequence[Second]
    augmented: bool = False


@dataclass(frozen=True, eq=False)
class Scene:
    """Some seconds of composed footage.

    Attributes:
        kind: How it was made. The scenes of a kind share a weight.
        category: What happens in `event`, if anything. Everything outside `event` is harmless.
        event: The seconds in which it happens somewhere. Other categories may or may not be there.
    """

    kind: str
    fold: int
    clip: Excerpt
    logits: Tensor
    category: str | None = None
    event: range = range(0)


def _scene(kind: str, fold: int, pictures: Sequence[Second], sounds: Sequence[Second]) -> Scene:
    pairs = list(zip(pictures, sounds, strict=True))
    windows = [
        Encoded(i * STEP, (i + 1) * STEP, seen.picture, heard.sound[:1])
        for i, ((seen, _), (heard, _)) in enumerate(pairs)
    ]
    logits = torch.stack([torch.cat([seen[: len(SEEN)], heard[len(SEEN) :]]) for (_, seen), (_, heard) in pairs])
    return Scene(kind, fold, Excerpt.of(windows), logits)


def compose(fold: int, footage: Sequence[Piece], sounds: Sequence[Piece]) -> Iterator[Scene]:
    """The scenes that one fold's own clips and sounds make."""
    rng = rng_for("compose", fold)
    calm = [piece for piece in footage if piece.row.harmless]
    quiet = [piece for piece in sounds if piece.row.label not in BANGS]
    bangs = {_CATEGORY_OF.get(label, label): [x for x in sounds if x.row.label == label] for label in BANGS}

    def draw(pieces: Sequence[Piece], count: int) -> list[Second]:
        lengths = np.array([len(piece.seconds) for piece in pieces]) ** 0.5
        seconds = pieces[rng.choice(len(pieces), p=lengths / lengths.sum())].seconds
        first = int(rng.integers(max(len(seconds) - count, 0) + 1))
        return list(islice(cycle(seconds), first, first + count))

    def inside(kind: str, pictures: Sequence[Second], heard: Sequence[Second], category: str) -> Scene:
        host = draw(calm, 2 * _AROUND)
        whole = ([*host[:_AROUND], *part, *host[_AROUND:]] for part in (pictures, heard))
        event = range(_AROUND, _AROUND + len(pictures))
        return replace(_scene(kind, fold, *whole), category=category, event=event)

    for piece in footage:
        label, seconds = _CATEGORY_OF.get(piece.row.label, piece.row.label), piece.seconds
        if label == "normal":
            yield _scene(
                "harmless" if piece.row.harmless else _LOOKALIKES.get(piece.row.source, "normal"),
                fold,
                seconds,
                seconds,
            )
            continue
        seconds = list(seconds) * (2 if len(seconds) == 1 else 1)
        if label != "fire":
            for heard in (seconds, draw(quiet, len(seconds)), [_SILENCE] * len(seconds)):
                yield inside(f"seen {piece.row.source}", seconds, heard, label)
        if (category := "explosion" if label == "fire" else label) in bangs:
            for _ in range(2):
                heard = list(bangs[category][rng.integers(len(bangs[category]))].seconds)
                yield inside("seen and heard", list(islice(cycle(seconds), len(heard))), heard, category)

    for piece in sounds:
        label, count = _CATEGORY_OF.get(piece.row.label, piece.row.label), len(piece.seconds)
        alone = _scene("heard" + " again" * piece.augmented, fold, [_SILENCE] * count, piece.seconds)
        dubbed = _scene("dubbed", fold, draw(calm, count), piece.seconds)
        if label in bangs:
            alone = replace(alone, category=label, event=range(count))
            # Gunfire off screen is still gunfire. A blast under a calm picture is taken for a sound effect.
            shot = label == "shooting"
            dubbed = (
                replace(dubbed, kind="off screen", category=label, event=range(count))
                if shot
                else replace(dubbed, kind="blast over calm")
            )
        yield from (alone, dubbed)
