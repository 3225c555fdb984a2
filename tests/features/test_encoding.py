import numpy as np
import pytest
import torch

from explicitscan import Clip, ExplicitScanError, Fusion, Segmenter
from explicitscan.fusion import Features
from explicitscan.training import Dataset, Example, Settings, finetune
from tests import toy
from tests.films import found, make_clip


def test_a_source_gives_what_a_fusion_gets(pipe):
    clip = make_clip(6, red=[(2, 4)], cues=[(4.5, 5.5, "I will hurt you.")])
    features = pipe.encode(clip)
    assert (features.starts.tolist(), features.ends.tolist()) == ([0, 2, 4], [2, 4, 6])
    assert features["video"].tokens.shape == (3, 16, 3) and features["text"].present.tolist() == [False, False, True]
    assert features["text"].times[2].tolist() == [1.0]
    scores = pipe.heads[0].fusion(features)[:, 0].sigmoid().tolist()
    assert scores == pytest.approx(pipe.scan(clip).timeline.scores["fight"].tolist(), abs=1e-4)
    with pytest.raises(ExplicitScanError, match="asks_for"):
        features["depth"]


def test_a_dataset_gives_its_labels_and_can_be_saved(pipe, tmp_path):
    clips = [Example(make_clip(8, red=[(2, 6)]), ("fight",), start=2, end=6), Example(make_clip(2))]
    pipe.encode(Dataset(clips)).save(tmp_path / "features.safetensors")
    features = Features.load(tmp_path / "features.safetensors")
    assert (features.starts.tolist(), features.clips.tolist()) == ([2, 4, 0], [0, 0, 1])
    assert (features.categories, features.labels.tolist()) == (("fight",), [[1], [1], [0]])
    assert torch.equal(features["video"].tokens[:2], pipe.encode(clips[0].source)["video"].tokens[1:3])


def test_a_damaged_source_is_not_encoded_quietly(pipe, film):
    with pytest.warns(UserWarning, match="Only part of"):
        pipe.encode(film.read_bytes()[:12_000])


class Corner(toy.Colours):
    def prepare(self, item):
        return [frame.rgb()[0, 0] / 255 for frame in item.frames]


class CornerFusion(Fusion):
    asks_for = ("corner",)

    def __init__(self, dims, num_categories):
        super().__init__(dims, num_categories)
        self.out = torch.nn.Linear(dims["corner"], num_categories)

    def forward(self, features):
        return self.out(features["corner"].mean())


@pytest.mark.filterwarnings("ignore:Too few clips")
def test_a_head_asks_for_a_stream_of_ones_own(pipe):
    def clip(seconds, lit):
        frames = np.zeros((seconds, 16, 16, 3), np.uint8)
        frames[lit, 0, 0] = 255
        return Clip(frames, 1)

    examples = Dataset(Example(clip(2 + i, slice(0, 2 * (i % 2))), ("lit",) * (i % 2)) for i in range(10))
    with pytest.raises(ExplicitScanError, match="Unknown stream 'corner'"):
        finetune(pipe, examples, fusion=CornerFusion)
    pipe = pipe.replace(streams={"corner": Corner()})
    tuned = finetune(pipe, examples, fusion=CornerFusion, settings=Settings(learning_rate=0.3, epochs=4))
    assert found(tuned.scan(clip(10, slice(4, 6)), summarize=False)) == [("lit", 4, 6)]


def test_every_encoder_takes_the_segmenters_windows(default_pipe, sample):
    windows = list(Segmenter().windows(sample))[:3]
    video, audio, text = (default_pipe.streams[name].encode(windows) for name in ("video", "audio", "text"))
    assert [len(tokens) for tokens in (*video, *audio, *text)] == [2, 2, 2, 4, 4, 4, 1, 1, 1]
    (threat,) = default_pipe.text_encoder.encode(["I will hurt you if you come back."])
    assert torch.cosine_similarity(text[2], threat) > 0.99


def test_the_pictures_tokens_have_times_and_named_parts(default_pipe):
    features = default_pipe.encode(make_clip(2), streams=["video"])
    video = features["video"]
    assert (video.times + features.starts[:, None])[video.mask].tolist() == pytest.approx([0.5, 1.5], abs=0.11)
    assert [video.part(name).tokens.shape[-1] for name in video.parts] == [768, 1, 1, 14]
