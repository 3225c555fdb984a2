import copy

import numpy as np
import pytest

from explicitscan import Clip, ExplicitScanError, Pipeline
from tests import toy


def tinted(*scores):
    """2 s for each fight score, by the toy head's rule."""
    reds = [100 + 255 * (np.log(score / (1 - score)) + 5) / 20 for score in scores]
    return Clip(np.stack([np.full((8, 8, 3), (round(red), 100, 100), np.uint8) for red in reds]), 0.5)


def peaks(pipe):
    report = pipe.scan(tinted(0.4, 0.01, 0.01, 0.6, 0.01, 0.01, 0.97, 0.01, 0.01), summarize=False)
    return [round(segment.score, 1) for segment in report.segments]


def test_each_level_flags_more_than_the_last(pipe):
    found = [peaks(pipe.replace(sensitivity=level)) for level in ("low", "normal", "high")]
    assert found == [[1.0], [0.6, 1.0], [0.4, 0.6, 1.0]]


def test_a_threshold_holds_at_any_sensitivity_and_changes_no_other_pipeline(pipe):
    strict = pipe.replace(thresholds={"fight": 0.7}).replace(sensitivity="high", thresholds={"riot": 0.9})
    assert (strict.thresholds["fight"], strict.thresholds["riot"], peaks(strict)) == (0.7, 0.9, [1.0])
    assert peaks(strict.replace(thresholds={"fight": None})) == [0.4, 0.6, 1.0]
    assert peaks(copy.deepcopy(strict)) == [1.0]
    assert pipe.thresholds["fight"] == 0.5 and strict.fingerprint() != pipe.fingerprint()


def test_the_shipped_thresholds_cant_be_changed_for_everyone():
    pipe = Pipeline.from_pretrained()
    before = dict(pipe.thresholds)
    with pytest.raises(TypeError):
        pipe.thresholds["fight"] = 0.01
    pipe.heads[0].thresholds["fight"] = 0.01
    assert Pipeline.from_pretrained(thresholds={"fight": 0.02}).thresholds["fight"] == 0.02
    assert Pipeline.from_pretrained().thresholds == before


def test_both_are_saved(pipe, tmp_path):
    strict = pipe.replace(sensitivity="low", thresholds={"fight": 0.7})
    strict.save_pretrained(tmp_path)
    reloaded = Pipeline.from_pretrained(tmp_path, fusion=toy.Rules, thresholds={"riot": 0.3}, **toy.stages())
    assert reloaded.thresholds == {**strict.thresholds, "riot": 0.3}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sensitivity": "hihg"}, "Did you mean 'high'"),
        ({"thresholds": {"fihgt": 0.5}}, "Did you mean 'fight'"),
        ({"thresholds": {"fight": 70}}, "between 0 and 1"),
        ({"thresholds": {"fight": float("nan")}}, "between 0 and 1"),
        ({"thresholds": {"profanity": 0.5}}, "word list"),
        ({"thresholds": 0.5}, "must map categories"),
        ({"fusion": "unifeid"}, "Did you mean 'unified'"),
        ({"precision": "float16"}, "can't change their precision"),
        ({"device": "meta"}, "device"),
    ],
)
def test_a_bad_option_names_the_cause(pipe, options, message):
    with pytest.raises(ExplicitScanError, match=message):
        pipe.replace(**options)
