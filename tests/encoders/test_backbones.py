"""The tuned models give what transformers' own give, on every kind of CPU."""

import numpy as np
import pytest
import torch
import transformers

from benchmarks.speech import TALK, speak
from explicitscan import AudioEncoder, Clip, Segmenter, TextEncoder, Transcriber, VideoEncoder
from explicitscan.hub.backbones import fetch
from explicitscan.networks.precision import Compute
from tests.films import SAMPLES, make_clip, tone

PRECISIONS = [("float32", 0.9999), ("auto", 0.96)]


@pytest.mark.parametrize(("precision", "least"), PRECISIONS)
@torch.no_grad()
def test_siglip(precision, least):
    encoder = VideoEncoder(precision=precision, device="cpu")
    image = np.kron(np.random.default_rng(0).integers(40, 255, (7, 7, 3)), np.ones((32, 32, 1))).astype(np.uint8)
    (tokens,) = encoder.encode(Segmenter().windows(Clip([image], 1)))
    reference = transformers.SiglipVisionModel.from_pretrained(fetch(encoder.model))
    expected = reference(torch.from_numpy(image).permute(2, 0, 1)[None] / 127.5 - 1).pooler_output
    assert torch.cosine_similarity(tokens[:1, :768], expected) > least


@pytest.mark.parametrize(("precision", "least"), PRECISIONS)
@torch.no_grad()
def test_mpnet(precision, least):
    encoder, texts = TextEncoder(precision=precision, tokens="pieces", device="cpu"), ["Café, OK?", " ".join(TALK)]
    ours = encoder.encode(texts)
    tokenizer, model = (
        k.from_pretrained(fetch(encoder.model)) for k in (transformers.AutoTokenizer, transformers.AutoModel)
    )
    for text, tokens in zip(texts, ours, strict=True):
        expected = model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0]
        assert torch.cosine_similarity(tokens, expected).mean() > least


def test_whisper_in_float32_gives_words_and_their_times():
    sound = np.concatenate([np.zeros(5 * SAMPLES, np.float32), speak(TALK[6])])
    (said,) = Transcriber(precision="float32").transcribe(Clip(audio=sound, sample_rate=SAMPLES))
    assert said.text == TALK[6] and len(said.words) == 11
    assert (said.start, said.end) == pytest.approx((5, len(sound) / SAMPLES), abs=0.35)


@pytest.mark.parametrize(
    ("features", "expected"),
    [({}, "cpu float32"), ({"avx512_vnni": True}, "cpu int8+float32"), ({"avx512_bf16": True}, "cpu bfloat16")],
)
def test_the_arithmetic_follows_the_cpu(monkeypatch, features, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    assert str(Compute.choose("cpu")) == expected


def test_the_sound_encoder_ignores_loudness():
    loud, quiet = AudioEncoder(precision="float32").encode([tone(2, [(1, 2)]), tone(2, [(1, 2)]) / 4])
    assert loud.shape == (4, 896)
    torch.testing.assert_close(loud, quiet, atol=0.01, rtol=0.01)


def test_an_unchanged_picture_is_encoded_once(default_pipe):
    encoder, seen = default_pipe.video_encoder, []
    with encoder.network.register_forward_pre_hook(lambda _, images: seen.append(len(images[0]))):
        tokens = encoder.encode(Segmenter().windows(make_clip(40, red=[(21, 22)])))
    assert len(tokens) == 20 and 2 <= sum(seen) <= 4
    assert [i for i, window in enumerate(tokens) if not torch.equal(window, tokens[0])] == [10]


def test_a_window_without_frames_has_no_picture_tokens(default_pipe):
    (tokens,) = default_pipe.video_encoder.encode(Segmenter().windows(Clip(audio=tone(2), sample_rate=SAMPLES)))
    assert tokens.shape == (0, default_pipe.video_encoder.dim)
