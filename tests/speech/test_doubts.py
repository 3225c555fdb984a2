"""What is done with a poor hearing, shown with a Whisper that says what it is told to."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explicitscan import Clip, Transcriber
from explicitscan.networks.alignment import TimedWord
from explicitscan.networks.whisper import Heard, Listened
from explicitscan.speech import doubts
from explicitscan.speech.near_misses import COARSE_TALK
from explicitscan.speech.spoken_language import SpokenLanguages
from explicitscan.speech.voice import FRAME, Voice
from recipes.sound_effects import read_sound
from tests import toy
from tests.films import SAMPLES


class Scripted:
    """Each hearing gets the next answer: a text and its log probability, or a list with one for each voice.

    `coarse` is the answer after the coarse prompt.
    """

    translates = False

    def __init__(self, *answers, coarse=("", 0), language="en"):
        self.answers, self.coarse, self.language = list(answers), coarse, language

    def listen(self, sounds):
        self.answer = self.answers.pop(0)
        yield [Listened(0, len(x) // 320, [i], {"en": 0.001, self.language: 0.999}) for i, x in enumerate(sounds)]

    def decode(self, sounds, languages, task="transcribe", after=""):
        return [self._decode(sound, self.coarse if after == COARSE_TALK else self.answer) for sound in sounds]

    def _decode(self, sound, answer):
        text, sureness = answer[sound.keys_values[0]] if isinstance(answer, list) else answer
        step = sound.stop / 50 / max(len(text.split()), 1)
        return Heard([TimedWord(i * step, (i + 1) * step, f" {x}", sureness) for i, x in enumerate(text.split())])


@pytest.fixture(scope="module")
def scan(sample):
    line = np.pad(read_sound(sample)[3 * SAMPLES : int(5.5 * SAMPLES)], 2 * SAMPLES)

    def scan(*answers, **options):
        class Actor(Transcriber):
            def build(self):
                return Scripted(*answers, **options)

        pipe = toy.pipeline(transcriber=Actor("toy"))
        pipe.transcriber.from_hub = False
        return pipe.scan(Clip(audio=line / 4, sample_rate=SAMPLES), summarize=False)

    return scan


def test_a_voice_that_is_lost_is_heard_again(scan):
    report = scan(("", 0), ("I will hurt you.", -0.1))
    assert [segment.category for segment in report.segments] == ["threat"] and report.complete


@pytest.mark.parametrize("answer", [("", 0), ("The blue fish sings.", -3)])
def test_a_voice_that_is_lost_twice_is_a_gap(scan, answer):
    report = scan(answer, answer)
    (gap,) = report.gaps
    assert (gap.modality, gap.lasting, report.transcript, report.rating.label) == ("speech", True, [], "not rated")
    assert (gap.start, gap.end) == pytest.approx((2, 4.3), abs=0.5)


def test_laughter_is_no_gap(scan):
    assert scan(*[("Haha, ah!", -3)] * 2).complete


def test_speech_in_a_language_without_a_list_is_a_gap(scan):
    assert [gap.modality for gap in scan(("Dzień dobry wszystkim państwu.", -0.1), language="pl").gaps] == ["language"]
    assert scan(("Buenos días a todos.", -0.1), language="es").complete


@pytest.mark.parametrize(
    ("first", "coarse", "expected"),
    [
        (("Get out, you frucker.", -0.8), ("Get out, you fucker.", -0.3), ["fucker"]),
        (("Get out, you trucker.", -0.1), ("Get out, you fucker.", -0.05), []),
        (("Get out, you trucker.", -0.6), ("Get out, you fucker.", -0.9), []),
        (("Get out, you trucker.", -0.8), ("Get out, you asshole.", -0.3), []),
    ],
)
def test_a_near_miss_is_a_hit_only_if_it_was_unsure_and_a_second_hearing_is_surer(scan, first, coarse, expected):
    assert [segment.evidence.word for segment in scan(first, coarse=coarse).segments] == expected


@pytest.mark.parametrize(
    ("phrase", "odd", "swears"),
    [("Get the ship!", "Get the shit!", False), ("Oh shit, no!", "Oh sheet, no!", True)],
)
def test_one_misheard_copy_follows_its_run(scan, phrase, odd, swears):
    run, usual = (" ".join([phrase] * 3), -0.1), (phrase, -0.1)
    report, expected = scan(run, [(odd, -0.7), usual, usual, usual]), scan(run, usual)
    assert len(report.segments) == len(expected.segments) and (len(report.segments) > 1) == swears


def test_a_short_doubtful_line_takes_its_tracks_language():
    french, english, either = {"fr": 0.99, "en": 0.01}, {"fr": 0.01, "en": 0.99}, {"fr": 0.7, "en": 0.3}
    for usual, code in ((french, "fr"), (english, "en")):
        languages = SpokenLanguages()
        languages.choose([usual] * 5, [5] * 5)
        assert languages.choose([either], [0.8])[0][0] == code
    assert "fr" in languages.choose([french], [3])[0]


@given(st.integers(1, 400), st.integers(0, FRAME - 1), st.floats(0, 1e4), st.integers(0, 9))
def test_pieces_hold_every_sample_once_at_its_own_time(frames, extra, start, seed):
    samples = np.random.default_rng(seed).standard_normal(frames * FRAME + extra).astype(np.float32)
    pieces = doubts.pieces(Voice(start, samples, None, np.ones(frames)), 0.8)
    assert np.array_equal(np.concatenate([piece.samples for piece in pieces]), samples)
    assert [piece.time for piece in pieces] == pytest.approx([start, *(piece.end for piece in pieces[:-1])])
    assert max(piece.seconds for piece in pieces) <= 0.8


@given(st.lists(st.sampled_from([" no", " go", " away"]), min_size=1, max_size=20), st.integers(4, 300))
def test_dropping_echoes_keeps_each_word_and_their_order_in_time(texts, frames):
    voice = Voice(5, np.zeros(frames * FRAME, np.float32), None, np.ones(frames))
    times = np.linspace(voice.time, voice.end, len(texts) + 1)
    kept = doubts.without_echoes([TimedWord(*times[i : i + 2], text, 0) for i, text in enumerate(texts)], voice)
    edges = [round(time, 6) for word in kept for time in (word.start, word.end)]
    assert {word.text for word in kept} == set(texts) and edges == sorted(edges)
