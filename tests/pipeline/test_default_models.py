"""End to end, with the real default models."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks.speech import speak
from explicitscan import Category, Clip, Pipeline, Transcriber
from explicitscan.export import redact
from explicitscan.report import Utterance
from explicitscan.training import Dataset, Example, finetune
from recipes import sound_effects
from recipes.shared_data import read_table
from tests.films import SAMPLES, ffmpeg, make_film, program

SAMPLE = Path(__file__).parents[2] / "examples" / "sample.mp4"


def spoken(*lines):
    pause = np.zeros(3 * SAMPLES, np.float32)
    return np.concatenate([part for i, line in enumerate(lines) for part in (speak(line, i % 2), pause)])


def test_the_sample_and_its_redacted_copy(default_pipe, tmp_path):
    report = default_pipe.scan(SAMPLE)
    threat, explosion, oath = report.segments
    assert threat.evidence.quotes == ("I will hurt you if you come back.",)
    assert (explosion.category, explosion.start) == ("explosion", 8) and 11 <= explosion.end <= 12
    assert f" an explosion. On screen: {explosion.evidence.scene}. " in explosion.summary
    assert min(explosion.evidence.picture, explosion.evidence.sound) > 0.2
    assert oath.evidence.word == "damn" and 13.2 < oath.start < oath.end < 14
    assert (report.rating.label, report.complete, explosion.evidence.fireball) == ("PG-13", True, True)
    again = default_pipe.scan(redact(report, tmp_path / "clean.mp4", target="G").path, summarize=False)
    assert (again.rating.label, again.transcript[0].text) == ("G", "This heat is killing me.")


def test_threats_are_told_from_figures_of_speech(default_pipe):
    threats = ["Give me the money or I'll shoot you.", "I will hurt you if you come back."]
    harmless = ["This heat is killing me.", "I could murder a pizza right now.", "We crushed them in the final."]
    report = default_pipe.scan(Clip(audio=spoken(*harmless, *threats), sample_rate=SAMPLES))
    assert len(report.transcript) == 5
    assert [(s.category, *s.evidence.quotes) for s in report.segments] == [("threat", line) for line in threats]


def test_another_language_is_translated(default_pipe, tmp_path):
    command = [program("espeak-ng"), "-v", "es", "-s", "150", "-w", tmp_path / "es.wav"]
    subprocess.run([*command, "Te voy a matar si vuelves a esta casa."], check=True)
    report = default_pipe.scan(tmp_path / "es.wav")
    (said,) = report.transcript
    assert said.language == "es" and "matar" in said.text and "kill" in said.translation


def test_the_translation_is_what_is_judged(default_pipe):
    class Interpreter(Transcriber):
        def recognize(self, voices):
            return [Utterance(0, 2, "Te mato, joder.", language="es", translation="I will fucking kill you.")]

    report = default_pipe.replace(transcriber=Interpreter()).scan(
        Clip(audio=spoken("Good morning."), sample_rate=SAMPLES)
    )
    assert sorted((s.category, s.start, s.end) for s in report.segments) == [("profanity", 0, 2), ("threat", 0, 2)]


def test_silence_and_music_give_no_words(default_pipe):
    time = np.arange(8 * SAMPLES) / SAMPLES
    chords = sum(np.sin(2 * np.pi * pitch * 1.122 ** (time // 1) * time) for pitch in (220, 277, 330)) * (1 - time % 1)
    sound = np.concatenate(
        [0 * time, chords / 4, sound_effects.noise(len(time), np.random.default_rng(0)).clip(-1, 1) / 9]
    )
    report = default_pipe.scan(Clip(audio=sound, sample_rate=SAMPLES))
    assert report.transcript == report.segments == []


def test_a_word_on_two_tracks_and_in_a_subtitle_counts_once(default_pipe, tmp_path):
    line = "What the fuck are you doing?"
    plain = make_film(tmp_path / "plain.mp4", sound=spoken(line))
    make_film(tmp_path / "film.mp4", cues=[(0, 2, line), (3, 4, "Only written.")])
    maps = ["-map", "0:v", "-map", "0:a", "-map", "0:a", "-filter:a:1", "volume=0.5"]
    report = default_pipe.scan(ffmpeg("-i", plain, *maps, tmp_path / "film.mp4"), summarize=False)
    assert [utterance.text for utterance in report.transcript] == [line, "Only written."]
    (word,) = report.segments
    assert word.end - word.start < 0.6 and report.rating.label == "PG-13"


def test_a_category_in_words_is_saved_and_redacted(default_pipe, tmp_path):
    fire = Category("fire", ["a building on fire", "flames and thick smoke"], ["a sunset"])
    default_pipe.replace(categories=[fire]).save_pretrained(tmp_path / "pipe")
    pipe = Pipeline.from_pretrained(tmp_path / "pipe", categories=["fire"])
    report = pipe.scan(SAMPLE, summarize=False)
    (segment,) = report.segments
    assert segment.category == "fire" and 8 <= segment.start < segment.end == 12
    assert report.uncalibrated == ["fire"]
    assert redact(report, tmp_path / "copy.mp4").blurred == [(segment.start, 12)]


@pytest.mark.filterwarnings("ignore:Too few clips")
def test_a_label_from_a_few_stills_does_not_fire_on_street_fights(default_pipe, shared_data):
    stills, videos = (read_table(shared_data, table) for table in ("stills", "video"))
    fires, others = ([row.item for row in stills if (row.source, row.label) == ("fire", x)] for x in ("fire", "normal"))
    examples = [*(Example(item, ("fire",)) for item in fires[:11]), *map(Example, others[:11])]
    tuned = finetune(default_pipe, Dataset(examples), modalities=["video"]).replace(categories=["fire"])
    fights = [row.item for row in videos if (row.source, row.label) == ("surveillance", "fight")]
    found, false = (
        sum(bool(tuned.scan(x, summarize=False).segments) for x in items) for items in (fires[-5:], fights[:5])
    )
    assert found >= 3 and false <= 1 and tuned.uncalibrated == ["fire"]


def test_a_new_process_works_offline_prints_nothing_and_changes_no_setting(default_pipe):
    default_pipe.scan(SAMPLE)
    code = """
import os, socket, sys, torch, cv2, explicitscan
def refuse(*_): os._exit(7)
socket.socket.connect = socket.getaddrinfo = refuse
def settings():
    return torch.get_num_threads(), cv2.getNumThreads(), torch.is_grad_enabled(), torch.get_rng_state().tolist()
before = settings()
assert len(explicitscan.Pipeline.from_pretrained().scan(sys.argv[1]).segments) == 3
assert settings() == before and "onnxruntime" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", code, SAMPLE], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_the_battle_sample(default_pipe, shared_data):
    report = default_pipe.scan(shared_data / "samples" / "tears-of-steel-battle.webm", summarize=False)
    assert "shooting" in report.segments[0].categories and report.segments[0].start < 7
    # Nothing happens while a man looks at his robot arm.
    assert not any(segment.start < 29 and segment.end > 10 for segment in report.segments)
    assert report.rating.min_age >= 13 and report.complete


def test_the_captioner_describes_a_calm_picture_as_calm_whatever_its_score(default_pipe):
    text = default_pipe.summarizer.summarize(SAMPLE, 0, 2, moments=[(0, 2, 1.0)], violent=True)
    assert any(word in text for word in ("city", "building"))
    assert not any(word in text for word in ("fight", "explo", "crash", "shoot"))
