"""Blocking work for an event loop. Cancelling the task stops the work."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import suppress
from typing import TypeVar

from explicitscan import stopping
from explicitscan.threads import Crew

T = TypeVar("T")


async def _on(crew: Crew, stop: stopping.Stop, function: Callable[[], T]) -> T:
    with stopping.within(stop):
        done = asyncio.wrap_future(crew.submit(function))
    try:
        return await asyncio.shield(done)
    except asyncio.CancelledError:
        stop.set()
        # The caller may close the source as soon as this returns.
        with suppress(Exception):
            await done
        raise


async def awaited(function: Callable[[], T]) -> T:
    return await _on(Crew(), stopping.child(), function)


async def each(items: Generator[T, None, None]) -> AsyncGenerator[T, None]:
    """A generator's items, none of which is None."""
    crew, stop = Crew(), stopping.child()
    try:
        while (item := await _on(crew, stop, lambda: next(items, None))) is not None:
            yield item
    finally:
        stop.set()
        await _on(crew, stop, items.close)
