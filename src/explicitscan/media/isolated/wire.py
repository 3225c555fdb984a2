"""Messages to and from a decoder process: a line of JSON, then any arrays' bytes."""

import json
from collections.abc import Sequence
from typing import IO, Any

import numpy as np

Message = tuple[dict[str, Any], list[np.ndarray]]


def send(pipe: IO[bytes], header: dict[str, Any], arrays: Sequence[np.ndarray] = ()) -> None:
    shapes = [(array.shape, array.dtype == np.uint8) for array in arrays]
    pipe.write(json.dumps([header, shapes]).encode() + b"\n")
    for array in arrays:
        pipe.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    pipe.flush()


def receive(pipe: Any) -> Message:
    """Raises EOFError if the other side has gone."""
    line = pipe.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    header, shapes = json.loads(line)
    arrays = [np.empty(shape, np.uint8 if is_picture else np.float32) for shape, is_picture in shapes]
    for array in arrays:
        if pipe.readinto(array.reshape(-1).view(np.uint8)) < array.nbytes:
            raise EOFError
    return header, arrays
