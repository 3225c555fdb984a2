"""Messages to and from a decoder process: a line of JSON, and any arrays' bytes."""

import json
import math
import mmap
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

Message = tuple[dict[str, Any], list[np.ndarray]]
# Enough for a reply of 1080p frames. Only the pages that are used take memory.
_SHARED_BYTES = 32 << 20


def new_shared_memory() -> list[int]:
    """A descriptor for both ends to map, where the system has such a thing. It is far cheaper than a pipe."""
    if not hasattr(os, "memfd_create"):
        return []
    os.ftruncate(descriptor := os.memfd_create("explicitscan"), _SHARED_BYTES)
    return [descriptor]


class Wire:
    """One end of a conversation in which the two sides take turns.

    Args:
        shared: From `new_shared_memory`. Arrays that don't fit in it follow their line.
    """

    def __init__(self, incoming: Any, outgoing: Any, shared: Sequence[int]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._shared = np.frombuffer(mmap.mmap(shared[0], 0) if shared else b"", np.uint8)

    def send(self, header: dict[str, Any], arrays: Sequence[np.ndarray] = ()) -> None:
        forms = [(array.shape, array.dtype == np.uint8) for array in arrays]
        places = self._places(forms)
        for place, array in zip(places or (), arrays, strict=False):
            place[:] = array
        self._outgoing.write(json.dumps([header, forms]).encode() + b"\n")
        for array in arrays if places is None else ():
            self._outgoing.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        self._outgoing.flush()

    def receive(self) -> Message:
        """The arrays last only until the next message.

        Raises:
            EOFError: If the other side has gone.
        """
        line = self._incoming.readline()
        if not line.endswith(b"\n"):
            raise EOFError
        header, forms = json.loads(line)
        if (arrays := self._places(forms)) is None:
            arrays = [np.empty(shape, _type(is_bytes)) for shape, is_bytes in forms]
            if any(self._incoming.readinto(array.reshape(-1).view(np.uint8)) < array.nbytes for array in arrays):
                raise EOFError
        return header, arrays

    def close(self) -> None:
        """Let go of the shared memory."""
        self._shared = np.empty(0, np.uint8)

    def _places(self, forms: Sequence[tuple[Sequence[int], bool]]) -> list[np.ndarray] | None:
        places, start = [], 0
        for shape, is_bytes in forms:
            size = math.prod(shape) * np.dtype(_type(is_bytes)).itemsize
            if start + size > len(self._shared):
                return None
            places.append(self._shared[start : start + size].view(_type(is_bytes)).reshape(shape))
            start += -size % 64 + size
        return places


def _type(is_bytes: bool) -> type[np.generic]:
    return np.uint8 if is_bytes else np.float32
