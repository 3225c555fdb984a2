"""Runs the encoders over a source, with several windows side by side."""

from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress, islice
from typing import Any

import torch

from explicitscan.encoders.audio import AudioEncoder
from explicitscan.encoders.base import Reads
from explicitscan.encoders.memory import Memory
from explicitscan.errors import unknown
from explicitscan.features.conveyor import convey
from explicitscan.features.encoded import Encoded, Line, Timed
from explicitscan.features.reading import Reader, timed
from explicitscan.features.streams import Stream
from explicitscan.features.waiting import Flagged, SpeechWaiter
from explicitscan.media import Frame, Media
from explicitscan.results import Utterance
from explicitscan.segmenter import Segmenter, Window
from explicitscan.speech import singing
from explicitscan.speech.dialogue import Dialogue
from explicitscan.speech.transcriber import Transcriber
from explicitscan.speech.unchecked import UncheckedLanguages, has_shipped_list
from explicitscan.stopping import StoppedError
from explicitscan.threads import Crew, Workers, workers_for
from explicitscan.timing import timed_items, timing

#: Says which of some windows, as far as they are encoded, deserve dearer streams.
Deserving = Callable[[Sequence[Encoded]], Sequence[bool]]
SecondLook = tuple[Collection[str], Deserving]
#: For the first look and then each second one, the streams' places in the queue for their notes.
_Memories = Sequence[Mapping[str, Memory]]
_Pairs = list[tuple[Window, Encoded]]
# How many seconds of the source are scored at a time, and how many a GPU is given at a time.
_GROUP_SECONDS, _GPU_SECONDS = 8, 32


