"""Runs the encoders over a source, a few windows at a time."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import compress, islice
from typing import Any

import torch

from explicitscan.encoders.audio import AudioEncoder
from explicitscan.encoders.base import Reads
from explicitscan.errors import unknown
from explicitscan.features.encoded import Encoded, Line, Timed
from explicitscan.features.reading import Reader, timed
from explicitscan.features.streams import Stream
from explicitscan.media import Media
from explicitscan.results import Utterance
from explicitscan.segmenter import Segmenter, Window
from explicitscan.speech import singing
from explicitscan.speech.dialogue import Dialogue
from explicitscan.speech.transcriber import Transcriber
from explicitscan.speech.unchecked import UncheckedLanguages, has_shipped_list

#: Each stream's own notes on one source, so that it can reuse work.
Memory = defaultdict[str, dict[str, Any]]
#: Says which of some windows, as far as they are encoded, deserve dearer streams.
Deserving = Callable[[Sequence[Encoded]], Sequence[bool]]
SecondLook = tuple[Collection[str], Deserving]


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
        looks: Sequence[SecondLook] = (),
        is_checked: Callable[[str], bool] = has_shipped_list,
    ) -> Generator[list[Encoded], None, None]:
        """Yield the source's windows in order, with the streams in `names`.

        Args:
            watch: Decode the picture even if no stream reads it.
            listen: Transcribe even if no stream reads speech.
            patience: How many seconds of the source speech may wait to be batched.
            looks: Those of `names` that only some windows get.
            is_checked: Whether a language's swearing is checked. With `listen`, what is said in any other is a gap.
        """
        unchecked = UncheckedLanguages(media, is_checked if listen else lambda _: True)
        listen = listen or bool(self.select(names, "speech"))
        seen = self.select(names, "picture")
        on_gpu = any(stream.encoder.compute.device.type != "cpu" for stream in seen)
        size = max(1, round((32 if on_gpu else 8) / self.segmenter.window))
        reader = self._reader(names)
        ears = next((stream.name for stream in self.select(names, "sound") if _serves_singing(stream)), "")
        speech = _Speech(media, Dialogue(self.transcriber, patience), reader, unchecked, ears) if listen else None
        memory: Memory = defaultdict(dict)
        with closing(self.segmenter.windows(media, picture=watch or bool(seen), subtitles=listen)) as windows:
            while batch := list(islice(windows, size)):
                with torch.no_grad():
                    encoded = self.encode(batch, names, memory, looks)
                    ready = speech.feed(batch, encoded) if speech else encoded
                # Frames are large, and must not be held while the caller works.
                del batch
                if ready:
                    yield self.split(ready)
        if speech and (ready := speech.finish()):
            yield self.split(ready)

    def encode(
        self, windows: Sequence[Window], names: Collection[str], memory: Memory, looks: Sequence[SecondLook] = ()
    ) -> list[Encoded]:
        """The picture and sound of some windows, with gradients if they are on."""
        pairs = [(window, Encoded(window.start, window.end)) for window in windows]
        encoded = [target for _, target in pairs]
        self._fill(pairs, set(names).difference(*(dear for dear, _ in looks)), memory)
        for dear, deserving in looks:
            self._fill(list(compress(pairs, self.candidates(encoded, deserving))), dear, memory)
        return encoded

    def lines(self, utterances: Sequence[Utterance], names: Collection[str]) -> list[Line]:
        """Some utterances with their tokens, and with gradients if they are on."""
        return self._reader(names).lines(utterances)

    def _reader(self, names: Collection[str]) -> Reader:
        return Reader(self.select(names, "speech"), self.transcriber.translates_well)

    def _fill(self, pairs: Sequence[tuple[Window, Encoded]], names: Collection[str], memory: Memory) -> None:
        for stream in self.select(names):
            encoder = stream.encoder
            work = [(window, *slot) for window, target in pairs for slot in _slots(stream.reads, window, target)]
            prepared = [encoder.prepare(item) for _, item, _ in work]
            results = encoder.run(prepared, memory[stream.name])
            for (window, item, slot), ready, tokens in zip(work, prepared, results, strict=True):
                slot[stream.name] = timed(tokens, encoder.times(item, ready), window.end - window.start)


def _serves_singing(stream: Stream) -> bool:
    encoder = stream.encoder
    return type(encoder) is AudioEncoder and encoder.model == singing.MODEL and encoder.weights is None


def _slots(reads: Reads, window: Window, target: Encoded) -> list[tuple[Any, dict[str, Timed]]]:
    """What an encoder is given of a window, each with the place for its tokens."""
    if reads == "picture":
        return [(window, target.picture)] if window.frames else []
    sounds = [sound for sound in window.distinct_sounds if sound is not None] if reads == "sound" else []
    target.sound += ({} for _ in sounds[len(target.sound) :])
    return list(zip(sounds, target.sound, strict=False))


class _Speech:
    """Holds encoded windows back until what is said in them is known.

    Args:
        ears: The name of a stream whose tokens the search for singing can use.
    """

    def __init__(
        self, media: Media, dialogue: Dialogue, reader: Reader, unchecked: UncheckedLanguages, ears: str
    ) -> None:
        self._ears = ears
        self._media, self._dialogue, self._reader, self._unchecked = media, dialogue, reader, unchecked
        self._waiting: deque[Encoded] = deque()
        self._lines: dict[Utterance, Line] = {}
        dialogue.read(media.subtitles())

    def feed(self, windows: Sequence[Window], encoded: Sequence[Encoded]) -> list[Encoded]:
        for window, target in zip(windows, encoded, strict=True):
            self._dialogue.listen(window, [track[self._ears].tokens for track in target.sound if self._ears in track])
        self._waiting += encoded
        return self._release()

    @torch.no_grad()
    def finish(self) -> list[Encoded]:
        self._dialogue.finish()
        return self._release()

    def _release(self) -> list[Encoded]:
        for start, end in self._dialogue.take_unheard():
            self._media.lose(start, end, "a voice could not be made out", "speech", lasting=True)
        ready = []
        while self._waiting and self._waiting[0].end <= self._dialogue.settled:
            ready.append(self._waiting.popleft())
        said = [self._dialogue.said_in(window.start, window.end) for window in ready]
        new = [x for x in dict.fromkeys(x for group in said for x in group) if x not in self._lines]
        self._unchecked.add(new)
        lines = self._lines | dict(zip(new, self._reader.lines(new, self._dialogue.upcoming), strict=True))
        for window, group in zip(ready, said, strict=True):
            window.speech = [lines[utterance] for utterance in group]
            # A line that runs on into the next window is the same line there.
            self._lines = dict(zip(group, window.speech, strict=True))
        return ready
