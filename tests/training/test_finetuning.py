from functools import partial

import numpy as np
import pytest
import torch

from explicitscan import Category, Clip, ExplicitScanError, Fusion, Pipeline, Segmenter
from explicitscan.fusion import PAPER_FUSIONS
from explicitscan.training import Dataset, Example, Settings, UncalibratedWarning, compare, evaluate, finetune
from tests import toy
from tests.films import SAMPLES, found, make_clip, make_film, srt, tone
from tests.toy import MeanFusion

pytestmark = pytest.mark.filterwarnings("ignore:Too few clips")
FAST = Settings(learning_rate=0.2, epochs=8)


@pytest.mark.parametrize("fusion", [None, *PAPER_FUSIONS])
def test_a_new_label_is_learnt_and_located_from_whole_clips(pipe, dataset, fusion):
    train, test = dataset.split(0.2)
    tuned = finetune(pipe, train, fusion=fusion, settings=Settings(epochs=4) if fusion else FAST)
    assert evaluate(tuned, test).f1_macro == 1
    assert found(tuned.replace(categories=["swimming"]).scan(make_clip(12, blue=[(6, 8)]))) == [("swimming", 6, 8)]


def test_other_categories_and_the_original_keep_their_answers(pipe, dataset, film):
    before = pipe.scan(film)
    after = finetune(pipe, dataset, fusion=MeanFusion, settings=FAST).scan(film)
    assert pipe.scan(film) == before
    assert after.checked == [*before.checked, "swimming"]
    same = {
        name for name, scores in before.timeline.scores.items() if np.array_equal(after.timeline.scores[name], scores)
    }
    assert same == set(before.checked) - {"fight"}


def test_it_is_seeded_and_leaves_the_callers_generator_alone(pipe, dataset):
    state = torch.get_rng_state()
    prints = [finetune(pipe, dataset, fusion=MeanFusion, settings=FAST, seed=seed).fingerprint() for seed in (1, 1, 2)]
    assert prints[0] == prints[1] != prints[2]
    assert torch.equal(state, torch.get_rng_state())


def test_a_subset_of_modalities(pipe):
    clips = [Example(make_clip(4 + i / 10, loud=[(0, 2)] * (i % 2)), ("alarm",) * (i % 2)) for i in range(20)]
    tuned = finetune(
        pipe, Dataset(clips), modalities=["audio"], fusion=PAPER_FUSIONS["unified"], settings=Settings(epochs=2)
    )
    assert list(tuned.heads[-1].streams) == ["audio"]
    with pytest.raises(ExplicitScanError, match="No clip labelled alarm has any text"):
        finetune(pipe, Dataset(clips), modalities=["text"])


def test_a_rejection_clears_its_lookalikes_and_nothing_else(pipe):
    tuned = finetune(pipe, Dataset([Example(make_clip(4, red=[(0, 4)]), rejected=("fight",))]))
    assert found(tuned.scan(make_clip(8, red=[(2, 4)]))) == []
    brighter = Clip(np.full((20, 48, 64, 3), (255, 0, 0), np.uint8), 10)
    assert found(tuned.scan(brighter)) == [("fight", 0, 2)]


def test_one_label_alone_is_refused(pipe, dataset):
    with pytest.raises(ExplicitScanError, match="Add some normal clips"):
        finetune(pipe, Dataset(example for example in dataset if example.labels == ("fight",)))


def test_features_are_cached_by_content_and_a_bad_entry_is_never_used(pipe, tmp_path):
    calls, prepare = [], pipe.audio_encoder.prepare
    pipe.audio_encoder.prepare = lambda sound: calls.append(1) or prepare(sound)
    path = make_film(tmp_path / "a.mp4", 2)

    def run(path):
        calls.clear()
        result = evaluate(pipe, Dataset([Example(path, ("threat",))]), cache=tmp_path / "cache")
        return bool(calls), result.categories["threat"].recall

    assert run(path) == (True, 0)
    path = path.rename(tmp_path / "b.mp4")
    assert run(path) == (False, 0)
    path.with_suffix(".srt").write_text(srt([(0, 1, "I'll hurt you")]))
    assert run(path) == (True, 1)
    for entry in (tmp_path / "cache").rglob("*.safetensors"):
        entry.write_bytes(entry.read_bytes()[:-9])
    assert [run(path), run(path)] == [(True, 1), (False, 1)]
    pipe.audio_encoder.version = 2
    pipe.heads[0].streams["audio"]["version"] = 2
    assert run(path) == (True, 1)


