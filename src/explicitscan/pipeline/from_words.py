"""A head for categories that are defined in words."""

from collections.abc import Sequence
from typing import Any

import torch

from explicitscan.categories import CUES, Category
from explicitscan.encoders.base import Encoder
from explicitscan.errors import ModelError
from explicitscan.features.streams import Stream
from explicitscan.networks.precision import Device
from explicitscan.networks.siglip import embed_captions
from explicitscan.pipeline.saved_heads import shipped_heads
from explicitscan.probes.prompts import PromptProbe
from explicitscan.scoring import Head, Output
from explicitscan.scoring.head import describe_streams
from explicitscan.scoring.scorer import heads_for

# Everyday captions are many, so together they may fit this much better, in log odds, before they outweigh a category.
_BIAS = 1.0
_SAME_THING = 0.87


def everyday_captions(video: Encoder[Any]) -> torch.Tensor | None:
    """Unit vectors for our captions of harmless footage, if they lie in this encoder's space."""
    (cues,) = heads_for(shipped_heads(), CUES)
    assert isinstance(cues.fusion, PromptProbe)
    if not Stream("video", video).fits(cues.streams["video"]):
        return None
    # The captions that count against both cues are the everyday ones.
    return cues.fusion.captions.embeddings[cues.fusion.captions.against.bool().all(0)]


def heads(own: Sequence[Category], streams: dict[str, Encoder[Any]], device: Device) -> list[Head]:
    categories, video = [category for category in own if category.descriptions], streams["video"]
    if not categories:
        return []
    if (everyday := everyday_captions(video)) is None:
        raise ModelError(f"A category in words needs the default video encoder, and this pipeline has {video.model}.")
    captions = list(dict.fromkeys(text for c in categories for text in (*c.descriptions, *c.counter_examples)))
    embedded = embed_captions(video.model, captions, video.compute)
    shows = [[captions.index(text) for text in category.descriptions] for category in categories]
    against = []
    for category, positive in zip(categories, shows, strict=True):
        # If the category is itself an everyday thing, the captions that describe it mustn't count against it.
        distinct = (everyday @ embedded[positive].T).amax(1) < _SAME_THING
        counter = [captions.index(text) for text in category.counter_examples]
        against.append(counter + (distinct.nonzero()[:, 0] + len(embedded)).tolist())
    bank = torch.cat([embedded, everyday])
    probe = PromptProbe({"video": video.dim}, len(categories), *bank.shape)
    probe.captions.fill(bank, shows, against)
    torch.nn.init.constant_(probe.bias, _BIAS)
    outputs = tuple(Output(category.name, category.threshold) for category in categories)
    origin = " ".join(["In words, uncalibrated.", *(f"{c.name}: {'; '.join(c.descriptions)}." for c in categories)])
    return [Head(probe.eval(), outputs, describe_streams([Stream("video", video)]), origin=origin)]
