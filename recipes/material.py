"""The labelled data and its augmented copies, as tokens."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from explicitscan.encoders.extraction import Encoded
from explicitscan.training.cache import FeatureCache
from platformdirs import user_cache_path
from torch import Tensor

from explicitscan import Clip, Pipeline
from explicitscan.media import SAMPLE_RATE
from explicitscan.networks.siglip import embed_captions
from explicitscan.training import Example
from recipes import picture_effects, prompts, sound_effects
from recipes.shared_data import Row, read_table, stable_hash

DEFAULT_WORK = user_cache_path("explicitscan-recipes")
_RATE = 10
_SOUND_COPIES = 6
_SYNTHETIC_SOUNDS = 700


@dataclass(frozen=True)
class Sample:
    """A row, or an augmented copy of it, as the instances that a head is shown."""

    row: Row
    instances: list[dict[str, Tensor]]
    augmented: bool = False


def rng_for(*parts: str | int) -> np.random.Generator:
    """A generator that depends on names, but not on where the data lies."""
    return np.random.default_rng(stable_hash(*(Path(part).name if isinstance(part, str) else part for part in parts)))


class Material:
    """Everything that heads are trained from. Each part is encoded when first asked for."""

    def __init__(self, data: Path, work: Path = DEFAULT_WORK) -> None:
        self.data, self.work = data, work
        self.pipe = Pipeline(heads=[])

    def _encode(self, sources: Sequence[Path | Clip], modality: str) -> list[list[dict[str, Tensor]]]:
        cache = FeatureCache(self.pipe.extractor, [modality], self.work / "features")
        clips: list[list[Encoded]] = cache.windows([Example(source) for source in sources], None)
        return [[{modality: x[modality]} for w in clip for x in w.instances() if modality in x] for clip in clips]

    @cached_property
    def captions(self) -> dict[str, Tensor]:
        acts = {act for table in (prompts.ACTS, prompts.TWINS) for group in table.values() for act in group}
        texts = {setting.format(act) for act in acts for setting in prompts.SETTINGS} | set(prompts.EVERYDAY)
        ordered = sorted(texts | {text for pair in prompts.CUES.values() for group in pair for text in group})
        encoder = self.pipe.video_encoder
        return dict(zip(ordered, embed_captions(encoder.model, ordered, encoder.compute), strict=True))

    @cached_property
    def pictures(self) -> list[Sample]:
        videos, stills = read_table(self.data, "video"), read_table(self.data, "stills")
        scenes = [row.item for row in stills if (row.source, row.label, row.sealed) == ("fire", "normal", False)]
        rows = videos + stills
        sources = [Path(row.item) for row in rows] + [self._copy(row, scenes) for row in videos]
        encoded = self._encode(sources, "video")
        return [Sample(row, x, i >= len(rows)) for i, (row, x) in enumerate(zip(rows + videos, encoded, strict=True))]

    def _copy(self, row: Row, scenes: Sequence[str]) -> Path:
        """The clip as it might be uploaded: further away in a still scene, or worn and compressed."""
        rng = rng_for(row.item)

        def frames() -> Iterator[np.ndarray]:
            effect = picture_effects.worn(rng)
            if rng.random() < 0.4:
                scene = picture_effects.read_frames(scenes[rng.integers(len(scenes))], 1)[0]
                effect = picture_effects.inset(scene, rng.uniform(0.3, 0.6), rng)
            yield from map(effect, picture_effects.read_frames(row.item, _RATE, seconds=4.5))

        path = self.work / "copies" / row.source / Path(row.item).name
        return picture_effects.write_video(path, frames(), _RATE, crf=str(rng.integers(22, 34)))

    @cached_property
    def sounds(self) -> list[Sample]:
        # The sound of everyday life and of crowds is harmless too. The other videos' sound is silent or damaged.
        videos = [row for row in read_table(self.data, "video") if row.source in ("everyday", "crowds")]
        clips = [(row, sound_effects.read_sound(row.item)) for row in read_table(self.data, "audio") + videos]
        clips = [(row, sound) for row, sound in clips if len(sound) and np.abs(sound).max() > 1e-3]
        clips += [
            (Row(str(i), "normal", "synthetic", str(i), False), sound_effects.harmless(rng_for("harmless", i)))
            for i in range(_SYNTHETIC_SOUNDS)
        ]
        usable = (("esc10", "normal", False), ("screams", "normal", False), ("screams", "scream", False))
        backgrounds = [sound for row, sound in clips if (row.source, row.label, row.sealed) in usable]
        backgrounds += [sound for _, sound in clips[-100:]]
        samples = []
        for row, sound in clips:
            count = {"sesa": 2 * _SOUND_COPIES, "synthetic": 1}.get(row.source, _SOUND_COPIES // 2)
            copies = [sound_effects.degrade(sound, backgrounds, rng_for(row.item, i)) for i in range(count)]
            encoded = self._encode([Clip(audio=x, sample_rate=SAMPLE_RATE) for x in (sound, *copies)], "audio")
            samples += [Sample(row, instances, i > 0) for i, instances in enumerate(encoded) if instances]
        return samples

    @cached_property
    def lines(self) -> list[Sample]:
        with Path(__file__).with_name("lines.csv").open(encoding="utf-8", newline="") as file:
            own = [Row(line["text"], line["label"], "own", line["group"], False) for line in csv.DictReader(file)]
        rows = read_table(self.data, "text") + own
        # Transcripts and subtitles often lack capitals and punctuation, or are all capitals.
        plain = ["".join(c for c in row.item.lower() if c.isalnum() or c in " '") or row.item for row in rows]
        texts = [row.item for row in rows] + plain
        order = sorted(range(len(texts)), key=lambda i: len(texts[i]))
        tokens = dict(zip(order, self.pipe.text_encoder.encode(texts[i] for i in order), strict=True))
        return [Sample(row, [{"text": tokens[i]}], i >= len(rows)) for i, row in enumerate(rows + rows)]


def stacked(samples: Sequence[Sample], modality: str) -> Tensor:
    return torch.cat([instance[modality] for sample in samples for instance in sample.instances])
