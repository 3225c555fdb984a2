"""Context and second looks give one answer, however the windows arrive."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explicitscan import Fusion
from explicitscan.features.streams import Stream
from explicitscan.scoring import Head, Output
from explicitscan.scoring.head import describe_streams
from explicitscan.training import Dataset, Example, evaluate
from tests import toy
from tests.films import found, make_clip


class Lasting(Fusion):
    """A fight only if the windows on both sides hold one too."""

    context = 1

    def forward(self, features):
        return features.around(features["scores"].mean(), 1).tokens.amin(1) - 1


class Veto(Fusion):
    """Not a fight if it is blue as well."""

    def forward(self, features):
        _, green, blue = features["dear"].mean().T
        return features["scores"].mean() - 40 * (blue - green)[:, None]


def with_context(pipe):
    head = Head(Lasting({"scores": 1}, 1), (Output("fight"),), describe_streams([], scores=["fight"]))
    return pipe.replace(heads=[*pipe.heads, head], categories=["fight"])


@settings(max_examples=15)
@given(st.lists(st.booleans(), min_size=1, max_size=14))
def test_context_is_the_same_across_batches_as_for_the_whole_source(red):
    pipe = with_context(toy.pipeline())
    clip = make_clip(2 * len(red), red=[(2 * i, 2 * i + 2) for i, on in enumerate(red) if on])
    report = pipe.scan(clip, summarize=False)
    expected = [0 < i < len(red) - 1 and all(red[i - 1 : i + 2]) for i in range(len(red))]
    assert (report.timeline.scores["fight"] > 0.5).tolist() == expected
    assert list(pipe.stream(clip, summarize=False)) == report.segments
    assert evaluate(pipe, Dataset([Example(clip, ("fight",))])).scores[0, 0] == report.score("fight")


def test_a_labelled_part_is_scored_with_its_neighbours(pipe):
    example = Example(make_clip(10, red=[(2, 8)]), ("fight",), start=4, end=6)
    assert evaluate(with_context(pipe), Dataset([example])).categories["fight"].recall == 1


def test_evidence_adds_up_to_a_score_that_rests_on_neighbours(pipe):
    (segment,) = with_context(pipe).scan(make_clip(10, red=[(2, 8)])).segments
    assert segment.evidence.picture == pytest.approx(segment.score, abs=0.01)


def test_a_second_look_is_spent_on_candidates_only_and_every_interface_agrees(pipe):
    dear, looked = toy.Colours(), []
    dear.version, prepare = 2, dear.prepare
    dear.prepare = lambda window: looked.append(window.start) or prepare(window)
    streams = describe_streams([Stream("dear", dear)], scores=["fight"])
    head = Head(Veto({"dear": 3, "scores": 1}, 1), (Output("fight"),), streams, second_look={"fight": 0.2})
    pipe = pipe.replace(streams={"dear": dear}, heads=[*pipe.heads, head], categories=["fight"])
    clip = make_clip(100, red=[(2, 4), (50, 52)], blue=[(2, 4), (20, 22)])

    report = pipe.scan(clip)
    assert (found(report), looked) == ([("fight", 50, 52)], [2, 50])
    assert list(pipe.stream(clip)) == report.segments == pipe.scan(clip, stop_at_first=True).segments
    result = evaluate(pipe, Dataset([Example(clip, end=40), Example(clip, ("fight",), start=40)]))
    assert result.f1_macro == 1 and result.scores[1, 0] == report.score("fight")
    looked.clear()
    keener = pipe.replace(heads=[pipe.heads[0], replace(head, second_look={"fight": 0.001})])
    evaluate(keener, Dataset([Example(clip)]))
    assert looked == [start for start in range(0, 100, 2) if start not in (2, 50)]


def test_a_head_trained_in_steps_is_scored_in_steps(pipe):
    pipe = pipe.replace(heads=[replace(pipe.heads[0], window=2.0, step=1.0)])
    clip = make_clip(12.6, red=[(3, 6)], cues=[(9.2, 9.8, "I will hurt you.")])
    report = pipe.scan(clip)
    assert found(report) == [("fight", 3, 6), ("threat", 9.2, 9.8)]
    assert report.timeline.ends.tolist() == [*range(1, 13), 12.6] == pipe.encode(clip).ends.tolist()
    assert (report.timeline.scores["threat"] > 0.5).nonzero()[0].tolist() == [9]
