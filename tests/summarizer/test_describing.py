from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file

from explicitscan import Clip
from explicitscan.categories import record_of
from explicitscan.encoders.action import ActionEncoder
from explicitscan.features.encoded import Encoded, Timed
from explicitscan.report import Finding
from explicitscan.summarizer.actions import SHIPPED, ActionNamer
from explicitscan.summarizer.findings import found
from tests import toy
from tests.films import SAMPLES, make_clip, tone
from tests.reports import make_segment


def test_a_summary_gives_the_finding_and_then_the_scene():
    pipe, clip = toy.pipeline(), make_clip(8, red=[(2, 6)])
    (segment,) = pipe.scan(clip).segments
    assert segment.summary == "Likely a fight. On screen: the picture is red."
    assert segment.evidence.scene == "the picture is red"
    assert list(pipe.stream(clip)) == [segment]
    (silent,) = pipe.scan(clip, summarize=False).segments
    assert (silent.summary, silent.evidence.scene) == (None, None)


def test_without_a_picture_there_is_no_scene():
    (segment,) = toy.pipeline().scan(Clip(audio=tone(8, [(2, 6)]), sample_rate=SAMPLES)).segments
    assert segment.summary == "Likely an explosion. What sounds like an explosion is heard."
    assert segment.evidence.scene is None


def test_what_is_said_is_quoted_and_not_captioned():
    cues = [(0, 2, "I will hurt you."), (10, 11, "Damn.")]
    segments = toy.pipeline().scan(Clip(audio=0 * tone(12), sample_rate=SAMPLES, subtitles=cues)).segments
    assert [x.summary for x in segments] == [
        'Likely a threat. Someone says: "I will hurt you."',
        'Someone says: "Damn."',
    ]


@pytest.mark.parametrize(
    ("name", "score", "threshold", "calibrated", "expected"),
    [
        ("fight", 0.5, 0.05, True, "Possibly a fight."),
        ("fight", 0.7, 0.2, True, "Likely a fight."),
        ("fight", 0.97, 0.2, True, "Very likely a fight."),
        ("car_accident", 0.7, 0.58, True, "Possibly a car accident."),
        ("abuse", 0.85, 0.5, False, "Possibly abuse."),
        ("riot", 1.0, 0.5, False, "Likely a riot."),
        ("drug_use", 0.96, 0.95, True, "Possibly drug use."),
    ],
)
def test_a_finding_is_as_likely_as_its_score_warrants(name, score, threshold, calibrated, expected):
    records = {name: replace(record_of(name), threshold=threshold)}
    assert found(make_segment(0, 2, name, score), records, [] if calibrated else [name], {}) == expected


def test_each_category_has_its_own_likelihood_and_actions():
    both = make_segment(0, 2, categories={"fight": Finding(0.9, "mild"), "shooting": Finding(0.6, "mild")})
    records = {name: record_of(name) for name in both.categories}
    text = found(both, records, ["shooting"], {"fight": ["grappling"], "riot": ["looting"]})
    assert text == "Likely a fight, with grappling, and possibly a shooting."


def test_an_action_is_named_only_where_it_fits_and_for_the_model_that_it_was_made_with():
    stored, encoder = load_file(SHIPPED), ActionEncoder()

    def window(start, captions):
        tokens = torch.zeros(1, encoder.dim)
        tokens[0, slice(*encoder.parts["embedding"])] = stored["embeddings"][stored[captions][0].argmax()]
        return Encoded(start, start + 1, {"action": Timed(tokens, torch.zeros(1))})

    windows = [window(0, "against"), window(1, "shows"), window(2, "shows"), Encoded(3, 4)]
    namer, other = ActionNamer({"action": encoder}), ActionNamer({"action": toy.Colours()})
    namer.watch(windows)
    other.watch(windows)
    assert namer.between(0, 4) == {"fight": ["grappling"]}
    assert namer.between(0, 1) == namer.between(3, 4) == other.between(0, 4) == {}
