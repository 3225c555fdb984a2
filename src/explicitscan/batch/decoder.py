"""The process that decodes for a batch, so that a crash or a hang in a codec costs only one file."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict
from itertools import count, islice
from typing import Any

import numpy as np

from explicitscan.batch.wire import Message, receive, send
from explicitscan.errors import MediaError
from explicitscan.media import Frame, Sound
from explicitscan.media.opening import open_file

_ITEMS_A_REPLY = 8


class Session:
    """One open file. Each public method answers one request."""

    def __init__(self) -> None:
        self._stack = ExitStack()
        self._streams: dict[str, Iterator[Any]] = {}
        self._frames: dict[int, Frame] = {}
        self._ids = count()

    def open(self, path: str, name: str, anonymous: bool) -> Message:
        source = self._stack.enter_context(open(path, "rb")) if anonymous else path  # noqa: SIM115
        self._media = self._stack.enter_context(open_file(source, name))
        return {}, []

    def close(self) -> Message:
        self._stack.close()
        self._streams, self._frames = {}, {}
        return {}, []

    def frames(self, rate: float) -> Message:
        return self._lend(self._more("frames", lambda: self._media.frames(rate)))

    def frame_at(self, time: float) -> Message:
        return self._lend(list(filter(None, [self._media.frame_at(time)])))

    def rgb(self, frame: int, side: int) -> Message:
        return {}, [self._frames[frame].rgb(side)]

    def sound(self, track: int) -> Message:
        sounds: list[Sound] = self._more(f"sound {track}", lambda: self._media.sound(track))
        # The mix is the first row, and its channels, if it had several, are the rest.
        rows = [np.vstack([x.samples, *(() if x.channels is None else x.channels)]) for x in sounds]
        return {"times": [sound.time for sound in sounds]}, rows

    def subtitles(self) -> Message:
        return {"cues": [(cue.start, cue.end, cue.text) for cue in self._media.subtitles()]}, []

    def recheck(self) -> Message:
        self._media.recheck()
        return {}, []

    def describe(self) -> Message:
        return {"source": asdict(self._media.describe())}, []

    def answer(self, request: dict[str, Any]) -> Message:
        for frame in request["released"]:
            self._frames.pop(frame, None)
        try:
            header, arrays = getattr(self, request["call"])(*request["arguments"])
        except MediaError as error:
            return {"error": str(error)}, []
        return header | {"findings": self._media.take_findings() if request["call"] != "close" else None}, arrays

    def _more(self, name: str, start: Any) -> list[Any]:
        if name not in self._streams:
            self._streams[name] = self._stack.enter_context(closing(start()))
        return list(islice(self._streams[name], _ITEMS_A_REPLY))

    def _lend(self, frames: list[Frame]) -> Message:
        """Send the small grey pictures, and keep the frames in case their colour is asked for."""
        lent = {next(self._ids): frame for frame in frames}
        self._frames |= lent
        return {"frames": [(key, frame.time) for key, frame in lent.items()]}, [frame.gray for frame in frames]


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def main() -> None:
    threading.Thread(target=_exit_with_parent, args=[os.getppid()], daemon=True).start()
    # Whatever a library prints must not land in the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    session = Session()
    with suppress(EOFError, BrokenPipeError):
        while True:
            send(replies, *session.answer(receive(sys.stdin.buffer)[0]))


if __name__ == "__main__":
    main()
