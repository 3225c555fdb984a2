"""When a frame of the source is shown in the copy, and whether it is blurred."""

from typing import NamedTuple

from explicitscan.rewriting.edits import Edits
from explicitscan.times import subtract

# Containers round times to the millisecond.
_ROUNDING = 0.002
_SLIDE_SECONDS = 0.5


class Slot(NamedTuple):
    stamp: int
    duration: int
    blurred: bool


def slot_for(edits: Edits, start: float, end: float, unit: float, after: int) -> Slot | None:
    """The slot of the frame that is on screen from `start` to `end`, or None if it is left out.

    Args:
        unit: The seconds in one step of the copy's clock.
        after: The stamp of the frame before it in the copy.
    """
    cut, kept = edits.cut, end - start
    inner = (start + _ROUNDING, max(end - _ROUNDING, start + 1.5 * _ROUNDING))
    blurred = edits.blur.touches(*inner)
    if cut.touches(start, max(end, inner[1])):
        kept = sum(right - left for left, right in subtract([(start, end)], cut.within(start, end)))
        slide = end - start > _SLIDE_SECONDS
        # A frame that appears during a cut belongs to it. A slide shows the same picture outside it, so it is blurred.
        if kept < 0.05 if slide else cut.touches(inner[0], inner[0] + _ROUNDING / 2):
            return None
        blurred = blurred or (slide and cut.touches(*inner))
    stamp = round(cut.close_up(start) / unit)
    # Moving a frame to the next free step would make every later one late.
    return Slot(stamp, max(round(kept / unit), 1), blurred) if stamp > after else None
