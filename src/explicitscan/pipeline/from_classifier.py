"""Heads and streams for categories that someone else's classifier finds."""

import os
from collections.abc import Sequence
from typing import Any

from explicitscan.categories import Category
from explicitscan.encoders.base import Encoder
from explicitscan.encoders.classifier import ClassifierEncoder, FunctionEncoder
from explicitscan.features.streams import Stream
from explicitscan.networks.precision import Device
from explicitscan.probes.highest import HighestProbe
from explicitscan.scoring import Head, Output
from explicitscan.scoring.head import describe_streams


def heads(own: Sequence[Category], streams: dict[str, Encoder[Any]], device: Device) -> list[Head]:
    # Categories that take different labels of one model share one run of it.
    groups: dict[str, list[Category]] = {}
    for category in own:
        if category.model is not None:
            groups.setdefault(category.model if isinstance(category.model, str) else category.key, []).append(category)
    found = []
    for group in groups.values():
        stream = stream_for(group, device)
        streams[stream.name] = stream.encoder
        probe = HighestProbe({stream.name: len(group)}, len(group))
        outputs = tuple(Output(category.name, category.threshold) for category in group)
        origin = f"From a classifier, uncalibrated: {stream.encoder.model}."
        found.append(Head(probe.eval(), outputs, describe_streams([stream]), origin=origin))
    return found


def stream_for(group: Sequence[Category], device: Device = None) -> Stream:
    """The stream of some categories that have one model."""
    name, first = f"{'+'.join(category.name for category in group)}_classifier", group[0]
    if callable(first.model):
        return Stream(name, FunctionEncoder(first.name, first.model, first.key))
    model = os.path.abspath(str(first.model)) if os.path.isdir(str(first.model)) else str(first.model)
    encoder = ClassifierEncoder(model, labels={category.name: category.labels for category in group}, device=device)
    encoder.check_labels()
    return Stream(name, encoder)
