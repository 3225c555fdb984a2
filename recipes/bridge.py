"""Fit the map from the multilingual text model's tokens to the English one's: python -m recipes.bridge

It uses no labels and no head. A ridge regression learns it from English lines that both models read. Some translations
then show which directions only tell languages apart, and it is made blind to those.
"""

import csv
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor

from explicitscan import TextEncoder
from explicitscan.encoders.text import BRIDGE, MULTILINGUAL_MODEL
from explicitscan.files import atomic_path
from recipes.material import Material
from recipes.shared_data import DEFAULT_DATA
from recipes.threats import lines

_RIDGE, _TRANSLATION_WEIGHT, _RANK = 1500.0, 10.0, 384


def fit(material: Material, encoder: TextEncoder) -> dict[str, Tensor]:
    said = {line.utterance.text: line for sample in lines(material) for line in sample.clip.inside[0].speech}
    source = torch.cat(encoder.encode(said)).double()
    target = torch.cat([line.streams["text"].tokens for line in said.values()]).double()
    with Path(__file__).with_name("translations.csv").open(encoding="utf-8", newline="") as file:
        english, *others = (torch.cat(encoder.encode(texts[1:])) for texts in zip(*csv.reader(file), strict=True))
    spread, scale = source.std(0), target.std(0)
    inputs, drift = (source - source.mean(0)) / spread, torch.cat([other - english for other in others]) / spread
    penalty = _TRANSLATION_WEIGHT * drift.T @ drift + _RIDGE * torch.eye(len(spread))
    weights = torch.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ ((target - target.mean(0)) / scale))
    # Keeping the directions in which the answers vary most makes the file a quarter of the size.
    directions = torch.linalg.eigh(weights.T @ (inputs.T @ inputs) @ weights).eigenvectors[:, -_RANK:]
    down, up = (weights @ directions / spread[:, None]).half(), (directions.T * scale).half()
    bias = target.mean(0) - source.mean(0) @ down.double() @ up.double()
    return {"down": down.contiguous(), "up": up.contiguous(), "bias": bias.float()}


if __name__ == "__main__":
    with atomic_path(BRIDGE) as draft:
        save_file(fit(Material(DEFAULT_DATA), TextEncoder(MULTILINGUAL_MODEL, precision="float32")), draft)
