"""Rebuild the shipped heads: python -m recipes.build"""

import argparse
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from explicitscan import Pipeline
from explicitscan.categories import DEFAULT_CATEGORIES
from explicitscan.pipeline.saved_heads import SHIPPED
from explicitscan.probes.context import JOINED
from explicitscan.scoring import Head, Scorer
from recipes.composing import Piece, Scene, compose
from recipes.joining import train_fusion
from recipes.material import DEFAULT_WORK, Material, Sample
from recipes.picture import Pictures
from recipes.shared_data import DEFAULT_DATA, FOLDS
from recipes.sound import train_sound
from recipes.threats import train_threat


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the labelled data")
    parser.add_argument("--work", type=Path, default=DEFAULT_WORK, help="where features and made-up files are kept")
    return parser


class Recipe:
    """Trains the shipped heads on all the data, or with one fold left out."""

    def __init__(self, material: Material) -> None:
        self.material = material
        self._probes: dict[int | None, list[Head]] = {}

    @cached_property
    def pictures(self) -> Pictures:
        return Pictures(self.material)

    @cached_property
    def threat(self) -> Head:
        return train_threat(self.material)

    def probes(self, without: int | None) -> list[Head]:
        """The heads that read tokens: the first look, the second, and the sound's."""
        if without not in self._probes:
            first = self.pictures.first_look(lambda row: row.fold != without)
            second = self.pictures.second_look(first, lambda row: row.fold != without)
            sound = train_sound(self.material, [x for x in self.material.sounds if x.row.fold != without])
            self._probes[without] = [first, second, sound]
        return self._probes[without]

    @cached_property
    def scenes(self) -> list[Scene]:
        """Composed footage, each second scored by the probes that were trained without it."""
        material, scenes = self.material, []
        for fold in range(len(FOLDS)):
            scorer = Scorer(self.probes(fold), JOINED)
            rows = [row for row in material.footage if row.fold == fold]
            footage = material.encode(rows, scorer.dims, scorer.second_looks)
            sounds = [x for x in material.sounds if x.row.fold == fold and x.row not in rows]
            scenes += compose(fold, _pieces(scorer, footage), _pieces(scorer, sounds))
        return scenes

    def violence(self, without: int | None = None) -> list[Head]:
        """The heads for the six physical categories."""
        return [*self.probes(without), train_fusion(self.material, [x for x in self.scenes if x.fold != without])]

    def pipeline(self, without: int | None = None) -> Pipeline:
        first, *later = self.violence(without)
        heads = [first, self.pictures.fireball(), *later, self.threat, self.pictures.cues()]
        return self.material.pipe.replace(heads=heads, categories=DEFAULT_CATEGORIES)


def _pieces(scorer: Scorer, samples: Sequence[Sample]) -> list[Piece]:
    scored = zip(samples, scorer.logits([sample.clip for sample in samples]), strict=True)
    return [Piece(x.row, list(zip(x.clip.inside, logits, strict=True)), x.augmented) for x, logits in scored]


def save(pipe: Pipeline, output: Path) -> None:
    for head in pipe.heads:
        # Half the size in the wheel. They are widened again when loaded.
        head.fusion.half()
    pipe.save_pretrained(output)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--output", type=Path, default=SHIPPED, help="by default, the package's own folder")
    options = parser.parse_args()
    save(Recipe(Material(options.data, options.work)).pipeline(), options.output)
