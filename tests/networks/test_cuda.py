"""A CUDA device gives what the CPU gives in float32. None of this depends on what the weights are."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from explicitscan import Pipeline, Segmenter
from explicitscan.speech.transcript import Foreign
from explicitscan.training import PAPER, Dataset, Example, finetune
from recipes.sound_effects import read_sound
from tests.films import make_clip

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="it needs a CUDA device"),
    pytest.mark.filterwarnings("ignore::explicitscan.training.UncalibratedWarning"),
]


@pytest.fixture(scope="module")
def pipes():
    return Pipeline.from_pretrained(device="cpu", precision="float32"), Pipeline.from_pretrained()


def test_it_is_chosen(pipes):
    assert {str(encoder.compute) for encoder in pipes[1].streams.values()} == {"cuda float16"}


@pytest.mark.parametrize("stream", ["video", "action", "audio", "text"])
def test_a_stream(pipes, sample, stream):
    texts = ["Put that down, please.", Foreign("Schließ bitte die Tür.")]
    items = texts if stream == "text" else list(Segmenter().windows(sample))
    expected, found = (torch.cat(pipe.streams[stream].encode(items)) for pipe in pipes)
    assert found.device.type == "cpu" and torch.cosine_similarity(found, expected).min() > 0.999


def test_whisper(pipes, sample):
    sound = read_sound(str(sample))
    expected, found = (next(pipe.transcriber.network.listen([sound]))[0] for pipe in pipes)
    assert torch.cosine_similarity(found.keys_values[-1].cpu().flatten(), expected.keys_values[-1].flatten(), 0) > 0.999
    assert found.languages == pytest.approx(expected.languages, abs=0.02)
    expected, found = (pipe.transcriber.network.hear(sound, "en").words[:3] for pipe in pipes)
    assert [word.text for word in found] == [word.text for word in expected]


def test_a_scan(pipes, sample):
    expected, found = (pipe.scan(sample, summarize=False).timeline.scores for pipe in pipes)
    for name in ("fight", "shooting", "explosion"):
        np.testing.assert_allclose(found[name], expected[name], atol=0.05)


def test_a_summary(pipes):
    picture = next(iter(Segmenter().windows(make_clip(2, red=[(0, 2)])))).frames[0].rgb()
    expected, found = (pipe.summarizer.network.caption([picture]) for pipe in pipes)
    assert found.split()[:1] == expected.split()[:1] != []


@pytest.mark.parametrize("settings", [None, replace(PAPER, epochs=2, batch_size=2)], ids=["a head", "end to end"])
def test_what_is_trained_on_it_loads_on_the_cpu(pipes, settings, tmp_path):
    dataset = Dataset([Example(make_clip(2, red=[(0, 2)]), ("fight",)), Example(make_clip(2))])
    tuned = finetune(pipes[1], dataset, modalities=["video", "audio"], settings=settings)
    tuned.save_pretrained(tmp_path)
    loaded = Pipeline.from_pretrained(tmp_path, device="cpu", precision="float32")
    expected, found = (pipe.scan(dataset[0].source, summarize=False).score("fight") for pipe in (tuned, loaded))
    assert found == pytest.approx(expected, abs=0.05)
