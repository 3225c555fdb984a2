"""The paper's system. SlowFast and GIT have random weights here, and Whisper is the default one."""

from dataclasses import replace

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from benchmarks.speech import speak
from explicitscan import Clip, ExplicitScanError, Pipeline, Summarizer, Transcriber
from explicitscan.encoders.slowfast import SlowFastEncoder
from explicitscan.hub.backbones import fetch
from explicitscan.summarizer import GitSummarizer
from explicitscan.training import PAPER, Dataset, Example, evaluate, finetune
from tests.films import RATE, SAMPLES, make_clip, pictures

pytestmark = pytest.mark.filterwarnings("ignore:Too few clips")
pytest.importorskip("pytorchvideo")


def test_it_names_the_papers_parts_and_refuses_a_verdict_untrained(film):
    pipe = Pipeline.paper("unified")
    assert (pipe.segmenter.window, pipe.fusion.__name__) == (60, "UnifiedAttentionFusion")
    assert [stage.model for stage in (pipe.video_encoder, pipe.transcriber, pipe.text_encoder, pipe.summarizer)] == [
        "slowfast_r50",
        "openai/whisper-medium",
        "distilbert/distilbert-base-uncased",
        "microsoft/git-large-vatex",
    ]
    with pytest.raises(ExplicitScanError, match=r"no trained head.*finetune"):
        pipe.scan(film)


def test_it_trains_end_to_end_and_reloads(tmp_path):
    pipe = Pipeline.paper(video_encoder=SlowFastEncoder("random", side=32), transcriber=Transcriber())
    fight = Clip(pictures(3, red=[(0, 3)]), RATE, speak("I will hurt you if you come back."), SAMPLES)
    dataset = Dataset([Example(fight, ("fight",)), Example(make_clip(3))])
    tuned = finetune(pipe, dataset, settings=replace(PAPER, epochs=2))
    assert tuned.categories == evaluate(tuned, dataset).labels[:1] == ["violent"]
    for role in ("video_encoder", "audio_encoder", "text_encoder"):
        before, after = (next(getattr(p, role).network.parameters()) for p in (pipe, tuned))
        assert not torch.equal(before, after), role
    tuned.save_pretrained(tmp_path)
    assert Pipeline.from_pretrained(tmp_path).scan(fight, summarize=False) == tuned.scan(fight, summarize=False)


def test_the_default_backbones_train_end_to_end(default_pipe):
    dataset = Dataset([Example(make_clip(2, red=[(0, 2)]), ("fight",)), Example(make_clip(2))])
    settings = replace(PAPER, epochs=2, batch_size=2)
    tuned = finetune(default_pipe, dataset, modalities=["video"], settings=settings)
    assert tuned.categories == ["fight", "threat", "profanity"]
    trained, original = tuned.video_encoder.network, default_pipe.video_encoder.with_weights(None).network
    assert not torch.equal(trained.patches.weight, original.patches.weight)
    assert tuned.scan(dataset[0].source, summarize=False).score("fight") > 0.5


def test_slowfast_reads_its_publishers_checkpoint_format(tmp_path):
    from pytorchvideo.models.hub import slowfast_r50

    weights = slowfast_r50().state_dict()
    torch.save({"model_state": weights}, tmp_path / "slowfast.pyth")
    network = SlowFastEncoder(str(tmp_path / "slowfast.pyth")).network
    assert torch.equal(next(network.parameters()), next(iter(weights.values())))


def test_git_captions_in_chunks(tmp_path):
    torch.manual_seed(0)
    size = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.GitConfig(vision_config=size | {"image_size": 32}, num_image_with_embedding=6, **size)
    transformers.GitForCausalLM(config).save_pretrained(tmp_path)
    # The published video checkpoints have this spelling.
    weights = {k.replace("temporal", "temperal"): v + 1 for k, v in load_file(tmp_path / "model.safetensors").items()}
    save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})
    tokenizer = transformers.AutoTokenizer.from_pretrained(fetch("distilbert/distilbert-base-uncased"))
    images = transformers.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32)
    transformers.GitProcessor(images, tokenizer).save_pretrained(tmp_path)
    summarizer, shapes = GitSummarizer(tmp_path, precision="float32"), []
    git = summarizer.network.model.git
    assert torch.equal(git.img_temporal_embedding[5], weights["git.img_temperal_embedding.5"])
    git.image_encoder.register_forward_hook(lambda *call: shapes.append(call[1][0].shape))
    assert summarizer.summarize(make_clip(20)).endswith(".")
    assert isinstance(summarizer, Summarizer) and shapes == [(1, 3, 32, 32)] * 12
