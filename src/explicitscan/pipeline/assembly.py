"""Choosing a pipeline's heads and categories, and checking that they fit its encoders."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch

from explicitscan.categories import CUES, DEFAULT_CATEGORIES, VIOLENT, Category, extend
from explicitscan.encoders.audio import AudioEncoder
from explicitscan.encoders.extraction import MODALITIES, Extractor
from explicitscan.encoders.slowfast import SlowFastEncoder
from explicitscan.encoders.text import TextEncoder
from explicitscan.errors import ExplicitScanError, ModelError, unknown
from explicitscan.fusion import PAPER_FUSIONS, Fusion, Head
from explicitscan.fusion.head import heads_for
from explicitscan.fusion.prompts import PromptFusion
from explicitscan.networks.siglip import embed_captions
from explicitscan.pipeline.storage import shipped_heads
from explicitscan.segmenter import Segmenter
from explicitscan.speech.transcriber import Transcriber
from explicitscan.summarizer import GitSummarizer

# Everyday captions are many, so together they may fit this much better, in log odds, before they outweigh a category.
_WORDS_BIAS = 1.0
_SAME_THING = 0.87


def assemble(
    extractor: Extractor,
    heads: Sequence[Head] | None,
    fusion: Fusion | type[Fusion] | None,
    categories: Iterable[str | Category] | None,
) -> tuple[list[Head], list[str]]:
    """A pipeline's heads, and the categories that it checks."""
    requested = extend([], categories)
    worded = [item for item in requested if isinstance(item, Category)]
    names = [item for item in requested if isinstance(item, str)]
    if isinstance(fusion, Fusion):
        heads = [_adopt(fusion, extractor, names)]
    elif heads is None:
        if fusion is not None:
            raise ExplicitScanError(
                f"{fusion.__name__} has no weights. Train it with finetune(pipe, data, fusion=...)."
            )
        heads = shipped_heads()
    heads = list(heads)

    available = list(
        dict.fromkeys([*(name for head in heads for name in head.categories if name not in CUES), "profanity"])
    )
    for name in names:
        if heads and name not in available:
            raise unknown("category", name, available)
    if not names and heads:
        names = available
    if len({category.name for category in worded}) < len(worded):
        raise ExplicitScanError("Two categories in words have the same name.")
    if worded:
        heads.append(_from_words(worded, extractor))
    for head in heads:
        _check_encoders(head, extractor)
    return heads, list(dict.fromkeys([*names, *(category.name for category in worded)]))


def uncalibrated(heads: Sequence[Head], categories: Sequence[str]) -> list[str]:
    """The categories whose last head was never fitted to labelled data."""
    return [name for name in categories if any(name in head.uncalibrated for head in heads_for(heads, [name])[-1:])]


def _adopt(fusion: Fusion, extractor: Extractor, names: Sequence[str]) -> Head:
    """A head for a `Fusion` that the caller has trained."""
    owned = list(names or DEFAULT_CATEGORIES)
    if fusion.num_categories != len(owned):
        owned = [name for name in owned if name != "profanity"]
    if fusion.num_categories != len(owned):
        raise ExplicitScanError(
            f"{type(fusion).__name__} has {fusion.num_categories} outputs. Name each in `categories`."
        )
    encoders = {name: extractor.encoder(name).signature() for name in MODALITIES if name in fusion.dims}
    return Head(fusion.eval(), dict.fromkeys(owned, 0.5), encoders, origin="Passed in by the caller.")


def _from_words(categories: Sequence[Category], extractor: Extractor) -> Head:
    cues = next(head for head in shipped_heads() if CUES[0] in head.categories)
    _check_encoders(cues, extractor, "A category in words")
    assert isinstance(cues.fusion, PromptFusion)
    # The captions that count against both cues are the everyday ones.
    everyday = cues.fusion.captions.embeddings[cues.fusion.captions.against.bool().all(0)]
    captions = list(dict.fromkeys(text for c in categories for text in (*c.descriptions, *c.counter_examples)))
    own = embed_captions(extractor.video.model, captions, extractor.video.compute)
    shows = [[captions.index(text) for text in category.descriptions] for category in categories]
    against = []
    for category, positive in zip(categories, shows, strict=True):
        # If the category is itself an everyday thing, the captions that describe it mustn't count against it.
        distinct = (everyday @ own[positive].T).amax(1) < _SAME_THING
        counter = [captions.index(text) for text in category.counter_examples]
        against.append(counter + (distinct.nonzero()[:, 0] + len(own)).tolist())
    fusion = PromptFusion(cues.fusion.dims, len(categories), len(own) + len(everyday))
    fusion.captions.fill(torch.cat([own, everyday]), shows, against)
    torch.nn.init.constant_(fusion.bias, _WORDS_BIAS)
    thresholds = {category.name: category.threshold for category in categories}
    origin = " ".join(f"{c.name}: {'; '.join(c.descriptions)}." for c in categories)
    return Head(
        fusion.eval(),
        thresholds,
        cues.encoders,
        uncalibrated=tuple(thresholds),
        origin=f"In words, uncalibrated. {origin}",
    )


def _check_encoders(head: Head, extractor: Extractor, what: str | None = None) -> None:
    for modality, expected in head.encoders.items():
        found = extractor.encoder(modality).signature()
        if found != expected:
            raise ModelError(
                f"{what or 'The head for ' + ', '.join(head.categories)} needs the {modality} encoder {expected}, and "
                f"this pipeline has {found}. Use that encoder, or pass heads=[] and train a new head with finetune."
            )


def paper_options(fusion: str | type[Fusion], options: dict[str, Any]) -> dict[str, Any]:
    """The constructor's arguments for the paper's system. The caller's `options` win."""
    if isinstance(fusion, str) and fusion not in PAPER_FUSIONS:
        raise unknown("fusion", fusion, PAPER_FUSIONS)
    hardware: dict[str, Any] = {"device": options.get("device"), "precision": options.get("precision", "float32")}
    return {
        "segmenter": Segmenter(window=60, bridge=0, release=1),
        "video_encoder": SlowFastEncoder(**hardware),
        "audio_encoder": AudioEncoder(**hardware),
        "transcriber": Transcriber("openai/whisper-medium", **hardware),
        "text_encoder": TextEncoder("distilbert/distilbert-base-uncased", tokens="pieces", **hardware),
        "summarizer": GitSummarizer(**hardware),
        "fusion": PAPER_FUSIONS[fusion] if isinstance(fusion, str) else fusion,
        "heads": [],
        "categories": [VIOLENT],
    } | options
