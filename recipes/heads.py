"""How each shipped head is trained."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from explicitscan.encoders.extraction import MODALITIES
from torch import Tensor

from explicitscan import Pipeline
from explicitscan.categories import CUES, PHYSICAL
from explicitscan.encoders.motion import MOTION_DIM
from explicitscan.encoders.video import EXTRA_DIM
from explicitscan.fusion import Fusion, Head
from explicitscan.probes.picture import PictureFusion
from explicitscan.probes.pooled import PooledFusion
from explicitscan.probes.prompts import PromptFusion
from explicitscan.probes.violence import ViolenceFusion
from explicitscan.training import Settings
from explicitscan.training.calibration import fit_calibration
from explicitscan.training.fitting import Bag, fit, predict, seeded
from recipes import prompts
from recipes.material import Sample, stacked
from recipes.shared_data import stable_hash

FIGHT, CRASH = PHYSICAL.index("fight"), PHYSICAL.index("car_accident")
# What a source's clips of one label weigh together, for fights and for crashes.
_SOURCE_WEIGHTS = {
    "surveillance": (1.0, 0.5),
    "hockey": (1.0, 0.3),
    "crowds": (1.0, 0.3),
    "traffic": (0.2, 1.0),
    "everyday": (1.5, 1.5),
    "fire": (0.2, 0.2),
    "guns": (0.0, 0.1),
    "roads": (0.1, 0.15),
}
# The share of normal clips that a category without labelled video may flag.
_FALSE_ALARMS = 0.004
# Log odds taken off again, since a few hundred short clips understate what hours of footage hold.
_CAUTION = 0.7
_THREAT_FALSE_ALARMS = 0.015
_FOLDS = 3
# The penalty leaves the picture's logits timid. Platt's scale and shift, from four folds of the unsealed groups.
# The shift for crashes is left out, since half of those clips hold one and hardly any real footage does.
_CALIBRATION = {"fight": (1.6, -0.25), "car_accident": (1.8, 0.0)}
_STIFFNESS = (4e-4, 5e-2)
_Bank = tuple[Tensor, list[list[int]], list[list[int]]]


def _dims(pipe: Pipeline) -> dict[str, int]:
    return {name: pipe.extractor.encoder(name).dim for name in MODALITIES}


def _head(pipe: Pipeline, fusion: Fusion, names: Sequence[str], *modalities: str, **fields: object) -> Head:
    encoders = {name: pipe.extractor.encoder(name).signature() for name in modalities}
    return Head(fusion, dict.fromkeys(names, 0.5), encoders, **fields)  # type: ignore[arg-type]


def _bag(sample: Sample, target: Sequence[float], weight: Sequence[float]) -> Bag:
    return Bag(sample.instances, torch.tensor(target, dtype=torch.float32), torch.tensor(weight, dtype=torch.float32))


def _bank(embeddings: Mapping[str, Tensor], groups: Sequence[tuple[Sequence[str], ...]]) -> _Bank:
    """The arguments of `Captions.fill`, from each category's captions for it and against it."""
    texts = sorted({text for pair in groups for group in pair for text in group})
    shows, against = ([[texts.index(text) for text in pair[side]] for pair in groups] for side in (0, 1))
    return torch.stack([embeddings[text] for text in texts]), shows, against


def _in_settings(acts: Sequence[str]) -> list[str]:
    return [setting.format(act) for act in acts for setting in prompts.SETTINGS]


def _from_captions(pipe: Pipeline, captions: Mapping[str, Tensor]) -> PictureFusion:
    pairs = [(prompts.ACTS[name], prompts.TWINS[name]) for name in PHYSICAL]
    acts = {act for pair in pairs for group in pair for act in group}
    means = {act: F.normalize(torch.stack([captions[t] for t in _in_settings([act])]).mean(0), dim=0) for act in acts}
    banks = [
        _bank(means, pairs),
        _bank(captions, [(_in_settings(own), [*_in_settings(twins), *prompts.EVERYDAY]) for own, twins in pairs]),
        _bank(captions, [(own, [*twins, *prompts.EVERYDAY]) for own, twins in pairs]),
    ]
    fusion = PictureFusion(_dims(pipe), len(PHYSICAL), [len(bank[0]) for bank in banks])
    for part, bank in zip((fusion.acts, fusion.scenes, fusion.everyday), banks, strict=True):
        part.fill(*bank)
    return fusion