def test_evaluation_figures(pipe, tmp_path):
    red, grey = make_clip(10, red=[(2, 6)]), make_clip(10)
    hit = Example(red, ("fight",), events=((2, 6),))
    result = evaluate(pipe, Dataset([hit, Example(grey, ("fight",)), Example(grey), Example(grey), Example(red)]))
    assert (result.f1_micro, result.f1_macro, result.f1_weighted) == pytest.approx((0.6, (1 / 2 + 2 / 3) / 2, 0.6))
    assert (result.categories["fight"].precision, result.categories["normal"].recall) == pytest.approx((1 / 2, 2 / 3))
    assert result.false_alarms_per_hour == pytest.approx(120)
    assert sorted(mistake.kind for mistake in result.mistakes) == ["false", "missed"]
    assert result.frame_ap == pytest.approx(0.75)
    result.save(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["confusion.png", "metrics.json", "precision_recall.png"]


def test_the_papers_tables_with_a_head_of_ones_own(pipe, dataset):
    settings = Settings(epochs=2, learning_rate=3e-3, least_steps=8)
    tables = compare(pipe, dataset, fusions=[MeanFusion], seeds=2, settings=settings)
    assert list(tables.fusions) == [*PAPER_FUSIONS, "MeanFusion"] and len(tables.modalities) == 7
    assert tables.modalities["text"] is None and tables.modalities["audio"][1] < tables.modalities["video"][1]
    first, second = (run[1] for run in tables.runs["audio"])
    assert f"| {(first + second) / 2:.2f} ± {abs(first - second) / 2**0.5:.2f} |" in str(tables)
    assert "| text | n/a" in str(tables) and "over 2 seeds, each with its own split, tested on 6 held" in str(tables)


class Nudge(Fusion):
    asks_for = ("scores", "all_scores")

    def __init__(self, dims, num_categories, borrow, gain=1.0):
        super().__init__(dims, num_categories)
        self.borrow, self.gain, self.bias = borrow, gain, torch.nn.Parameter(torch.zeros(num_categories))

    def forward(self, features):
        borrowed = features["all_scores"].part(self.borrow).mean() * torch.tensor([0, self.gain])
        return features["scores"].mean() + borrowed + self.bias


def test_a_head_starts_from_the_shipped_scores_and_reloads_with_its_arguments(pipe, dataset, tmp_path):
    tuned = finetune(pipe, dataset, fusion=partial(Nudge, borrow="shooting", gain=2.0), settings=Settings(epochs=1))
    clip = make_clip(12, red=[(0, 2)], blue=[(8, 10)])
    report = tuned.replace(categories=["fight", "swimming"]).scan(clip)
    assert found(report) == [("fight", 0, 2), ("swimming", 8, 10)]
    tuned.save_pretrained(tmp_path)
    reloaded = Pipeline.from_pretrained(tmp_path, fusion=[toy.Rules, Nudge], **toy.stages())
    assert reloaded.scan(clip) == tuned.scan(clip)


def test_arguments_that_cant_be_saved_are_named(pipe, dataset, tmp_path):
    tuned = finetune(
        pipe, dataset, fusion=partial(Nudge, borrow="riot", gain=np.float32(1)), settings=Settings(epochs=1)
    )
    with pytest.raises(ExplicitScanError, match=r"Nudge.*JSON values.*float32"):
        tuned.save_pretrained(tmp_path)


def test_thresholds_are_fitted_on_what_a_scan_gives(pipe, monkeypatch):
    fitted = []
    monkeypatch.setattr("explicitscan.training.calibration.fit_calibration", lambda x, _: fitted.extend(x) or (1, 0))
    clips = [Example(make_clip(40 + i / 10, red=[(20, 22)] * (i % 2)), ("fight",) * (i % 2)) for i in range(10)]
    tuned = finetune(pipe, Dataset(clips), settings=Settings(epochs=1))
    scanned = sorted(tuned.scan(clips[i].source, summarize=False).score("fight") for i in range(2))
    assert sorted(torch.tensor(fitted).sigmoid().tolist()) == pytest.approx(scanned, abs=0.01)


@pytest.mark.parametrize(
    ("label", "count", "seconds", "calibrated"),
    [("riot", 8, 2, False), ("riot", 100, 2, True), ("alarm", 100, 2, False), ("alarm", 100, 70, True)],
)
def test_a_head_with_too_little_to_calibrate_on_says_so(pipe, recwarn, label, count, seconds, calibrated):
    sounds = [tone(2 + i / 1000, [(0, 2)]) if i % 2 else tone(seconds + i / 1000) for i in range(count)]
    clips = [Example(Clip(audio=x, sample_rate=SAMPLES), (label,) * (i % 2)) for i, x in enumerate(sounds)]
    tuned = finetune(pipe, Dataset(clips), settings=Settings(epochs=1)).replace(categories=[label])
    uncalibrated = tuned.scan(clips[0].source).uncalibrated
    assert uncalibrated == [label] * (not calibrated)
    assert [x.category for x in recwarn].count(UncalibratedWarning) == len(uncalibrated)


def test_a_head_refuses_windows_of_another_length(pipe, dataset):
    tuned = finetune(pipe, dataset, settings=Settings(epochs=1))
    with pytest.raises(ExplicitScanError, match=r"trained on windows of 2 s, and this segmenter cuts 5 s"):
        tuned.replace(segmenter=Segmenter(window=5))


def test_a_fine_tuned_label_is_rated_by_its_age_or_named_as_unrated(pipe, dataset):
    tuned = finetune(pipe, dataset, settings=FAST).replace(categories=["fight", "swimming"])
    clip = make_clip(70, blue=[(0, 70)])
    assert str(tuned.scan(clip).rating) == "G (found but not rated: swimming)"
    aged = tuned.replace(categories=[Category("swimming", min_age=17)])
    assert str(aged.scan(clip).rating) == str(finetune(aged, dataset, settings=FAST).scan(clip).rating) == "R"


def test_the_papers_category_counts_as_violence(dataset):
    untrained = Pipeline(heads=[], categories=["violent"], fusion="linear", **toy.stages())
    rating = finetune(untrained, dataset, settings=FAST).scan(make_clip(70, red=[(0, 70)])).rating
    assert (rating.label, rating.reasons) == ("R", ["Strong violent at 00:00:00."])
