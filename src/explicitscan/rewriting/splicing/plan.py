"""Reading through a picture track without decoding it, to plan its splice."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np

from explicitscan.media.file import FileMedia
from explicitscan.rewriting.edits import Edits
from explicitscan.rewriting.hiding import HidingCheck
from explicitscan.rewriting.slots import Slot, slot_for
from explicitscan.rewriting.splicing.codecs import Codec
from explicitscan.rewriting.splicing.refusal import require
from explicitscan.rewriting.splicing.stretches import Role, Stretch, find_stretches

# A cut moves later frames by any amount, which a clock that counts only frames can't express.
_LEAST_STEPS = 10_000


@dataclass(frozen=True)
class Plan:
    """Where each frame goes.

    Attributes:
        unit: The step of the copy's clock.
        ranks: Each packet's place on screen.
        stamps: The source's timestamps, by rank.
        slots: The frames' places in the copy, by rank.
        decode_stamps: When each of the copy's packets is decoded, in the order that they are written.
    """

    unit: Fraction
    ranks: list[int]
    stamps: list[int]
    slots: list[Slot | None]
    decode_stamps: list[int]
    stretches: list[Stretch]


def plan_splice(media: FileMedia, source: Any, codec: Codec, edits: Edits) -> Plan:
    stored, roles, last_duration = _survey(media, source.index, codec)
    stamps, ranks = (array.tolist() for array in np.unique(stored, return_inverse=True))
    require(len(stamps) == len(stored) > 2, "a time of its own for each frame")
    require(roles[0] == Role.ENTRY and ranks[0] == 0 and stamps[0] >= 0, "a first frame that stands alone")

    step = Fraction(source.time_base.numerator, source.time_base.denominator)
    unit = step / ceil(step * _LEAST_STEPS)
    times = np.array([*stamps, stamps[-1] + (last_duration or stamps[-1] - stamps[-2])]) * float(step)
    slots = _slots(edits, times.tolist(), float(unit))
    changed = np.array([slot is None or slot.blurred for slot in slots])
    for _ in range(codec.foresight or 0):
        changed[:-1] |= changed[1:]
    stretches = find_stretches(ranks, roles, np.flatnonzero(changed).tolist(), whole_groups=bool(codec.foresight))
    require(sum(len(stretch.ranks) for stretch in stretches) < len(ranks), "something to copy")

    delay = max(codec.reordering, int((np.arange(len(ranks)) - ranks).max()))
    shown = [slot.stamp for slot in slots if slot]
    require(len(shown) > delay, "more frames than a decoder holds back")
    early = [stamp - shown[delay] + shown[0] for stamp in shown[:delay]]
    return Plan(unit, ranks, stamps, slots, early + shown[: len(shown) - delay], stretches)


def _survey(media: FileMedia, index: int, codec: Codec) -> tuple[list[int], list[Role], int]:
    """Each packet's timestamp and role, and the duration of the frame that is shown last."""
    stamps: list[int] = []
    roles, last = [], (-1, 0)
    with media.open() as container:
        hiding = HidingCheck(container.streams[index])
        for packet, _ in media.packets(container, [index]):
            require(not hiding.finds(packet), "a track that hides nothing")
            require(packet.pts is not None and not packet.is_corrupt, "whole packets that say when they are shown")
            require(not packet.has_sidedata("new_extradata"), "one header throughout")
            roles.append(codec.survey(len(stamps), bytes(packet), packet.is_keyframe))
            stamps.append(packet.pts or 0)
            last = max(last, (stamps[-1], packet.duration or 0))
    return stamps, roles, last[1]


def _slots(edits: Edits, times: list[float], unit: float) -> list[Slot | None]:
    slots, after = [], -1
    for start, end in pairwise(times):
        slots.append(slot := slot_for(edits, start, end, unit, after))
        after = slot.stamp if slot else after
    return slots
