"""Voices become words: once for all of them, and again for each part that is left in doubt."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from explicitscan.networks.alignment import TimedWord
from explicitscan.networks.whisper import Heard, Listened, Whisper
from explicitscan.rating.languages import ENGLISH, chances
from explicitscan.rating.profanity import shipped
from explicitscan.speech import doubts, near_misses
from explicitscan.speech.sentences import confidence, sentences, text_of
from explicitscan.speech.spoken_language import SpokenLanguages
from explicitscan.speech.voice import SPOKEN, Voice

# Mean log probabilities: below the first the decoder is unsure, and below the second it is guessing.
_UNSURE, _GUESSWORK = -1.0, -1.6
# Music and noise sound like no language in particular.
_LIKE_A_LANGUAGE = 0.55
# How much surer a transcript must be to win over that in the track's usual language.
_USUAL_LANGUAGE = 0.1
# So many words, which are this probably in one language, settle which it is.
_TELLING_WORDS, _PLAINLY_WRITTEN = 4, 0.9
_LEAST_SPOKEN = 0.09
# With fewer seconds of plain speech, a coarse prompt makes swearing of any noise.
_A_WORD = 0.2
# Whisper's attention runs this many seconds ahead of a forced alignment of the same words.
_EARLY_BY = 0.08


@dataclass(frozen=True)
class Hearing:
    """What Whisper made of one voice, on the source's clock.

    Attributes:
        likeness: The probability of `language`, from the voice's sound alone.
        written: All that the decoder wrote, and `english` its translation.
        stuck: Whether the decoder had to be stopped.
    """

    voice: Voice
    language: str
    likeness: float
    written: list[TimedWord]
    stuck: bool
    english: list[TimedWord] = field(default_factory=list)

    @property
    def like_a_language(self) -> bool:
        return self.likeness >= _LIKE_A_LANGUAGE

    @cached_property
    def words(self) -> list[TimedWord]:
        """Those that are believed."""
        said = sentences(doubts.without_echoes(self.written, self.voice))
        return [word for sentence in said if self._believes(sentence) for word in sentence]

    def _believes(self, sentence: Sequence[TimedWord]) -> bool:
        if is_spoken(self.voice.between(sentence[0].start - 0.2, sentence[-1].end + 0.2)):
            return confidence(sentence) > _GUESSWORK
        # Whisper makes fluent sentences of music, so without Silero's word for it more is asked.
        return self.like_a_language and confidence(sentence) > _UNSURE


def is_spoken(voice: Voice) -> bool:
    """Whether Silero is sure of any of it."""
    return voice.voiced_seconds(SPOKEN) >= _LEAST_SPOKEN


def hear(whisper: Whisper, voices: Sequence[Voice], languages: SpokenLanguages | Sequence[str]) -> Iterator[Hearing]:
    """Hear each voice once. `languages` gives each one's, or else chooses it."""
    # Each is levelled, so that a shout doesn't hide a whisper beside it.
    levelled = [voice.samples * (0.5 / max(np.abs(voice.samples).max(), 0.01)) for voice in voices]
    done = 0
    for sounds in whisper.listen(levelled):
        part, done = slice(done, done + len(sounds)), done + len(sounds)
        if isinstance(languages, SpokenLanguages):
            seconds = [voice.voiced_seconds(SPOKEN) for voice in voices[part]]
            choices = languages.choose([sound.languages for sound in sounds], seconds)
        else:
            choices = [[language] for language in languages[part]]
        hearings = _transcribe(whisper, voices[part], sounds, choices)
        yield from _translated(whisper, _with_swearing(whisper, hearings, sounds), sounds)


def _transcribe(
    whisper: Whisper, voices: Sequence[Voice], sounds: Sequence[Listened], choices: Sequence[Sequence[str]]
) -> list[Hearing]:
    """Where the language is in doubt, the surer transcript settles it."""
    tries = [(index, language) for index, languages in enumerate(choices) for language in languages]
    heard: list[Heard] = []
    for after, group in groupby(tries, lambda each: _guide(voices[each[0]], each[1])):
        indexes, languages = zip(*group, strict=True)
        heard += whisper.decode([sounds[index] for index in indexes], languages, after=after)
    best: dict[int, Hearing] = {}
    for (index, asked), result in zip(tries, heard, strict=True):
        language = _written_in(result, asked, sounds[index].languages)
        voice, likeness = voices[index], sounds[index].languages.get(language, 0.0)
        hearing = Hearing(voice, language, likeness, _placed(result, voice), result.stuck)
        if index not in best or _merit(hearing) > max(_merit(best[index]) + _USUAL_LANGUAGE, _UNSURE):
            best[index] = hearing
    return list(best.values())


def _written_in(heard: Heard, asked: str, sounds_like: Mapping[str, float]) -> str:
    """Asked for one language, the decoder may still write the one that it hears."""
    own = max(sounds_like, key=sounds_like.__getitem__)
    if own == asked or sounds_like[own] < _LIKE_A_LANGUAGE or len(heard.words) < _TELLING_WORDS:
        return asked
    return own if chances(text_of(heard.words)).get(own, 0.0) > _PLAINLY_WRITTEN else asked


def _guide(voice: Voice, language: str) -> str:
    """A short piece is easily misheard, so a repeated oath guides it. Any other phrase might be a near miss."""
    # The decoder copies the punctuation too, and a comma would join the whole run to the sentence after it.
    return f" {voice.phrase.rstrip(',.!?').capitalize()}!" if shipped().locate(voice.phrase, language) else ""


def _merit(hearing: Hearing) -> float:
    # A decoder that loops is very sure of itself.
    return confidence(hearing.words) - hearing.stuck


def _with_swearing(whisper: Whisper, hearings: Sequence[Hearing], sounds: Sequence[Listened]) -> list[Hearing]:
    result = list(hearings)
    english = (i for i, x in enumerate(hearings) if x.language == ENGLISH and not x.stuck)
    spoken = (index for index in english if hearings[index].voice.voiced_seconds(SPOKEN) >= _A_WORD)
    chosen = [index for index in spoken if near_misses.has_near_miss(hearings[index].written)]
    heard = whisper.decode([sounds[i] for i in chosen], [ENGLISH] * len(chosen), after=near_misses.COARSE_TALK)
    for index, coarse in zip(chosen, heard, strict=True):
        if not coarse.stuck:
            words = near_misses.corrected(hearings[index].written, _placed(coarse, hearings[index].voice))
            result[index] = replace(hearings[index], written=words)
    return result


def _translated(whisper: Whisper, hearings: Sequence[Hearing], sounds: Sequence[Listened]) -> list[Hearing]:
    result = list(hearings)
    chosen = [index for index, x in enumerate(hearings) if whisper.translates and x.language != ENGLISH and x.words]
    heard = whisper.decode([sounds[i] for i in chosen], [hearings[i].language for i in chosen], "translate")
    for index, english in zip(chosen, heard, strict=True):
        if not english.stuck:
            result[index] = replace(hearings[index], english=_placed(english, hearings[index].voice))
    return result


def _placed(heard: Heard, voice: Voice) -> list[TimedWord]:
    """Words on the source's clock."""
    placed = []
    for word in heard.words:
        start = max(min(voice.time + word.start + _EARLY_BY, voice.end - 0.02), 0.0)
        end = max(min(voice.time + word.end + _EARLY_BY, voice.end), start + 0.02)
        placed.append(replace(word, start=start, end=end))
    return placed
