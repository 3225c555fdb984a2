"""Telling a feed that comes in real time from a file that is merely sent through a pipe."""

import math

# A live feed keeps within these multiples of real time, give or take half a second, for at least so long.
_SLOWEST, _FASTEST, _PROOF_SECONDS = 0.5, 1.25, 1.5
_LONGEST_BURST = 30.0
_BURST_MEMORY = 60.0


class Pace:
    """Sees when each piece arrives. `now` is always the monotonic clock.

    Attributes:
        fixed: What the caller said that `live` is, if anything.
        newest: The latest time in the source that has arrived.
        arrived: When anything last did.
        burst: How many seconds have lately come at once. A feed of 6 s pieces isn't stalled after 5 s.
        live_since: When it was last found to be live.
    """

    def __init__(self, fixed: bool | None) -> None:
        self.fixed = fixed
        self.newest = self.arrived = self.burst = self.live_since = 0.0
        self.started = self._paced = False
        self._lead = 0.0
        self._anchor = 0.0, 0.0

    @property
    def live(self) -> bool:
        return self._paced if self.fixed is None else self.fixed

    def arrive(self, time: float, now: float, held_up: bool) -> None:
        """`held_up` says that it had to wait for room, so that its sender's own pace is unknown."""
        if not self.started:
            self.started, self.newest, self.arrived, held_up = True, time, now, True
        waited, advance = now - self.arrived, max(time - self.newest, 0.0)
        self.newest, self.arrived = self.newest + advance, now
        self._lead = max(self._lead - 2 * waited, 0.0) + min(advance, 5.0)
        self.burst = min(max(self.burst * math.exp(-waited / _BURST_MEMORY), self._lead), _LONGEST_BURST)
        elapsed, played = now - self._anchor[0], self.newest - self._anchor[1]
        if held_up or played > _FASTEST * elapsed + 0.5:
            self._anchor, self._paced = (now, self.newest), False
        elif not self._paced and elapsed >= _PROOF_SECONDS:
            self._paced = played >= _SLOWEST * elapsed
            self.live_since = now if self.fixed is None else self.live_since
            if not self._paced and elapsed > _LONGEST_BURST:
                self._anchor = now, self.newest
