"""A head to JSON values and a weights file, and back."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import torch

from explicitscan.errors import ModelError
from explicitscan.fusion import FUSIONS, Fusion
from explicitscan.hub import saved
from explicitscan.probes.action import ActionProbe
from explicitscan.probes.appearance import AppearanceProbe
from explicitscan.probes.context import ContextFusion
from explicitscan.probes.highest import HighestProbe
from explicitscan.probes.lone_peaks import LonePeakProbe
from explicitscan.probes.lookalikes import LookalikeFusion
from explicitscan.probes.picture import PictureProbe
from explicitscan.probes.pooled import PooledProbe
from explicitscan.probes.prompts import PromptProbe
from explicitscan.probes.violence import ViolenceFusion
from explicitscan.scoring import Head, Output

SHIPPED = Path(__file__).parents[1] / "data" / "default"
#: Turns tensors into a file's name.
Store = Callable[[dict[str, torch.Tensor]], str]
_PROBES = (ActionProbe, AppearanceProbe, ContextFusion, HighestProbe, LookalikeFusion, PooledProbe, PromptProbe)
# Only pipelines saved in format 1 have these.
_RETIRED = (LonePeakProbe, PictureProbe, ViolenceFusion)
# A saved name can only ever select one of these, or a class that the caller passes.
_BUILT_IN: dict[str, type[Fusion]] = {kind.__name__: kind for kind in (*_PROBES, *_RETIRED, *FUSIONS.values())}


def is_custom(head: Head) -> bool:
    return type(head.fusion) not in _BUILT_IN.values()


def describe_head(head: Head, store: Store | None) -> dict[str, Any]:
    """Without `store`, the weights are only identified."""
    name, options, weights = type(head.fusion).__name__, head.fusion.options(), head.fusion.state_dict()
    if store:
        try:
            json.dumps(options)
        except (TypeError, ValueError) as error:
            raise ModelError(
                f"Can't save {name}: its constructor's arguments must be JSON values, and {error}. "
                "Pass plain values, or define options() to return some that rebuild it."
            ) from error
    return {
        "fusion": name,
        "custom": is_custom(head),
        "dims": head.fusion.dims,
        "options": options,
        "weights": (store(weights) if store else head.digest) if weights else None,
        "outputs": [asdict(output) for output in head.outputs],
        "streams": dict(head.streams),
        "window": head.window,
        "step": head.step,
        "second_look": dict(head.second_look),
        "origin": head.origin,
    }


def load_head(folder: Path, entry: dict[str, Any], classes: Sequence[Any]) -> Head:
    name = entry["fusion"]
    given = {getattr(kind, "__name__", None): kind for kind in classes}
    kind = given.get(name) if entry["custom"] else _BUILT_IN[name]
    if kind is None:
        raise ModelError(
            f"This pipeline has a custom head, {name}, and loading never runs saved code. "
            f"Import the class and pass fusion={name}."
        )
    try:
        # Building a module draws random numbers, which mustn't disturb the caller's own.
        with torch.random.fork_rng(devices=[]):
            fusion = kind(entry["dims"], len(entry["outputs"]), **entry["options"])
        fusion.load_state_dict(saved.read_weights(folder, entry["weights"]) if entry["weights"] else {})
    except (RuntimeError, TypeError) as error:
        raise ModelError(f"The saved head doesn't fit {name}. Has the class changed? {error}") from error
    outputs = tuple(Output(**output) for output in entry["outputs"])
    plain = {key: entry[key] for key in ("streams", "window", "step", "second_look", "origin")}
    return Head(fusion.eval(), outputs, **plain)


@cache
def shipped_heads() -> tuple[Head, ...]:
    folder, config = saved.open_folder(SHIPPED)
    return tuple(load_head(folder, head, []) for head in config["heads"])
