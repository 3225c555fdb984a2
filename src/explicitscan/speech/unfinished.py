"""Live talk is heard before it pauses. The sentence that is still being said is then heard again."""

from collections.abc import Sequence
from dataclasses import replace

from explicitscan.media import SAMPLE_RATE
from explicitscan.rating.profanity import shipped
from explicitscan.results import Utterance
from explicitscan.speech.voice import FRAME, Voice

# Whisper closes any sentence with a full stop, and may leave out a word that is cut off.
_STILL_GOING = 0.6
# So many seconds are heard again at most.
_OVERLAP = 4.0
# How far a word's time may be out.
_BLUR = 0.1


def without_cut_oaths(heard: Sequence[Utterance], talk: Voice) -> list[Utterance]:
    """A swear word at the very end may be half of `hello` or `assist`, so it waits for the next hearing."""
    kept = []
    for said in heard:
        if said.words and said.end > talk.end - _BLUR and shipped().locate(said.words[-1].text, said.language):
            *words, cut = said.words
            if words:
                text = said.text.removesuffix(cut.text).rstrip()
                kept.append(replace(said, end=words[-1].end, text=text, words=tuple(words)))
        else:
            kept.append(said)
    return kept


def resumption(heard: Sequence[Utterance], talk: Voice) -> float:
    """The time from which `talk` is to be heard again, once there is more of it."""
    latest = max((x.start for x in heard), default=0.0)
    going = [x.start for x in heard if x.end > max(talk.end - _STILL_GOING, latest)]
    time = min(going) if going else max([talk.end - 2 * _STILL_GOING, *(x.end for x in heard)])
    return _quietest(talk, max(time, talk.end - _OVERLAP))


def _quietest(talk: Voice, time: float) -> float:
    """The moment near this one that is least likely to be inside a word."""
    near = talk.between(time - _BLUR, time + _BLUR)
    if time < talk.time + 2 * _BLUR or len(near.samples) < FRAME:
        return time
    return near.time + int((near.samples.reshape(-1, FRAME) ** 2).sum(1).argmin()) * FRAME / SAMPLE_RATE
