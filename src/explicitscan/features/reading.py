"""Utterances become lines, with a token for each passage."""

from collections.abc import Callable, Iterable, Sequence

import torch
from torch import Tensor

from explicitscan.encoders.memory import Memory
from explicitscan.features.encoded import Line, Timed
from explicitscan.features.streams import Stream
from explicitscan.results import Utterance
from explicitscan.speech.transcript import passages

_MOST_AHEAD = 256
_REMEMBERED = 1024
# A passage in doubt is read as English and as foreign, and the two are equal as strings.
_Key = tuple[type, str]


class Reader:
    """Reads one source. A passage that comes again soon is not encoded again.

    Args:
        well_translated: See `passages`.
    """

    def __init__(self, streams: Sequence[Stream], well_translated: bool) -> None:
        self._streams, self._well_translated = streams, well_translated
        self._known: dict[str, dict[_Key, Tensor]] = {stream.name: {} for stream in streams}
        self._count = 0

    def lines(
        self, utterances: Sequence[Utterance], upcoming: Callable[[int], Sequence[Utterance]] = lambda _: ()
    ) -> list[Line]:
        """Some utterances with their tokens, and with gradients if they are on.

        Args:
            upcoming: Gives so many of the cues that will come next. A few windows hold too few to fill a batch.
        """
        lines = [Line(utterance, {}) for utterance in utterances]
        # Never more ahead than behind, so a scan that stops early has wasted little.
        self._count += sum(utterance.origin == "subtitle" for utterance in utterances)
        for stream in self._streams:
            groups, known = [self._keys(stream, utterance) for utterance in utterances], self._known[stream.name]
            if any(key not in known for group in groups for key in group):
                ahead = (self._keys(stream, cue) for cue in upcoming(min(self._count, _MOST_AHEAD)))
                known = self._learn(stream, [*groups, *ahead])
            for line, group in zip(lines, groups, strict=True):
                tokens, said = torch.cat([known[key] for key in group]), line.utterance
                line.streams[stream.name] = timed(tokens, None, said.end - said.start)
        return lines

    def _learn(self, stream: Stream, groups: Iterable[Sequence[_Key]]) -> dict[_Key, Tensor]:
        encoder, known = stream.encoder, self._known[stream.name]
        wanted = dict.fromkeys(key for group in groups for key in group)
        new = [key for key in wanted if key not in known]
        tokens = dict(zip(new, encoder.run([encoder.prepare(text) for _, text in new], Memory()), strict=True))
        tokens |= {key: known.pop(key) for key in wanted if key in known}
        self._known[stream.name] = dict(list(known.items())[-_REMEMBERED:]) | tokens
        return self._known[stream.name]

    def _keys(self, stream: Stream, utterance: Utterance) -> list[_Key]:
        multilingual = getattr(stream.encoder, "multilingual", False)
        return [(type(text), text) for text in passages(utterance, multilingual, self._well_translated)]


def timed(tokens: Tensor, times: Sequence[float] | None, seconds: float) -> Timed:
    """Tokens at their times, or else spread evenly."""
    evenly = (torch.arange(len(tokens)) + 0.5) * (seconds / max(len(tokens), 1))
    return Timed(tokens, evenly if times is None else torch.tensor(times, dtype=torch.float32))
