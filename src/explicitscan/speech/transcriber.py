"""Speech becomes timed sentences."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from explicitscan.errors import unknown
from explicitscan.hub import backbones
from explicitscan.media import SAMPLE_RATE, Media, MediaSource, Sound, open_media
from explicitscan.networks.precision import Device
from explicitscan.networks.whisper import Whisper
from explicitscan.networks.whisper_encoder import WhisperEars
from explicitscan.rating.languages import ENGLISH
from explicitscan.results import Utterance
from explicitscan.segmenter.windows import cut_windows
from explicitscan.speech import singing
from explicitscan.speech.hearing import hear
from explicitscan.speech.listener import Listener, Voices
from explicitscan.speech.rehearing import settle
from explicitscan.speech.spoken_language import SpokenLanguages
from explicitscan.speech.voice import VoiceScorer, as_voices
from explicitscan.stage import ModelStage
from explicitscan.threads import Crew, working


class Transcriber(ModelStage):
    """Transcribes with Whisper where there is a voice, and translates other languages into English if the model can.

    To use another recogniser, subclass this and override `recognize`.

    Args:
        language: A code such as `de`. By default each stretch's is detected, in the light of its track's other speech.
        larger: A Whisper such as `openai/whisper-small`, which hears only the stretches that `model` leaves in doubt.
            It is loaded when there first is one.
    """

    default_model = "openai/whisper-base"
    version = 2
    from_hub = True

    def __init__(
        self,
        model: str | None = None,
        *,
        language: str | None = None,
        larger: str | None = None,
        device: Device = None,
        precision: str = "auto",
    ) -> None:
        super().__init__(model, device=device, precision=precision)
        self.language = language
        self.larger = None if larger is None else str(larger)
        self._larger = Transcriber(larger, language=language, device=device, precision=precision) if larger else None
        self._ears: backbones.Lazy[WhisperEars] = backbones.Lazy()

    @property
    def translates_well(self) -> bool:
        """Whether its translations are worth judging. The default model's are often nonsense that reads as a threat."""
        return self._is_custom or self.model != Transcriber.default_model

    @property
    def concurrent(self) -> bool:
        """Whether it may be given several of a dataset's clips at once. A subclass that can be sets it to True."""
        return not self._is_custom

    @property
    def _is_custom(self) -> bool:
        return type(self).recognize is not Transcriber.recognize

    def settings(self) -> dict[str, Any]:
        return {"language": self.language} | ({"larger": self.larger} if self.larger else {})

    def build(self) -> Whisper:
        whisper = backbones.read(self.model, lambda folder: Whisper(folder, replace(self.compute, stepwise=True)))
        codes = list(whisper.languages) or ["en"]
        if self.language not in (None, *codes):
            raise unknown("language", self.language, codes)
        return whisper

    def download(self) -> None:
        super().download()
        if self._larger:
            self._larger.download()

    def warm_up(self) -> None:
        silence = np.zeros(singing.SECONDS * SAMPLE_RATE, np.float32)
        VoiceScorer().score(silence)
        if not self._is_custom:
            with working(), torch.no_grad():
                list(hear(self.network, as_voices(Sound(0.0, silence)), [self.language or ENGLISH]))
        if self._larger:
            self._larger.warm_up()

    def transcribe(self, source: MediaSource | Media) -> list[Utterance]:
        """Everything said on each of a source's sound tracks, in time order."""
        heard = []
        with open_media(source) as media, working():
            for track in range(media.sound_tracks):
                listener = self.listener()
                for window in cut_windows(iter(()), [media.sound(track)], singing.SECONDS):
                    heard += listener.feed(window.start, window.sounds[0], window.channels[0])
                heard += listener.finish()
        return sorted(heard, key=lambda utterance: utterance.start)

    def listener(self, patience: float = 120.0, crew: Callable[[], Crew] | None = None) -> Listener:
        """Follows one sound track. A voice may wait `patience` seconds of the source to be heard with others."""
        return Listener(self.recognize, self._is_sung, patience, crew)

    def recognize(self, voices: Sequence[Sound]) -> list[Utterance]:
        """The sentences in some voiced stretches, which come in time order and last at most 30 s together.

        Two stretches overlap in time where each speaker has a channel.
        """
        languages = voices.languages if isinstance(voices, Voices) else SpokenLanguages()
        each = [voice for sound in voices for voice in as_voices(sound)]
        first = list(hear(self.network, each, [self.language] * len(each) if self.language else languages))
        utterances, unheard = settle(first, lambda: (self._larger or self).network, bool(self._larger))
        if isinstance(voices, Voices):
            voices.unheard += [(voice.time, voice.end) for voice in unheard]
        return utterances

    def _is_sung(self, samples: np.ndarray, tokens: Tensor | None) -> bool:
        # Much that passes is only music, and another recogniser can't be trusted not to make words of it.
        if self._is_custom:
            return False
        if tokens is None and self.model == singing.MODEL:
            ears = self._ears.get(lambda: backbones.read(self.model, lambda folder: WhisperEars(folder, self.compute)))
            tokens = singing.tokens_of(ears, samples)
        return tokens is not None and singing.holds_voice(tokens)
