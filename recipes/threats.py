"""The head that reads what is said, and finds threats."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from explicitscan.features.encoded import Encoded, Excerpt, Line, Timed
from explicitscan.results import Utterance
from explicitscan.scoring import Head, Output
from explicitscan.training import Settings
from explicitscan.training.calibration import fit_calibration
from explicitscan.training.fitting import predict
from recipes.material import Material, Sample
from recipes.pooled import bag_of, train_pooled
from recipes.shared_data import FOLDS, Row, read_table

_THREAT_FALSE_ALARMS = 0.015


def lines(material: Material) -> list[Sample]:
    with Path(__file__).with_name("lines.csv").open(encoding="utf-8", newline="") as file:
        own = [Row(line["text"], line["label"], "own", line["group"]) for line in csv.DictReader(file)]
    rows = read_table(material.data, "text") + own
    # Transcripts and subtitles often lack capitals and punctuation, or are all capitals.
    plain = ["".join(c for c in row.item.lower() if c.isalnum() or c in " '") or row.item for row in rows]
    texts = [row.item for row in rows] + plain
    tokens = material.embed("text", texts)

    def alone(text: str) -> Excerpt:
        line = Line(Utterance(0, 1, text), {"text": Timed(tokens[text][None], torch.zeros(1))})
        return Excerpt.of([Encoded(0, 1, speech=[line])])

    return [Sample(row, alone(text), i >= len(rows)) for i, (row, text) in enumerate(zip(rows * 2, texts, strict=True))]


def train_threat(material: Material) -> Head:
    samples = lines(material)
    # HateCheck repeats each template for seven groups of people.
    weights = [0.3 if x.row.source == "hatecheck" and x.row.label != "profanity" else 1 for x in samples]
    bags = [bag_of(sample, [sample.row.label == "threat"], [w]) for sample, w in zip(samples, weights, strict=True)]

    def train(chosen: np.ndarray) -> Head:
        return train_pooled(
            material, "text", ["threat"], [bags[i] for i in np.flatnonzero(chosen)], 128, Settings(epochs=10)
        )

    folds, unseen = np.array([sample.row.fold for sample in samples]), np.zeros(len(samples))
    for fold in range(len(FOLDS)):
        unseen[folds == fold] = predict(train(folds != fold), [bags[i] for i in np.flatnonzero(folds == fold)])[:, 0]
    scale, shift = fit_calibration(unseen, np.array([float(bag.target[0]) for bag in bags]))
    harmless = [sample.row.label != "threat" and sample.row.source == "own" for sample in samples]
    threshold = torch.tensor(np.quantile(unseen[harmless], 1 - _THREAT_FALSE_ALARMS) * scale + shift).sigmoid()
    return replace(
        train(folds >= 0),
        outputs=(Output("threat", round(float(threshold), 2), scale, shift, calibrated=True),),
        window=None,
        step=None,
        origin="Shipped. Trained on HateCheck, XSTest and model-written lines.",
    )
