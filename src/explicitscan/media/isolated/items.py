"""Frames, sound and lulls as messages."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple
from itertools import islice
from typing import Any

import av
import numpy as np

from explicitscan.media.base import Frame, Lull, Sound
from explicitscan.media.isolated.wire import Message
from explicitscan.media.picture import DecodedFrame, Geometry, Look

_COLOUR = ("colorspace", "color_range", "color_trc", "color_primaries", "chroma_location")


def pack(items: Iterable[Frame | Sound | Lull]) -> Message:
    described: list[dict[str, Any]] = []
    arrays: list[np.ndarray] = []
    for item in items:
        if isinstance(item, Lull):
            described.append({"lull": astuple(item)})
        elif isinstance(item, Sound):
            described.append({"sound": item.time})
            # The mix is the first row, and its channels, if it had several, are the rest.
            arrays.append(np.vstack([item.samples, *(() if item.channels is None else item.channels)]))
        elif isinstance(item, DecodedFrame):
            frame = item.pixels
            if any(plane.line_size < 0 for plane in frame.planes):
                frame = frame.reformat(format="rgb24")
            form, colour = (frame.width, frame.height, frame.format.name), [int(getattr(frame, x)) for x in _COLOUR]
            described.append({"frame": item.time, "form": form, "colour": colour, "look": astuple(item.look)})
            arrays += map(_rows, frame.planes)
    return {"items": described}, arrays


def unpack(message: Message) -> Iterator[Any]:
    """Copies of whatever items it holds."""
    arrays = iter(message[1])
    for item in message[0].get("items", ()):
        if "lull" in item:
            yield Lull(*item["lull"])
        elif "sound" in item:
            rows = next(arrays).copy()
            yield Sound(item["sound"], rows[0], rows[1:] if len(rows) > 1 else None)
        else:
            frame = av.VideoFrame(*item["form"])
            for name, value in zip(_COLOUR, item["colour"], strict=True):
                setattr(frame, name, value)
            for own, sent in zip(map(_rows, frame.planes), islice(arrays, len(frame.planes)), strict=True):
                # Rows are padded, and not always alike.
                width = min(own.shape[1], sent.shape[1])
                own[:, :width] = sent[:, :width]
            geometry, *rest = item["look"]
            yield DecodedFrame(frame, item["frame"], Look(Geometry(*geometry), *rest))


def _rows(plane: Any) -> np.ndarray:
    return np.frombuffer(plane, np.uint8).reshape(plane.height, -1)
