"""Independent work side by side, with one core each.

Splitting every operator over all cores makes OpenMP's threads spin while they wait for each other, which is ruinous on
a busy machine. Nothing here spins, and nothing changes a setting of the host application's threads.
"""

from explicitscan.threads.crew import Crew
from explicitscan.threads.ordered import in_order
from explicitscan.threads.waiting import is_ready, resting, take, wait, wait_for
from explicitscan.threads.workers import (
    Workers,
    decoder_threads,
    spread,
    unstoppable,
    usable_cores,
    workers_for,
    working,
)

__all__ = [
    "Crew",
    "Workers",
    "decoder_threads",
    "in_order",
    "is_ready",
    "resting",
    "spread",
    "take",
    "unstoppable",
    "usable_cores",
    "wait",
    "wait_for",
    "workers_for",
    "working",
]
