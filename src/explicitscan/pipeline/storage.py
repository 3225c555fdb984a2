"""A pipeline to a folder and back."""

import hashlib
import json
from pathlib import Path
from typing import Any

from explicitscan.categories import Category, extend
from explicitscan.encoders.classifier import ClassifierEncoder, FunctionEncoder
from explicitscan.encoders.slowfast import SlowFastEncoder
from explicitscan.errors import ModelError
from explicitscan.features.streams import DEFAULT_STREAMS, MODALITIES
from explicitscan.files import StrPath
from explicitscan.fusion import Fusion
from explicitscan.fusion.named import class_of
from explicitscan.hub import backbones, saved
from explicitscan.hub.card import model_card
from explicitscan.pipeline.assembly import as_thresholds
from explicitscan.pipeline.from_classifier import stream_for
from explicitscan.pipeline.migration import migrate
from explicitscan.pipeline.parts import Parts
from explicitscan.pipeline.saved_heads import Store, describe_head, is_custom, load_head
from explicitscan.rating import Profanity
from explicitscan.segmenter import Segmenter
from explicitscan.speech.transcriber import Transcriber
from explicitscan.stage import ModelStage
from explicitscan.summarizer import GitSummarizer, Summarizer
from explicitscan.version import __version__

_STAGES: tuple[type, ...] = (
    *DEFAULT_STREAMS.values(),
    SlowFastEncoder,
    ClassifierEncoder,
    Transcriber,
    Summarizer,
    GitSummarizer,
)
# A saved name can only ever select one of these.
_BUILT_IN: dict[str, Any] = {kind.__name__: kind for kind in _STAGES}


def _choices(pipe: Parts, store: Store | None) -> dict[str, Any]:
    """All but the stages with models, as JSON values."""
    return {
        "written_by": __version__,
        "categories": pipe.categories,
        "sensitivity": pipe.sensitivity,
        "thresholds": dict(pipe.fixed_thresholds),
        "rating": pipe.rating,
        "segmenter": pipe.segmenter.config(),
        "heads": [describe_head(head, store) for head in pipe.heads],
        # The shipped list isn't frozen into the folder.
        "profanity": pipe.profanity.custom_words if store else pipe.profanity.words,
    }


def fingerprint(pipe: Parts, summarize: bool, *options: object) -> str:
    """A digest of everything that decides a scan's answer."""
    stages = {role: stage.identity() for role, stage in pipe.stages_in_use(summarize).items()}
    described = json.dumps([_choices(pipe, None), stages, options], sort_keys=True, default=repr)
    return hashlib.sha256(described.encode()).hexdigest()[:16]


def save(pipe: Parts, folder: StrPath) -> None:
    writer = saved.FolderWriter(folder)
    config = _choices(pipe, writer.add_weights)
    config["streams"] = {name: _describe_stage(x, writer.add_weights) for name, x in _saved_streams(pipe).items()}
    config["stages"] = {
        role: _describe_stage(getattr(pipe, role), writer.add_weights) for role in ("transcriber", "summarizer")
    }
    writer.finish(config, model_card(config))


def _saved_streams(pipe: Parts) -> dict[str, ModelStage]:
    wanted = {*MODALITIES, *(name for head in pipe.heads for name in head.encoded)}
    return {name: encoder for name, encoder in pipe.streams.items() if name in wanted}


def _is_custom(stage: ModelStage) -> bool:
    return type(stage) not in _STAGES


def _describe_stage(stage: ModelStage, store: Store) -> dict[str, Any]:
    entry = {"class": type(stage).__name__, "custom": _is_custom(stage), "config": stage.config()}
    weights = getattr(stage, "weights", None)
    return entry | ({"weights": store(weights)} if weights else {})


def custom_parts(pipe: Parts) -> dict[str, Any]:
    """The options that `from_pretrained` needs to reload a pipeline, since a saved one holds no code."""
    stages = {role: stage for role in ("transcriber", "summarizer") if _is_custom(stage := getattr(pipe, role))}
    return stages | {
        "streams": {name: encoder for name, encoder in _saved_streams(pipe).items() if _is_custom(encoder)},
        "fusion": [type(head.fusion) for head in pipe.heads if is_custom(head)],
    }


def load(name: StrPath, options: dict[str, Any]) -> dict[str, Any]:
    """The constructor's arguments for a saved pipeline. The caller's `options` win."""
    folder, config = saved.open_folder(name)
    options = {key: value for key, value in options.items() if value is not None}
    given = () if isinstance(options.get("fusion"), Fusion) else options.pop("fusion", ())
    classes = [class_of(fusion) for fusion in (given if isinstance(given, list | tuple) else [given])]
    requested = extend([], options.pop("categories", None))
    streams = {x: options[f"{x}_encoder"] for x in MODALITIES if f"{x}_encoder" in options} | options.pop("streams", {})
    try:
        config = migrate(config, saved.format_of(config))
        heads = [load_head(folder, head, classes) for head in config["heads"]]
        # A head is given the very model that it was trained on, whatever its publisher has done since.
        revisions = {x: head.streams[x]["revision"] for head in heads for x in head.encoded}
        for stream, entry in config["streams"].items():
            if stream in streams:
                continue
            if entry["class"] == FunctionEncoder.__name__:
                category = _function_for(stream, requested)
                streams[stream] = stream_for([category]).encoder
                # It only supplies the function, if what was learnt on top of it would otherwise be lost.
                if sum(category.name in head.categories for head in heads) > 1:
                    requested = [x for x in requested if x is not category]
            else:
                argument = f"{stream}_encoder={{}}" if stream in MODALITIES else f"streams={{{{{stream!r}: {{}}}}}}"
                streams[stream] = _load_stage(folder, entry, argument, options, revisions.get(stream))
        for role, entry in config["stages"].items():
            options[role] = options.get(role) or _load_stage(folder, entry, f"{role}={{}}", options)
        arguments = {
            "segmenter": Segmenter(**config["segmenter"]),
            "profanity": Profanity(config["profanity"]),
            "heads": heads,
            **{key: config[key] for key in ("rating", "sensitivity")},
            **options,
            "streams": streams,
            "categories": extend(config["categories"], requested),
            "thresholds": {**config["thresholds"], **as_thresholds(options.get("thresholds"))},
        }
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise ModelError(
            f"Can't load {name}: its config.json is not valid ({type(error).__name__}: {error})."
        ) from error
    return arguments


def _function_for(stream: str, requested: list[str | Category]) -> Category:
    for item in requested:
        if isinstance(item, Category) and callable(item.model) and stream_for([item]).name == stream:
            return item
    name = stream.rpartition("_")[0]
    raise ModelError(
        f"This pipeline finds {name!r} with a function, and loading never runs saved code. "
        f"Pass it again: categories=[Category.from_classifier({name!r}, function, ...)]."
    )


def _load_stage(
    folder: Path, entry: dict[str, Any], argument: str, options: dict[str, Any], revision: str | None = None
) -> Any:
    if entry["custom"]:
        example = argument.format(f"{entry['class']}(...)")
        raise ModelError(f"This pipeline was saved with a custom stage. Pass {example} to load it.")
    hardware = {key: options[key] for key in ("device", "precision") if key in options}
    model = backbones.at_revision(entry["config"]["model"], revision)
    stage = _BUILT_IN[entry["class"]](**entry["config"] | hardware | {"model": model})
    return stage.with_weights(saved.read_weights(folder, entry["weights"])) if "weights" in entry else stage
