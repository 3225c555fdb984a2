"""The decoder process. Requests come on its standard input, and the bytes of a pipe in its standard error's place."""

import io
import os
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import islice
from typing import IO, Any

from explicitscan.errors import MediaError
from explicitscan.media.base import Lull, Media
from explicitscan.media.isolated.items import pack
from explicitscan.media.isolated.wire import Message, Wire
from explicitscan.media.live.inflow import Inflow
from explicitscan.media.live.pipe import PipeMedia
from explicitscan.media.opening import open_file

_ITEMS_A_REPLY = 8


class _Borrowed(io.BytesIO):
    """A file that only the host can read. This holds its position, and none of its bytes."""

    def __init__(self, size: int, ask: Callable[[int, int], Message]) -> None:
        self._size, self._ask = size, ask

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return super().seek(offset + self._size) if whence == io.SEEK_END else super().seek(offset, whence)

    def read(self, size: Any = -1) -> bytes:
        header, arrays = self._ask(self.tell(), size)
        if "error" in header:
            raise OSError(*header["error"])
        self.seek(len(arrays[0]), io.SEEK_CUR)
        return arrays[0].tobytes()


class Session:
    """One source after another. Each public method answers one request."""

    def __init__(self, wire: Wire, inflow: IO[bytes]) -> None:
        self._wire, self._inflow = wire, inflow
        self._stack = ExitStack()
        self._streams: dict[str, Iterator[Any]] = {}
        self._media: Any = None

    def open_path(self, name: str, path: str) -> None:
        self._media = self._stack.enter_context(open_file(path, name))

    def open_borrowed(self, name: str, size: int) -> None:
        self._media = self._stack.enter_context(open_file(_Borrowed(size, self._ask), name))

    def open_pipe(self, name: str, live: bool | None) -> None:
        self._media = self._stack.enter_context(closing(PipeMedia(Inflow(self._inflow), name, live)))

    def close(self) -> None:
        self._stack.close()
        self._streams, self._media = {}, None

    def frames(self, rate: float, decoders: int) -> Message:
        self._media.decoders = decoders
        return self._more("frames", lambda: self._media.frames(rate))

    def frame_at(self, time: float, decoders: int) -> Message:
        self._media.decoders = decoders
        return pack(filter(None, [self._media.frame_at(time)]))

    def sound(self, track: int) -> Message:
        return self._more(f"sound {track}", lambda: self._media.sound(track))

    def subtitles(self) -> Message:
        return {"cues": [(cue.start, cue.end, cue.text) for cue in self._media.subtitles()]}, []

    def recheck(self) -> None:
        self._media.recheck()

    def digests(self) -> Message:
        return {"digests": self._media.digests()}, []

    def serve(self) -> None:
        self._wire.send({})
        while True:
            request = self._wire.receive()[0]
            try:
                header, arrays = getattr(self, request["call"])(*request["arguments"]) or ({}, [])
            except MediaError as error:
                header, arrays = {"error": str(error)}, []
            except Exception as error:  # The host must hear of it, and has no other way to.
                header, arrays = {"fault": f"{type(error).__name__}: {error}"}, []
            media: Media | None = self._media
            self._wire.send(header | {"findings": media and media.take_findings()}, arrays)
            del arrays

    def _ask(self, position: int, size: int) -> Message:
        self._wire.send({"wanted": [position, size]})
        return self._wire.receive()

    def _more(self, name: str, start: Callable[[], Generator[Any, None, None]]) -> Message:
        if name not in self._streams:
            self._streams[name] = self._stack.enter_context(closing(start()))
        items = []
        for item in islice(self._streams[name], _ITEMS_A_REPLY):
            items.append(item)
            if self._media.live or isinstance(item, Lull):
                break
        return pack(items)


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def main() -> None:
    threading.Thread(target=_exit_with_parent, args=[os.getppid()], daemon=True).start()
    replies, inflow = os.fdopen(os.dup(1), "wb"), os.fdopen(os.dup(2), "rb", buffering=0)
    # Whatever a library prints must not land in the replies.
    for printed in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), printed)
    with suppress(EOFError, BrokenPipeError):
        Session(Wire(sys.stdin.buffer, replies, list(map(int, sys.argv[1:]))), inflow).serve()


if __name__ == "__main__":
    main()
