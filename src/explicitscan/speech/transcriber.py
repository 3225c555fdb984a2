"""Speech becomes timed sentences."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from explicitscan.errors import unknown
from explicitscan.hub import backbones
from explicitscan.media import SAMPLE_RATE, Media, MediaSource, Sound, open_media
from explicitscan.networks.alignment import TimedWord
from explicitscan.networks.precision import Device
from explicitscan.networks.whisper import Whisper
from explicitscan.results import Utterance, Word
from explicitscan.speech.voice import VoiceFinder
from explicitscan.stage import ModelStage
from explicitscan.times import overlap

_CAPACITY = 30 * SAMPLE_RATE
_SENTENCE_END = re.compile(r"(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bMrs)(?<!\bSt)[.?!。？！؟।][\"']?$")
_LONGEST_SENTENCE = 32
_LONG_PAUSE = 1.5
_GUESSWORK = -1.6
_SKIPPED_SECONDS = 2.5
# Whisper's attention runs this many seconds ahead of a forced alignment of the same words.
_EARLY_BY = 0.08


class Transcriber(ModelStage):
    """Transcribes with Whisper where Silero VAD finds a voice, and translates other languages into English.

    To use another recogniser, subclass this and override `recognize`.

    Args:
        language: A code such as `de`. By default it is detected for each 30 s of speech.
    """

    default_model = "openai/whisper-base"
    from_hub = True

    def __init__(
        self, model: str | None = None, *, language: str | None = None, device: Device = None, precision: str = "auto"
    ) -> None:
        super().__init__(model, device=device, precision=precision)
        self.language = language

    def settings(self) -> dict[str, Any]:
        return {"language": self.language}

    def build(self) -> Whisper:
        whisper = backbones.read(self.model, lambda folder: Whisper(folder, self.compute))
        codes = [token.strip("<|>") for token in whisper.languages] or ["en"]
        if self.language not in (None, *codes):
            raise unknown("language", self.language, codes)
        return whisper

    def transcribe(self, source: MediaSource | Media) -> list[Utterance]:
        """Everything said on each of a source's sound tracks, in time order."""
        heard = []
        with open_media(source) as media:
            for track in range(media.sound_tracks):
                listener = Listener(self)
                for sound in media.sound(track):
                    heard += listener.feed(sound.time, sound.samples)
                heard += listener.finish()
        return sorted(heard, key=lambda utterance: utterance.start)

    def recognize(self, voices: Sequence[Sound]) -> list[Utterance]:
        """The sentences in some voiced stretches, which come in time order and last at most 30 s together."""
        utterances, skipped = self._hear(voices)
        # Whisper drops passages, above all where the speaker or language changes. Each gets a hearing of its own.
        for passage in skipped:
            utterances += self._hear(passage)[0]
        return sorted(utterances, key=lambda utterance: utterance.start)

    def _hear(self, voices: Sequence[Sound]) -> tuple[list[Utterance], list[list[Sound]]]:
        # Each stretch is levelled, so that a shout doesn't hide a whisper beside it.
        samples = np.concatenate([voice.samples * (0.5 / max(np.abs(voice.samples).max(), 0.01)) for voice in voices])
        heard = self.network.hear(samples, self.language)
        words, english = _unpack(heard.words, voices), _unpack(heard.english, voices)
        sentences = [s for s in _sentences(words) if np.mean([word.log_probability for word in s]) > _GUESSWORK]
        utterances = [_utterance(sentence, heard.language) for sentence in sentences]
        for sentence in _sentences(english) if utterances else ():
            said = _utterance(sentence, "en")
            nearest = max(utterances, key=lambda other: overlap((said.start, said.end), (other.start, other.end)))
            translation = f"{nearest.translation or ''} {said.text}".strip()
            utterances[utterances.index(nearest)] = replace(nearest, translation=translation)
        return utterances, _skipped(voices, words) if words or len(voices) > 1 else []