def _set_bias_by_false_alarms(head: Head, samples: Sequence[Sample], columns: Sequence[int], share: float) -> None:
    """With no positives to learn from, put even odds where only `share` of normal clips lie above."""
    logits = predict(head, [_bag(sample, [0], [0]) for sample in samples if sample.row.label == "normal"])
    head.fusion.bias.data[columns] -= logits[:, columns].quantile(1 - share, 0)


def _frozen(sample: Sample) -> Sample:
    """The same views without their motion, as a photograph of the scene would give."""
    video = sample.instances[0]["video"].clone()
    video[:, 1 - EXTRA_DIM :] = 0
    return Sample(sample.row, [{"video": video[:1]}], True)


def train_picture(pipe: Pipeline, samples: Sequence[Sample], captions: Mapping[str, Tensor]) -> PictureFusion:
    fusion = _from_captions(pipe, captions)
    tokens = stacked(samples, "video")
    motion = tokens[tokens[:, 1 - EXTRA_DIM] > 0, -MOTION_DIM:]
    fusion.motion_mean, fusion.motion_scale = motion.mean(0), motion.std(0)
    fusion.consensus[[FIGHT, CRASH]] = torch.tensor([0.8, 1.0])
    fusion.stiffness = _STIFFNESS

    moving = [s for s in samples if not s.augmented and s.row.source in ("surveillance", "hockey", "crowds")]
    # A picture in which nothing moves is seldom a fight, so few of the fights are frozen.
    frozen = [s for i, s in enumerate(moving) if i % (8 if s.row.label == "fight" else 2) == 0]
    training = [*samples, *map(_frozen, frozen)]
    counts = Counter((sample.row.source, sample.row.label) for sample in training)
    bags = []
    for sample in training:
        weight = np.zeros(len(PHYSICAL))
        weight[[FIGHT, CRASH]] = (
            np.array(_SOURCE_WEIGHTS[sample.row.source]) / counts[sample.row.source, sample.row.label]
        )
        bags.append(_bag(sample, [sample.row.label == name for name in PHYSICAL], weight * len(training) / 9))
    head = _head(pipe, fusion, PHYSICAL, "video")
    others = [column for column in range(len(PHYSICAL)) if column not in (FIGHT, CRASH)]
    # Only fights and crashes have labelled video, so the other categories' weights are put back afterwards.
    start = {name: value.clone() for name, value in fusion.named_parameters()}
    with seeded(0):
        fit(head, bags, [], Settings(learning_rate=0.04, weight_decay=0, epochs=16, batch_size=128, warm_up=0))
    for name, value in fusion.named_parameters():
        value.data[others] = start[name].data[others]
    _set_bias_by_false_alarms(head, [s for s in samples if not s.augmented], others, _FALSE_ALARMS)
    fusion.bias.data[others] -= _CAUTION
    return fusion


