"""A pipeline to a folder and back."""

import hashlib
import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from explicitscan.categories import extend
from explicitscan.encoders.audio import AudioEncoder
from explicitscan.encoders.slowfast import SlowFastEncoder
from explicitscan.encoders.text import TextEncoder
from explicitscan.encoders.video import VideoEncoder
from explicitscan.errors import ModelError
from explicitscan.files import StrPath
from explicitscan.fusion import PAPER_FUSIONS, Fusion, Head, LinearFusion
from explicitscan.fusion.lookalikes import LookalikeFusion
from explicitscan.fusion.picture import PictureFusion
from explicitscan.fusion.pooled import PooledFusion
from explicitscan.fusion.prompts import PromptFusion
from explicitscan.fusion.violence import ViolenceFusion
from explicitscan.hub import saved
from explicitscan.hub.card import model_card
from explicitscan.rating import Profanity
from explicitscan.segmenter import Segmenter
from explicitscan.speech.transcriber import Transcriber
from explicitscan.summarizer import GitSummarizer, Summarizer
from explicitscan.version import __version__

if TYPE_CHECKING:
    from explicitscan.pipeline.pipeline import Pipeline

SHIPPED = Path(__file__).parents[1] / "data" / "default"
STAGES = ("video_encoder", "audio_encoder", "transcriber", "text_encoder", "summarizer")
# A saved name can only ever select one of these, or a class that the caller passes.
_BUILT_IN: dict[str, Any] = {
    built_in.__name__: built_in
    for built_in in (
        *(VideoEncoder, SlowFastEncoder, AudioEncoder, Transcriber, TextEncoder, Summarizer, GitSummarizer),
        *(
            LinearFusion,
            LookalikeFusion,
            PictureFusion,
            PooledFusion,
            PromptFusion,
            ViolenceFusion,
            *PAPER_FUSIONS.values(),
        ),
    )
}


def _is_custom(thing: object) -> bool:
    return _BUILT_IN.get(type(thing).__name__) is not type(thing)


def describe(pipe: "Pipeline", store: Callable[[dict[str, torch.Tensor]], str] | None = None) -> dict[str, Any]:
    """Everything that decides a pipeline's answers, as JSON values. `store` turns tensors into a file's name."""
    stages = {}
    for role in STAGES:
        stage = getattr(pipe, role)
        stages[role] = {
            "class": type(stage).__name__,
            "custom": _is_custom(stage),
            "config": stage.config(),
            "version": stage.version,
        }
        if weights := getattr(stage, "weights", None):
            stages[role]["weights"] = store(weights) if store else stage.signature()
    heads = [
        {field.name: getattr(head, field.name) for field in fields(head)}
        | {
            "fusion": type(head.fusion).__name__,
            "custom": _is_custom(head.fusion),
            "dims": head.fusion.dims,
            "options": head.fusion.options(),
            "weights": store(head.fusion.state_dict()) if store else head.digest,
        }
        for head in pipe.heads
    ]
    return {
        "written_by": __version__,
        "categories": pipe.categories,
        "rating": pipe.rating,
        "segmenter": pipe.segmenter.config(),
        "stages": stages,
        "heads": heads,
        # The shipped list isn't frozen into the folder.
        "profanity": None if store and pipe.profanity.words == Profanity().words else pipe.profanity.words,
    }


def custom_parts(pipe: "Pipeline") -> dict[str, Any]:
    """The options that `from_pretrained` needs to reload a pipeline, since a saved one holds no code."""
    stages = {role: getattr(pipe, role) for role in STAGES if _is_custom(getattr(pipe, role))}
    return stages | {"fusion": [type(head.fusion) for head in pipe.heads if _is_custom(head.fusion)] or None}


def fingerprint(pipe: "Pipeline", *options: object) -> str:
    return hashlib.sha256(json.dumps([describe(pipe), options], sort_keys=True, default=repr).encode()).hexdigest()[:16]


def save(pipe: "Pipeline", folder: StrPath) -> None:
    writer = saved.FolderWriter(folder)
    config = describe(pipe, writer.add_weights)
    writer.finish(config, model_card(config))


def load(name: StrPath, options: dict[str, Any]) -> dict[str, Any]:
    """The constructor's arguments for a saved pipeline. The caller's `options` win."""
    folder, config = saved.open_folder(name)
    given = options.get("fusion")
    classes = list(given) if isinstance(given, list | tuple) else [given] if isinstance(given, type) else []
    options = {key: value for key, value in options.items() if value is not None and not (key == "fusion" and classes)}
    try:
        arguments = {
            "segmenter": Segmenter(**config["segmenter"]),
            "profanity": Profanity(config["profanity"]),
            "rating": config["rating"],
            "heads": [_load_head(folder, head, classes) for head in config["heads"]],
            **{
                role: _load_stage(folder, role, config["stages"][role], options)
                for role in STAGES
                if role not in options
            },
        }
        categories = extend(config["categories"], options.get("categories"))
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise ModelError(
            f"Can't load {name}: its config.json is not valid ({type(error).__name__}: {error})."
        ) from error
    return arguments | options | {"categories": categories}


@cache
def shipped_heads() -> tuple[Head, ...]:
    folder, config = saved.open_folder(SHIPPED)
    return tuple(_load_head(folder, head, []) for head in config["heads"])


def _load_stage(folder: Path, role: str, entry: dict[str, Any], options: dict[str, Any]) -> Any:
    if entry["custom"]:
        raise ModelError(f"This pipeline was saved with a custom {role}. Pass {role}={entry['class']}(...) to load it.")
    hardware = {key: options[key] for key in ("device", "precision") if key in options}
    stage = _BUILT_IN[entry["class"]](**entry["config"] | hardware)
    return stage.with_weights(saved.read_weights(folder, entry["weights"])) if "weights" in entry else stage


def _load_head(folder: Path, entry: dict[str, Any], classes: Sequence[type[Fusion]]) -> Head:
    name = entry["fusion"]
    fusion_class = {given.__name__: given for given in classes}.get(name) if entry["custom"] else _BUILT_IN[name]
    if fusion_class is None:
        raise ModelError(
            f"This pipeline has a custom head, {name}, and loading never runs saved code. "
            f"Import the class and pass fusion={name}."
        )
    # Building a module draws random numbers, which mustn't disturb the caller's own.
    with torch.random.fork_rng(devices=[]):
        fusion = fusion_class(entry["dims"], len(entry["thresholds"]), **entry["options"])
    try:
        fusion.load_state_dict(saved.read_weights(folder, entry["weights"]))
    except RuntimeError as error:
        raise ModelError(f"The saved weights don't fit {name}. Has the class changed? {error}") from error
    plain = {key: entry[key] for key in ("thresholds", "encoders", "adds", "calibration", "origin")}
    return Head(fusion.eval(), uncalibrated=tuple(entry["uncalibrated"]), sustained=tuple(entry["sustained"]), **plain)


def model_names(
    pipe: "Pipeline", heads: Sequence[Head], modalities: Collection[str], summarize: bool
) -> dict[str, str]:
    """What a report records about the models that made it."""
    used = {f"{name}_encoder" for name in modalities} | ({"transcriber"} if "text" in modalities else set())
    stages = {role: getattr(pipe, role) for role in STAGES if role in used or (summarize and role == "summarizer")}
    return {
        "explicitscan": __version__,
        **{role: f"{stage.model} ({stage.compute})" for role, stage in stages.items()},
        "heads": ", ".join(f"{type(head.fusion).__name__} {head.digest}" for head in heads),
    }