def _unpack(words: Sequence[TimedWord], voices: Sequence[Sound]) -> list[TimedWord]:
    """Move words from the packed sound's clock to the source's."""
    spans = list(pairwise(accumulate((len(voice.samples) / SAMPLE_RATE for voice in voices), initial=0.0)))
    moved = []
    for word in words:
        # A word's span takes in the pause before it, so its end says best where it belongs.
        anchor = max(word.end - 0.15, (word.start + word.end) / 2)
        index = min(sum(anchor >= end for _, end in spans), len(spans) - 1)
        first, last = spans[index]
        shift = voices[index].time - first
        word = replace(word, start=word.start + _EARLY_BY, end=word.end + _EARLY_BY)
        start = min(max(word.start, first), last - 0.02) + shift
        moved.append(replace(word, start=max(start, 0.0), end=max(min(word.end, last) + shift, start + 0.02)))
    return moved


def _skipped(voices: Sequence[Sound], words: Sequence[TimedWord]) -> list[list[Sound]]:
    """Runs of voiced sound that no word accounts for."""
    runs: list[list[Sound]] = [[]]
    for voice in voices:
        inside = [word for word in words if voice.time - 0.001 <= word.start < voice.end]
        if not inside:
            runs[-1] += [voice] * (voice.end - voice.time > 1)
            continue
        # A word stretched over seconds hides a passage. The next word begins where that ends.
        holes = [(word.start, word.end - 0.3) for word in inside] + [(inside[-1].end, voice.end)]
        for start, end in holes:
            if end - start > _SKIPPED_SECONDS:
                part = voice.samples[int((start - voice.time) * SAMPLE_RATE) : int((end - voice.time) * SAMPLE_RATE)]
                runs[-1].append(Sound(start, part))
        runs.append([])
    return [run for run in runs if run]


def _sentences(words: Sequence[TimedWord]) -> list[list[TimedWord]]:
    sentences: list[list[TimedWord]] = []
    for word in words:
        last = sentences[-1] if sentences else []
        room = 0 < len(last) < _LONGEST_SENTENCE
        if room and word.start - last[-1].end < _LONG_PAUSE and not _SENTENCE_END.search(last[-1].text):
            last.append(word)
        else:
            sentences.append([word])
    return [sentence for sentence in sentences if any(c.isalnum() for word in sentence for c in word.text)]


def _utterance(sentence: Sequence[TimedWord], language: str) -> Utterance:
    words = tuple(Word(round(word.start, 3), round(word.end, 3), word.text.strip()) for word in sentence)
    text = "".join(word.text for word in sentence).strip()
    return Utterance(words[0].start, words[-1].end, text, language=language, words=words)


class Listener:
    """Follows one sound track, and saves up its voiced stretches so that Whisper's 30 s is mostly voice.

    Args:
        patience: How many seconds of the source a stretch may wait for company.
    """

    def __init__(self, transcriber: Transcriber, patience: float = 120.0) -> None:
        self._transcriber, self._patience = transcriber, patience
        self._finder: VoiceFinder | None = None
        self._waiting: list[Sound] = []

    @property
    def settled(self) -> float:
        """No utterance that is yet to be returned starts before this time."""
        if self._waiting:
            return self._waiting[0].time
        return self._finder.settled if self._finder else math.inf

    def feed(self, time: float, samples: np.ndarray | None) -> list[Utterance]:
        """Take the sound from `time` on, or None for silence."""
        voices = []
        if self._finder and (samples is None or abs(time - self._finder.end) > 0.05):
            voices, self._finder = self._finder.flush(), None
        if samples is not None:
            self._finder = self._finder or VoiceFinder(time)
            voices += self._finder.feed(samples)
        heard = []
        for voice in voices:
            if sum(len(other.samples) for other in (*self._waiting, voice)) > _CAPACITY:
                heard += self._recognize()
            self._waiting.append(voice)
        if self._waiting and time - self._waiting[0].time >= self._patience:
            heard += self._recognize()
        return heard

    def finish(self) -> list[Utterance]:
        return self.feed(math.inf, None)

    def _recognize(self) -> list[Utterance]:
        voices, self._waiting = self._waiting, []
        return self._transcriber.recognize(voices)
