"""With the real Whisper."""

import shutil
import subprocess

import numpy as np
import pytest
from safetensors.torch import load_file, save_file

from benchmarks.speech import speak
from explicitscan import Clip, Transcriber
from explicitscan.hub.backbones import fetch
from recipes.sound_effects import read_sound
from tests.films import SAMPLES, ffmpeg, program


@pytest.fixture(scope="module")
def listening(default_pipe):
    return default_pipe.replace(categories=["threat", "profanity"])


@pytest.fixture
def say(tmp_path):
    def say(text, voice="en-us"):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.wav"
        subprocess.run([program("espeak-ng"), "-v", voice, "-s", "145", "-w", path, text], check=True)
        return path

    return say


def test_repeats_are_each_timed_and_nothing_after_them_is_lost(listening):
    oath = speak("Fuck you, man!", 1)
    sound = np.concatenate([*[oath] * 6, speak("Open the door or I will kill you.", 1)])
    report = listening.scan(Clip(audio=sound, sample_rate=SAMPLES), summarize=False)
    *words, threat = report.segments
    assert threat.start > 5 * len(oath) / SAMPLES
    assert [int((word.start + word.end) / 2 * SAMPLES / len(oath)) for word in words] == list(range(6))
    assert (threat.category, threat.severity, report.complete) == ("threat", "moderate", True)


def test_two_runs_of_repeats_are_each_counted(listening):
    first, between, second = (speak(x, 1) for x in ("Fuck you, man!", "Open the door and let us in.", "Holy shit!"))
    report = listening.scan(
        Clip(audio=np.concatenate([*[first] * 4, between, *[second] * 4]), sample_rate=SAMPLES), summarize=False
    )
    assert [x.evidence.word.lower() for x in report.segments] == ["fuck"] * 4 + ["shit"] * 4
    assert any("the door and let us in" in said.text for said in report.transcript)


def test_two_callers_who_talk_at_once_are_heard_apart(listening, say, tmp_path):
    left, right = say("The bus is fucking late again."), say("Thank you for calling, the office is closed.", "en-gb+f3")
    call = ffmpeg("-i", left, "-i", right, "-filter_complex", "[0]apad[l];[l][1]amerge", tmp_path / "call.wav")
    report = listening.scan(call, summarize=False)
    assert [segment.evidence.word for segment in report.segments] == ["fucking"]
    assert any("calling" in said.text for said in report.transcript)
    (batched,) = listening.scan_many([call], summarize=False)
    assert batched.report.transcript == report.transcript


def test_a_model_that_cannot_translate_is_judged_in_the_original(listening, say, tmp_path):
    """Turbo is known by a decoder that is shallower than its encoder. Here the encoder gets one more block."""
    base, folder = fetch(Transcriber.default_model), tmp_path / "turbo"
    folder.mkdir()
    for name in ("config.json", "generation_config.json", "tokenizer.json"):
        shutil.copy(base / name, folder)
    weights = load_file(base / "model.safetensors")
    # A block of zeros changes nothing.
    idle = {k.replace("layers.5.", "layers.6."): v * 0 for k, v in weights.items() if "encoder.layers.5." in k}
    save_file(weights | idle, folder / "model.safetensors")
    pipe = listening.replace(transcriber=Transcriber(folder))
    report = pipe.scan(say("Te voy a matar si vuelves a esta casa.", "es"), summarize=False)
    assert [(said.language, said.translation) for said in report.transcript] == [("es", None)]
    assert [segment.category for segment in report.segments] == ["threat"]


def test_a_song_that_silero_misses_is_heard(default_pipe, shared_data):
    song = read_sound(str(shared_data / "video" / "salsa" / "2d8310f0.mp4"))
    said = default_pipe.transcriber.transcribe(Clip(audio=song, sample_rate=SAMPLES))
    assert "quieres" in " ".join(x.text for x in said)
