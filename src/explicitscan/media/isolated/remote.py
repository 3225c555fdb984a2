"""A `Media` whose decoding happens in another process."""

import os
import re
from collections.abc import Generator, Iterator
from concurrent import futures
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from explicitscan import stopping
from explicitscan.errors import MediaError
from explicitscan.media.base import Frame, Lull, Media, Sound
from explicitscan.media.damage.integrity import record_change
from explicitscan.media.isolated.process import DecoderProcess, Reply, decoder_process
from explicitscan.media.isolated.wire import Message
from explicitscan.media.live.inflow import Inflow
from explicitscan.media.shared_file import SharedFile
from explicitscan.results import Utterance
from explicitscan.threads import Crew, decoder_threads

# Some requests read the whole file, which is allowed to be as slow as this.
_SLOWEST_BYTES_A_SECOND = 5e6
# These name something else in another process.
_OWN_DESCRIPTOR = re.compile(r"/dev/(fd/|stdin)|/proc/(thread-)?self/")
_CLOSING_SECONDS = 0.3


@contextmanager
def open_isolated(data: SharedFile | Inflow, name: str, live: bool | None, hang_seconds: float) -> Iterator[Media]:
    with decoder_process() as process, ExitStack() as stack:
        media = _RemoteMedia(process, data, name, hang_seconds)
        if isinstance(data, Inflow):
            with stopping.within(stopping.child()) as stop:
                relay = Crew().submit(_relay, data, process, computes=False)
            stack.callback(futures.wait, [relay], _CLOSING_SECONDS)
            stack.callback(stop.set)
            # It has only the one pipe.
            stack.callback(process.kill, "was ended")
            media.call("open_pipe", name, live)
        elif data.path and not _OWN_DESCRIPTOR.match(path := os.path.abspath(data.path)):
            media.call("open_path", name, path)
        else:
            media.call("open_borrowed", name, data.size)
        yield media


def _relay(inflow: Inflow, process: DecoderProcess) -> None:
    with process.inflow as pipe:
        while data := memoryview(inflow.read()):
            while data:
                data = data[pipe.write(data) :]


class _RemoteMedia(Media):
    def __init__(self, process: DecoderProcess, data: SharedFile | Inflow, name: str, hang_seconds: float) -> None:
        super().__init__(name)
        self._process, self._data, self._hang_seconds = process, data, hang_seconds
        self.arriving, self.path = isinstance(data, Inflow), getattr(data, "path", None)

    def call(self, call: str, *arguments: object, slow: bool = False) -> Reply:
        seconds = self._hang_seconds + slow * getattr(self._data, "size", 0) / _SLOWEST_BYTES_A_SECOND
        try:
            reply = self._process.call({"call": call, "arguments": arguments}, seconds, self._lend)
        except EOFError as error:
            raise MediaError(f"{self.name}: the decoder {self._process.failure}.") from error
        if reply["findings"]:
            self.add_findings(reply["findings"])
        if "fault" in reply:
            self._process.kill("failed")
            raise MediaError(f"{self.name}: the decoder failed ({reply['fault']}).")
        if "error" in reply:
            raise MediaError(reply["error"])
        return reply

    def _lend(self, position: int, size: int) -> Message:
        assert isinstance(self._data, SharedFile)
        try:
            return {}, [np.frombuffer(self._data.read_at(position, size), np.uint8)]
        except (OSError, ValueError) as error:
            return {"error": list(map(str, error.args[-1:]))}, []

    def _stream(self, call: str, *arguments: object) -> Generator[Any, None, None]:
        while items := self.call(call, *arguments)["items"]:
            while items:
                yield items.pop(0)

    def frames(self, rate: float) -> Generator[Frame | Lull, None, None]:
        return self._stream("frames", rate, self.decoders or decoder_threads())

    def frame_at(self, time: float) -> Frame | None:
        found = self.call("frame_at", float(time), self.decoders or decoder_threads(), slow=True)["items"]
        return found[0] if found else None

    def sound(self, track: int) -> Generator[Sound | Lull, None, None]:
        return self._stream("sound", track)

    def _read_subtitles(self) -> list[Utterance]:
        cues = self.call("subtitles", slow=True)["cues"]
        return [Utterance(start, end, text, "subtitle") for start, end, text in cues]

    def recheck(self) -> None:
        self.call("recheck")
        if isinstance(self._data, Inflow):
            self._data.record_failure(self)
        else:
            record_change(self, self._data)

    def digests(self) -> tuple[str | None, str | None]:
        if isinstance(self._data, Inflow) and self._data.failure:
            return None, None
        return tuple(self.call("digests", slow=True)["digests"])
