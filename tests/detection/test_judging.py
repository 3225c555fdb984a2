"""Names and severity, from scores that a test chooses second by second."""

import numpy as np
import pytest
import torch

from explicitscan import Clip, Fusion, Segmenter
from explicitscan.encoders import FlameEncoder
from explicitscan.scoring import Head, Output
from tests.films import make_clip


class Scripted(Fusion):
    def __init__(self, dims, num_categories, script):
        super().__init__(dims, num_categories)
        self.script = script

    def forward(self, features):
        return torch.tensor(self.script)[:, features.starts.long()].T.logit()


def judged(pipe, **script):
    """The one segment that these scores give. Underscores stand for the spaces in the cues' names."""
    names = [name.replace("_", " ") for name in script]
    length = 2 * max(map(len, script.values())) + 2
    rows = [[*scores, *[0.01] * (length - len(scores))] for scores in script.values()]
    streams = {"video": pipe.heads[0].streams["video"]}
    head = Head(Scripted({"video": 3}, len(names), rows), tuple(map(Output, names)), streams, step=1.0)
    categories = [name for name in names if " " not in name]
    (segment,) = pipe.replace(heads=[head], categories=categories).scan(make_clip(length), summarize=False).segments
    return segment


def test_a_riot_is_named_ahead_of_the_fighting_in_it_unless_it_is_a_moment(pipe):
    assert judged(pipe, fight=[0.99] * 6, riot=[0.8] * 5).category == "riot"
    segment = judged(pipe, fight=[0.9] * 6, riot=[0.95])
    assert (segment.category, segment.score, list(segment.categories)) == ("fight", 0.9, ["fight", "riot"])


@pytest.mark.parametrize(("score", "severity"), [(0.52, "mild"), (0.9, "moderate")])
def test_borderline_seconds_do_not_make_an_act_sustained(pipe, score, severity):
    assert judged(pipe, fight=[score] * 12).severity == severity


@pytest.mark.parametrize(("blood", "severity"), [([0.6, 0.05], "mild"), ([0.8, 0.7], "moderate")])
def test_one_borderline_glimpse_does_not_raise_severity(pipe, blood, severity):
    segment = judged(pipe, fight=[0.9] * 4, blood_seen=blood)
    assert (segment.severity, segment.evidence.blood) == (severity, severity == "moderate")


@pytest.mark.parametrize(("name", "severity"), [("explosion", "moderate"), ("fight", "mild")])
def test_a_large_fireball_makes_only_an_explosion_worse(pipe, name, severity):
    segment = judged(pipe, **{name: [0.9] * 3}, fireball_seen=[0.9] * 3)
    assert (segment.severity, segment.evidence.fireball) == (severity, severity == "moderate")


@pytest.mark.parametrize(("colour", "share"), [((255, 140, 20), 0.25), ((200, 170, 120), 0), ((255, 250, 230), 0)])
def test_the_share_that_burns_leaves_out_black_bars_sand_and_lamps(colour, share):
    frames = np.zeros((16, 128, 128, 3), np.uint8)
    frames[:, 32:96] = (60, 80, 120)
    frames[:, 32:64, :64] = colour
    (tokens,) = FlameEncoder().encode(Segmenter().windows(Clip(frames, 8)))
    assert tokens.flatten().tolist() == pytest.approx([share] * 8, abs=0.01)