@dataclass(frozen=True)
class Extractor:
    """The stages that turn media into tokens. A token never depends on a head, so it can be cached.

    Attributes:
        step: If set, each window is encoded whole, and then given out in parts of this many seconds.
    """

    segmenter: Segmenter
    streams: Mapping[str, Stream]
    transcriber: Transcriber
    step: float | None = None
    workers: Workers = field(default_factory=workers_for)

    def split(self, windows: Iterable[Encoded]) -> list[Encoded]:
        """Encoded windows as they are scored."""
        return [part for window in windows for part in self._parts(window)]

    def _parts(self, window: Encoded) -> list[Encoded]:
        seconds = window.end - window.start
        # An empty stretch of any length is one window, and stays one.
        if self.step is None or seconds >= 2 * self.segmenter.window:
            return [window]
        return window.split(round(seconds / self.step), self.step)

    def candidates(self, windows: Sequence[Encoded], deserving: Deserving) -> list[bool]:
        """Whether any part of each window deserves a second look."""
        parts = [self._parts(window) for window in windows]
        answers = iter(deserving([part for group in parts for part in group]))
        return [sum(islice(answers, len(group))) > 0 for group in parts]

    def select(self, names: Iterable[str], reads: Reads | None = None) -> list[Stream]:
        """The streams with these names, in the pipeline's order, or only those that read one thing."""
        names = set(names)
        if strangers := names - set(self.streams):
            raise unknown("stream", min(strangers), self.streams)
        return [x for name, x in self.streams.items() if name in names and reads in (None, x.reads)]

    def run(
        self,
        media: Media,
        names: Collection[str],
        *,
        watch: bool = False,
        listen: bool = False,
        patience: float = 120.0,
        flagged: Flagged | None = None,
        looks: Sequence[SecondLook] = (),
        is_checked: Callable[[str], bool] = has_shipped_list,
        keep: Callable[[Sequence[Frame]], object] | None = None,
    ) -> Generator[list[Encoded], None, None]:
        """Yield the source's windows in order, with the streams in `names`.

        Args:
            watch: Decode the picture even if no stream reads it.
            listen: Transcribe even if no stream reads speech.
            patience: How many seconds of the source speech may wait to be batched.
            flagged: Speech doesn't wait around the windows in which this finds something.
            looks: Those of `names` that only some windows get.
            is_checked: Whether a language's swearing is checked. With `listen`, what is said in any other is a gap.
            keep: Is shown each window's frames, on any thread.
        """
        unchecked = UncheckedLanguages(media, is_checked if listen else lambda _: True)
        speech = None
        if listen or self.select(names, "speech"):
            ears = next((stream.name for stream in self.select(names, "sound") if _serves_singing(stream)), "")
            urgent = flagged and (lambda windows: flagged(self.split(windows)))
            dialogue = Dialogue(self.transcriber, patience)
            speech = SpeechWaiter(media, dialogue, self._reader(names), unchecked, ears, urgent)
        seen = self.select(names, "picture")
        on_gpu = any(stream.encoder.compute.device.type != "cpu" for stream in seen) and not media.arriving
        size = self._count(_GPU_SECONDS) if on_gpu else 1
        media.decoders = self.workers.decoders
        windows = self.segmenter.windows(media, picture=watch or bool(seen), subtitles=bool(speech))
        # An encoder of the user's own may block, so it doesn't get the threads that other scans share.
        shared = all(stream.encoder.concurrent for stream in self.select(names))
        at_once = 2 if on_gpu else self.workers.count + 1
        crew = self.workers if shared else Crew(self.workers.count)
        tasks = self._tasks(timed_items("decoding", windows), size, names, looks, keep)
        results = convey(tasks, crew, at_once, self._count(patience / 2) // size)
        return self.workers.steps(self._gather(results, speech, 1 if media.arriving else self._count(_GROUP_SECONDS)))

    def _count(self, seconds: float) -> int:
        return max(1, round(seconds / self.segmenter.window))

    def _tasks(
        self,
        windows: Generator[Window, None, None],
        size: int,
        names: Collection[str],
        looks: Sequence[SecondLook],
        keep: Callable[[Sequence[Frame]], object] | None,
    ) -> Generator[Callable[[], _Pairs], None, None]:
        @torch.no_grad()
        def encode(batch: list[Window], memories: _Memories) -> _Pairs:
            for window in batch if keep else ():
                keep(window.frames)  # type: ignore[misc]
            encoded = self._encode(batch, looks, memories)
            # Frames are large, and must not be held while the result waits.
            return list(zip((replace(window, frames=()) for window in batch), encoded, strict=True))

        memories = _memories(names, looks)
        with closing(windows):
            while batch := list(islice(windows, size)):
                yield partial(encode, batch, memories)
                memories = [{name: memory.following() for name, memory in look.items()} for look in memories]
                del batch

    def _gather(
        self, results: Generator[_Pairs, None, None], speech: SpeechWaiter | None, size: int
    ) -> Generator[list[Encoded], None, None]:
        """Groups have a fixed size, so that no result depends on which thread was quicker."""
        ready: list[Encoded] = []
        count = 0
        try:
            with closing(results):
                for pairs in results:
                    count += len(pairs)
                    if speech:
                        speech.feed(pairs)
                    else:
                        ready += (encoded for _, encoded in pairs)
                    if count >= size:
                        count, group, ready = 0, speech.release() if speech else ready, []
                        if group:
                            yield self.split(group)
            ready = speech.finish() if speech else ready
        except StoppedError as error:
            # What has been seen still counts.
            if ready := speech.abandon(str(error)) if speech else ready:
                yield self.split(ready)
            raise
        if ready:
            yield self.split(ready)

    def encode(self, windows: Sequence[Window], names: Collection[str]) -> list[Encoded]:
        """The picture and sound of some windows, with gradients if they are on."""
        return self._encode(windows, (), _memories(names, ()))

    def _encode(self, windows: Sequence[Window], looks: Sequence[SecondLook], memories: _Memories) -> list[Encoded]:
        pairs = [(window, Encoded(window.start, window.end)) for window in windows]
        encoded = [target for _, target in pairs]
        self._fill(pairs, memories[0])
        for (_, deserving), dear in zip(looks, memories[1:], strict=True):
            with timing("scoring"):
                chosen = list(compress(pairs, self.candidates(encoded, deserving)))
            self._fill(chosen, dear)
        return encoded

    def lines(self, utterances: Sequence[Utterance], names: Collection[str]) -> list[Line]:
        """Some utterances with their tokens, and with gradients if they are on."""
        return self._reader(names).lines(utterances)

    def _reader(self, names: Collection[str]) -> Reader:
        return Reader(self.select(names, "speech"), self.transcriber.translates_well)

    def _fill(self, pairs: _Pairs, memories: Mapping[str, Memory]) -> None:
        for stream in self.select(memories):
            if stream.reads == "speech":
                continue
            encoder, memory = stream.encoder, memories[stream.name]
            work = [(window, *slot) for window, target in pairs for slot in _slots(stream.reads, window, target)]
            with nullcontext() if encoder.concurrent else memory.turn(), timing(stream.name):
                prepared = [encoder.prepare(item) for _, item, _ in work]
                results = encoder.run(prepared, memory)
            for (window, item, slot), ready, tokens in zip(work, prepared, results, strict=True):
                slot[stream.name] = timed(tokens, encoder.times(item, ready), window.end - window.start)


def _memories(names: Collection[str], looks: Sequence[SecondLook]) -> _Memories:
    dear = [streams for streams, _ in looks]
    return [{name: Memory() for name in look} for look in (set(names).difference(*dear), *dear)]


def _serves_singing(stream: Stream) -> bool:
    encoder = stream.encoder
    return type(encoder) is AudioEncoder and encoder.model == singing.MODEL and encoder.weights is None


def _slots(reads: Reads, window: Window, target: Encoded) -> list[tuple[Any, dict[str, Timed]]]:
    """What an encoder is given of a window, each with the place for its tokens."""
    if reads == "picture":
        return [(window, target.picture)] if window.frames else []
    sounds = [sound for sound in window.distinct_sounds if sound is not None]
    target.sound += ({} for _ in sounds[len(target.sound) :])
    return list(zip(sounds, target.sound, strict=False))
