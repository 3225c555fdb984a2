"""Rebuild the shipped heads: python -m recipes.build"""

import argparse
from pathlib import Path

from explicitscan.categories import DEFAULT_CATEGORIES
from explicitscan.pipeline.storage import SHIPPED
from recipes import heads
from recipes.material import DEFAULT_WORK, Material
from recipes.shared_data import DEFAULT_DATA


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the labelled data")
    parser.add_argument("--work", type=Path, default=DEFAULT_WORK, help="where features and made-up files are kept")
    return parser


def build(material: Material, output: Path) -> None:
    pipe = material.pipe
    picture = heads.train_picture(pipe, material.pictures, material.captions)
    trained = [
        heads.join_violence(pipe, picture, heads.train_sound(pipe, material.sounds)),
        heads.train_threat(pipe, material.lines),
        heads.build_cues(pipe, material.pictures, material.captions),
    ]
    for head in trained:
        # Half the size in the wheel. They are widened again when loaded.
        head.fusion.half()
    pipe.replace(heads=trained, categories=DEFAULT_CATEGORIES).save_pretrained(output)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--output", type=Path, default=SHIPPED, help="by default, the package's own folder")
    options = parser.parse_args()
    build(Material(options.data, options.work), options.output)
