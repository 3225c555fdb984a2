"""Giving up on a splice."""

from collections.abc import Iterator
from contextlib import contextmanager

import av


class Unspliceable(Exception):
    """Splicing this track can't be shown to be safe, so it must be encoded whole."""


def require(condition: object, what: str) -> None:
    if not condition:
        raise Unspliceable(f"splicing needs {what}")


@contextmanager
def coding() -> Iterator[None]:
    """Damage, and a form that an encoder refuses, are for the whole encoding to deal with."""
    try:
        yield
    except (av.FFmpegError, ValueError) as error:
        raise Unspliceable(str(error)) from error
