"""The words of CEA-608 closed captions.

FFmpeg's decoder draws the screen: it follows one field, mixes its two channels, and repeats each row that rolls up.
A transcript needs only what was sent, and each character is sent once.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from pysubs2 import SSAEvent

from explicitscan.media.subtitles.rolling import unroll

_BASIC = str.maketrans("*\\^_`{|}~\x7f", "áéíóúç÷Ññ█")
_SPECIAL = "®°½¿™¢£♪à èâêîôû"
_EXTENDED = {0x12: "ÁÉÓÚÜü‘¡*'—©℠•“”ÀÂÇÈÊËëÎÏïÔÙùÛ«»", 0x13: "ÃãÍÌìÒòÕõ()/^_|~ÄäÖöß¥¤│ÅåØø┌┐└┘"}
_LOAD, _BACKSPACE, _ERASE_SHOWN, _RETURN, _ERASE_LOADED, _SHOW = 0x20, 0x21, 0x2C, 0x2D, 0x2E, 0x2F
# Roll-up of two to four rows, paint-on, and the text service.
_WRITE_DIRECTLY = (0x25, 0x26, 0x27, 0x29, 0x2A, 0x2B)
# How long a caption that is never erased is taken to last.
_LONGEST_MS = 8000
_LINGER_MS = 2000


class _Channel:
    """One of the four caption channels. Times are milliseconds."""

    def __init__(self) -> None:
        self._popped: list[SSAEvent] = []
        self._written: list[SSAEvent] = []
        self._shown: SSAEvent | None = None
        self._row: SSAEvent | None = None
        self._loading = False
        self._loaded = ""
        self._place: tuple[int, int] | None = None

    def events(self) -> list[SSAEvent]:
        return unroll(self._popped) + self._written

    def write(self, time: int, text: str, erase: bool = False) -> None:
        if self._loading:
            self._loaded = self._loaded[: -1 if erase else None] + text
            return
        if self._row is None:
            self._row = SSAEvent(time, time)
            self._written.append(self._row)
        self._row.text = self._row.text[: -1 if erase else None] + text
        self._row.end = time + _LINGER_MS

    def control(self, time: int, first: int, second: int) -> None:
        if second >= 0x40:
            self._move(time, (first, second & 0x20))
        elif first == 0x11 and second >= 0x30:
            self.write(time, _SPECIAL[second - 0x30])
        elif first in _EXTENDED:
            # It replaces the plain character that was sent before it for older sets.
            self.write(time, _EXTENDED[first][second - 0x20], erase=True)
        elif first in (0x14, 0x15):
            self._command(time, second)
        elif self._loading or self._row:
            self.write(time, " ")  # A change of style and a tab both leave a space.

    def _move(self, time: int, place: tuple[int, int]) -> None:
        if self._loading:
            self._loaded += r"\N"
        elif place != self._place:
            self._end_row(time)
        elif self._row:
            self.write(time, " ")
        self._place = place

    def _command(self, time: int, code: int) -> None:
        if code == _LOAD or code in _WRITE_DIRECTLY:
            self._loading = code == _LOAD
        elif code == _BACKSPACE:
            self.write(time, "", erase=True)
        elif code == _ERASE_LOADED:
            self._loaded = ""
        elif code == _RETURN and self._loading:
            self._loaded += r"\N"
        elif code in (_RETURN, _ERASE_SHOWN, _SHOW):
            self._end_row(time)
            if self._shown:
                self._shown.end, self._shown = min(self._shown.end, time), None
            if code == _SHOW:
                self._shown = SSAEvent(time, time + _LONGEST_MS, self._loaded)
                self._popped.append(self._shown)
                self._loading, self._loaded = True, ""

    def _end_row(self, time: int) -> None:
        if self._row:
            self._row.end, self._row = min(self._row.end, time), None


def decode_captions(data: Iterable[tuple[float, bytes]]) -> list[SSAEvent]:
    """The captions of every channel, from ATSC A/53's three-byte groups in the order they are shown."""
    channels: defaultdict[tuple[int, int], _Channel] = defaultdict(_Channel)
    # For each field, the channel that it speaks to, and a control code that may yet be repeated.
    current: dict[int, _Channel | None] = {}
    last: dict[int, tuple[int, int] | None] = {}
    for seconds, groups in data:
        time = round(seconds * 1000)
        for flags, high, low in zip(groups[::3], groups[1::3], groups[2::3], strict=False):
            field, first, second = flags & 3, high & 0x7F, low & 0x7F
            if not flags & 4 or field > 1 or not (first or second):
                continue
            repeated, last[field] = last.get(field) == (first, second), None
            if 0x10 <= first < 0x20:
                # Control codes are sent twice, in case one is lost.
                if not repeated and second >= 0x20:
                    last[field] = first, second
                    current[field] = channel = channels[field, first & 8]
                    channel.control(time, first & ~8, second)
            elif 0 < first < 0x10:
                current[field] = None  # Programme data follows, until the next control code.
            elif listener := current.get(field, channels[field, 0]):
                listener.write(time, "".join(chr(code) for code in (first, second) if code >= 0x20).translate(_BASIC))
    return [event for channel in channels.values() for event in channel.events() if event.plaintext.strip()]


def holds_708_text(groups: bytes) -> bool:
    """Whether there are letters in the groups that belong to CEA-708, the digital captions that are sent alongside."""
    digital = b"".join(groups[at + 1 : at + 3] for at in range(0, len(groups), 3) if groups[at] & 7 == 6)
    return re.search(rb"[A-Za-z]{2}", digital) is not None