def _train_pooled(
    pipe: Pipeline, modality: str, samples: Sequence[Sample], bags: Sequence[Bag], settings: Settings, width: int
) -> tuple[PooledFusion, np.ndarray]:
    """A fusion trained on everything, and each sample's first logit from one that didn't see its group."""

    def train(chosen: np.ndarray) -> Head:
        with seeded(0):
            fusion = PooledFusion(_dims(pipe), len(bags[0].target), modality, modality == "text", width)
            fusion.standardise(stacked([samples[i] for i in chosen[::3]], modality))
            head = _head(pipe, fusion, list(map(str, range(fusion.num_categories))), modality)
            fit(head, [bags[i] for i in chosen], [], settings)
        return head

    folds = np.array([stable_hash("calibration", sample.row.group) % _FOLDS for sample in samples])
    unseen = np.zeros(len(samples))
    for fold in range(_FOLDS):
        held = np.flatnonzero(folds == fold)
        unseen[held] = predict(train(np.flatnonzero(folds != fold)), [bags[i] for i in held])[:, 0].numpy()
    fusion = train(np.arange(len(samples))).fusion
    assert isinstance(fusion, PooledFusion)
    # Calibration is folded into the last layer.
    scale, shift = fit_calibration(unseen, np.array([float(bag.target[0]) for bag in bags]))
    last = fusion.network[-1]
    last.weight.data[0] *= scale
    last.bias.data[0] = last.bias.data[0] * scale + shift
    return fusion, unseen * scale + shift


def train_sound(pipe: Pipeline, samples: Sequence[Sample]) -> PooledFusion:
    bags = []
    for sample in samples:
        bang, shot = sample.row.label in ("gunshot", "explosion"), sample.row.label == "gunshot"
        # There are twice as many blasts as shots.
        bags.append(_bag(sample, [bang, shot], [1, bang * (0.6 if shot else 0.3)]))
    settings = Settings(learning_rate=2e-3, weight_decay=0.3, epochs=8, batch_size=64, modality_dropout=0, warm_up=0)
    return _train_pooled(pipe, "audio", samples, bags, settings, 64)[0]


def train_threat(pipe: Pipeline, samples: Sequence[Sample]) -> Head:
    # HateCheck repeats each template for seven groups of people.
    weights = [0.3 if sample.row.source == "hatecheck" and sample.row.label != "profanity" else 1 for sample in samples]
    bags = [_bag(sample, [sample.row.label == "threat"], [w]) for sample, w in zip(samples, weights, strict=True)]
    settings = Settings(learning_rate=1e-3, weight_decay=0.3, epochs=10, batch_size=64, modality_dropout=0, warm_up=0)
    fusion, unseen = _train_pooled(pipe, "text", samples, bags, settings, 128)
    harmless = [sample.row.label != "threat" and sample.row.source == "own" for sample in samples]
    threshold = float(torch.tensor(np.quantile(unseen[harmless], 1 - _THREAT_FALSE_ALARMS)).sigmoid())
    origin = "Shipped. Trained on HateCheck, XSTest and model-written lines."
    head = _head(pipe, fusion, ["threat"], "text", origin=origin)
    head.thresholds["threat"] = round(threshold, 2)
    return head


def join_violence(pipe: Pipeline, picture: PictureFusion, sound: PooledFusion) -> Head:
    fusion = ViolenceFusion(_dims(pipe), len(PHYSICAL), **picture.options())
    fusion.picture, fusion.sound = picture, sound
    origin = "Shipped. Captions, labelled fights and crashes, and labelled gunshots and explosions."
    sustained = ("fight", "riot", "car_accident", "abuse")
    head = _head(
        pipe,
        fusion.eval(),
        PHYSICAL,
        "video",
        "audio",
        uncalibrated=("riot", "abuse"),
        sustained=sustained,
        origin=origin,
    )
    head.thresholds.update(car_accident=0.55)
    return replace(head, calibration=_CALIBRATION)


def build_cues(pipe: Pipeline, samples: Sequence[Sample], captions: Mapping[str, Tensor]) -> Head:
    bank = _bank(captions, [(prompts.CUES[name][0], [*prompts.CUES[name][1], *prompts.EVERYDAY]) for name in CUES])
    fusion = PromptFusion(_dims(pipe), len(CUES), len(bank[0]))
    fusion.captions.fill(*bank)
    head = _head(pipe, fusion, CUES, "video", uncalibrated=CUES, origin="Shipped. Captions; used for severity only.")
    _set_bias_by_false_alarms(head, [s for s in samples if not s.augmented], range(len(CUES)), _FALSE_ALARMS / 2)
    return head
