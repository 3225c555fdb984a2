"""An encoder's notes on one source, which its windows see in time order whichever threads encode them."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from explicitscan.threads import wait


class Memory:
    """Some windows' place in the queue for the notes. The first is made from the notes, and the rest by `following`."""

    def __init__(self, notes: dict[str, Any] | None = None) -> None:
        self._notes = {} if notes is None else notes
        self._earlier: Future[None] | None = None
        self._done: Future[None] = Future()
        self._in_turn = False

    def following(self) -> "Memory":
        memory = Memory(self._notes)
        memory._earlier = self._done
        return memory

    @contextmanager
    def turn(self) -> Iterator[dict[str, Any]]:
        """The notes, once all earlier windows are done with them. An encoder takes its turn every time, or never."""
        if self._earlier:
            wait(self._earlier)
        outermost, self._in_turn = not self._in_turn, True
        yield self._notes
        if outermost:
            self._done.set_result(None)
