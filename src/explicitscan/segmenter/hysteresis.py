"""Window scores become runs."""

from dataclasses import dataclass


@dataclass
class Run:
    """Consecutive windows of one category, by index. `stop` is one past the last."""

    category: str
    first: int
    stop: int


class Hysteresis:
    """Follows one category's scores.

    A run is kept if it reaches `threshold`, and extends both ways while scores stay at `release` or above. Up to
    `bridge` quiet windows inside it don't end it, so that a pause in a fight doesn't make two.
    """

    def __init__(self, category: str, threshold: float, release: float, bridge: int) -> None:
        self._category, self._threshold, self._release, self._bridge = category, threshold, release, bridge
        self._index = 0
        #: The run that has reached the threshold and may still grow.
        self.open: Run | None = None
        self._rising: int | None = None

    @property
    def earliest(self) -> int:
        """The first window that a run yet to be returned could include."""
        if self.open:
            return self.open.first
        return self._index if self._rising is None else self._rising

    def feed(self, score: float) -> Run | None:
        """Take the next window's score, and return a run if one is now final."""
        index, self._index = self._index, self._index + 1
        if score < self._release:
            self._rising = None
        elif self._rising is None:
            self._rising = index
        if self._rising is not None:
            if self.open and (score >= self._threshold or self.open.stop == index):
                self.open.stop = index + 1
            elif score >= self._threshold:
                self.open = Run(self._category, self._rising, index + 1)
        quiet_until = self._index if self._rising is None else self._rising
        if self.open and (quiet_until - self.open.stop > self._bridge or index - self.open.stop > 2 * self._bridge):
            return self.flush()
        return None

    def flush(self) -> Run | None:
        """End the open run, if there is one."""
        run, self.open = self.open, None
        return run
