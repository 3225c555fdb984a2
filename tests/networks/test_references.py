"""Each hand-written network gives what its reference gives, on the sample's own pictures and voices."""

import json
from importlib.metadata import distribution

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer

from benchmarks.speech import TALK, speak
from explicitscan import AudioEncoder, Clip, Segmenter, TextEncoder, Transcriber, VideoEncoder
from explicitscan.encoders.action import ActionEncoder
from explicitscan.encoders.text import MULTILINGUAL_MODEL
from explicitscan.hub.backbones import fetch
from explicitscan.media import open_media
from explicitscan.media.base import resize
from explicitscan.networks.silero import voice_scores
from recipes.sound_effects import read_sound
from tests.films import SAMPLES, make_clip, tone

PRECISIONS = [("float32", 0.9999), ("auto", 0.96)]


@pytest.mark.parametrize(("precision", "least"), PRECISIONS)
@torch.no_grad()
def test_siglip(precision, least, sample):
    encoder = VideoEncoder(precision=precision, device="cpu")
    with open_media(sample) as media:
        image = resize(media.frame_at(9).rgb(), 224, 224)
    (tokens,) = encoder.encode(Segmenter().windows(Clip([image], 1)))
    reference = transformers.SiglipVisionModel.from_pretrained(fetch(encoder.model))
    expected = reference(torch.from_numpy(image).permute(2, 0, 1)[None] / 127.5 - 1).pooler_output
    assert torch.cosine_similarity(tokens[:1, :768], expected) > least


@pytest.mark.parametrize(("precision", "least"), PRECISIONS)
@torch.no_grad()
def test_xclip(precision, least, sample):
    encoder, window = ActionEncoder(precision=precision, device="cpu"), list(Segmenter().windows(sample))[4]
    (tokens,), folder = encoder.encode([window]), fetch(encoder.model)
    mean, spread = (
        torch.tensor(json.loads((folder / "preprocessor_config.json").read_text())[key])
        for key in ("image_mean", "image_std")
    )
    pixels = ((encoder.prepare(window)[0] / 255 - mean) / spread).permute(0, 3, 1, 2)[None]
    expected = transformers.XCLIPModel.from_pretrained(folder).get_video_features(pixels).pooler_output
    assert torch.cosine_similarity(tokens[:, :512].mean(0, keepdim=True), expected) > least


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


@torch.no_grad()
def test_bert():
    texts = ["¿Dónde está el café?", "Schließ bitte die Tür, bevor die Katze wieder hinausläuft."]
    ours = TextEncoder(MULTILINGUAL_MODEL, precision="float32", tokens="pieces", device="cpu").encode(texts)
    tokenizer = Tokenizer.from_file(str(fetch(MULTILINGUAL_MODEL) / "tokenizer.json"))
    model = transformers.AutoModel.from_pretrained(fetch(MULTILINGUAL_MODEL))
    for text, tokens in zip(texts, ours, strict=True):
        expected = model(torch.tensor([tokenizer.encode(text).ids])).last_hidden_state[0]
        assert torch.cosine_similarity(tokens, expected).mean() > 0.9999


@torch.no_grad()
def test_whisper(sample):
    sound, transcriber = read_sound(sample), Transcriber(precision="float32", device="cpu")
    folder = fetch(transcriber.model)
    processor = transformers.AutoProcessor.from_pretrained(folder)
    mel = processor(sound, sampling_rate=SAMPLES, return_tensors="pt").input_features
    tokens = transformers.WhisperForConditionalGeneration.from_pretrained(folder).generate(
        mel, language="en", return_timestamps=True
    )
    ours = "".join(word.text for word in transcriber.network.hear(sound, "en").words)
    assert ours == processor.decode(tokens[0], skip_special_tokens=True) and "hurt you" in ours


@torch.no_grad()
def test_silero(sample):
    blocks = torch.from_numpy(read_sound(sample)[: 180 * 512]).view(-1, 512)
    reference = torch.jit.load(distribution("silero-vad").locate_file("silero_vad/data/silero_vad.jit"))
    expected = [float(reference(block[None], SAMPLES)) for block in blocks]
    contexts = torch.cat([torch.zeros(1, 64), blocks[:-1, -64:]])
    assert voice_scores(torch.cat([contexts, blocks], 1), None)[0] == pytest.approx(expected, abs=0.01)
    assert min(expected) < 0.1 and max(expected) > 0.9


def test_whisper_in_float32_gives_words_and_their_times():
    sound = np.concatenate([np.zeros(5 * SAMPLES, np.float32), speak(TALK[6])])
    (said,) = Transcriber(precision="float32").transcribe(Clip(audio=sound, sample_rate=SAMPLES))
    assert said.text == TALK[6] and len(said.words) == 11
    assert (said.start, said.end) == pytest.approx((5, len(sound) / SAMPLES), abs=0.35)


@pytest.mark.parametrize(("model", "dim"), [("timm/resnet18.a1_in1k", 896), ("openai/whisper-base", 2048)])
def test_the_sound_encoder_ignores_loudness(model, dim):
    loud, quiet = AudioEncoder(model, precision="float32").encode([tone(2, [(1, 2)]), tone(2, [(1, 2)]) / 4])
    assert loud.shape == (4, dim)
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
