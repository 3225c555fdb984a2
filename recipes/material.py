"""The labelled data and its augmented copies, as tokens."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import tee
from pathlib import Path

import numpy as np
import torch
from platformdirs import user_cache_path
from safetensors.torch import load_file, save_file
from torch import Tensor

from explicitscan import Clip, Pipeline
from explicitscan.datasets import Example
from explicitscan.datasets.excerpts import excerpts
from explicitscan.features.cache import FeatureCache
from explicitscan.features.encoded import Excerpt
from explicitscan.features.extraction import SecondLook
from explicitscan.files import atomic_path
from explicitscan.media import SAMPLE_RATE
from explicitscan.networks import siglip, xclip
from recipes import sound_effects
from recipes.shared_data import FOLDS, Row, read_table, stable_hash

DEFAULT_WORK = user_cache_path("explicitscan-recipes")
#: The shipped heads score each second.
STEP = 1.0
BANGS = ("gunshot", "explosion")
_COPIES_OF_A_BANG = 5
_LONGEST_COPY = 6 * SAMPLE_RATE
_SYNTHETIC_SOUNDS = 300
_RHYTHMS = 400


@dataclass(frozen=True, eq=False)
class Sample:
    """A row, or an augmented copy of it, as the windows that a head is shown."""

    row: Row
    clip: Excerpt
    augmented: bool = False


def rng_for(*parts: str | int) -> np.random.Generator:
    """A generator that depends on names, but not on where the data lies."""
    return np.random.default_rng(stable_hash(*(Path(part).name if isinstance(part, str) else part for part in parts)))


class Material:
    """Everything that heads are trained from. Each part is encoded when first asked for, and cached."""

    def __init__(self, data: Path, work: Path = DEFAULT_WORK, precision: str = "auto") -> None:
        self.data, self.work = data, work
        self.pipe = Pipeline(heads=[], precision=precision)
        self.extractor = replace(self.pipe.extractor, step=STEP)

    def encode(self, rows: Sequence[Row], streams: Collection[str], looks: Sequence[SecondLook] = ()) -> list[Sample]:
        cache = FeatureCache(self.extractor, streams, self.work / "features", looks)
        clips = excerpts(cache, [Example(Path(row.item), start=row.start, end=row.end) for row in rows], progress=None)
        return list(map(Sample, rows, clips))

    @cached_property
    def footage(self) -> list[Row]:
        """The clips and stills whose labels hold for every second of them."""
        rows = [row for table in ("video", "samples", "stills") for row in read_table(self.data, table)]
        # The long fights are somewhere in their clips, and a road's still can't show whether it is a crash's moment.
        return [row for row in rows if row.source not in ("long_cctv", "roads")]

    def embed(self, stream: str, texts: Collection[str]) -> dict[str, Tensor]:
        """Vectors for sentences as `text`, or for captions in the space of `video` or `action`."""
        encoder = self.pipe.streams[stream]
        path = self.work / "texts" / f"{stream}-{stable_hash(encoder.identity(), str(encoder.compute)):08x}.safetensors"
        known = load_file(path) if path.exists() else {}
        if new := sorted(set(texts) - set(known), key=lambda text: (len(text), text)):
            tower = {"video": siglip.embed_captions, "action": xclip.embed_captions}.get(stream)
            vectors = tower(encoder.model, new, encoder.compute) if tower else torch.cat(encoder.encode(new))
            known |= {text: vector.clone() for text, vector in zip(new, vectors, strict=True)}
            with atomic_path(path) as draft:
                save_file(known, draft)
        return known

    @cached_property
    def sounds(self) -> list[Sample]:
        """Recordings, the sound tracks of harmless footage and of crowds, and made-up sounds."""
        cache = FeatureCache(self.extractor, ["audio"], self.work / "features")
        recordings, sounds = tee(self._recordings())
        encoded = cache.get_each(Clip(audio=sound, sample_rate=SAMPLE_RATE) for _, sound, _ in sounds)
        samples = [
            Sample(row, Excerpt.of(windows), augmented)
            for (row, _, augmented), (windows, _) in zip(recordings, encoded, strict=True)
        ]
        tracks = [row for row in self.footage if row.source == "crowds" or row.harmless or row.source == "trailer"]
        # A fight in a crowd has no bang in it, but a trailer's blasts do.
        tracks = [row for row in tracks if row.source != "trailer" or row.label == "normal"]
        samples += self.encode(tracks, ["video", "audio"])
        return [sample for sample in samples if any(window.sound for window in sample.clip.inside)]

    def _recordings(self) -> Iterator[tuple[Row, np.ndarray, bool]]:
        def read(rows: Sequence[Row]) -> list[tuple[Row, np.ndarray]]:
            sounds = ((row, sound_effects.read_sound(row.item)) for row in rows)
            return [(row, sound) for row, sound in sounds if len(sound) and np.abs(sound).max() > 1e-3]

        clips, tracks = read(read_table(self.data, "audio")), read([row for row in self.footage if row.harmless])
        # A copy's background comes from its own fold, so that leaving a source out leaves out all of it.
        backgrounds = [[sound for row, sound in tracks if row.fold == fold] for fold in range(len(FOLDS))]
        hits = [sound for row, sound in clips if row.source == "drums"]
        for index in range(_RHYTHMS):
            clips.append(
                (Row(f"rhythm {index}", "normal", "drums", "rhythms"), sound_effects.rhythm(hits, rng_for(index)))
            )
        for index in range(_SYNTHETIC_SOUNDS):
            sound = sound_effects.harmless(rng_for("harmless", index))
            clips.append((Row(str(index), "normal", "synthetic", str(index)), sound))
        for row, sound in clips:
            yield row, sound, False
            for index in range(_COPIES_OF_A_BANG if row.label in BANGS else 1):
                copy = sound_effects.degrade(sound, backgrounds[row.fold], rng_for(row.item, index))
                yield row, copy if row.label in BANGS else copy[:_LONGEST_COPY], True
