"""What release 0.1.0 stored opens whole."""

import json

import pytest

from explicitscan import Pipeline, Report


def holds(new, old):
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_a_report_in_format_1(released, tmp_path):
    path = released / "format-1" / "report.json"
    report = Report.load(path)
    assert holds(json.loads(report.to_json()) | {"format_version": 1}, json.loads(path.read_text()))
    assert report.record("threat").spoken and str(report.rating) == "PG"
    report.save(tmp_path / "again.json")
    assert Report.load(tmp_path / "again.json") == report


def test_a_pipeline_in_format_1_keeps_its_scores(released, default_pipe, tmp_path):
    shared = {name: getattr(default_pipe, name) for name in ("video_encoder", "transcriber", "text_encoder")}
    pipe = Pipeline.from_pretrained(released / "format-1" / "tuned", **shared)
    report = pipe.scan(released / "sample.mp4", summarize=False)
    expected = json.loads((released / "format-1" / "tuned-scores.json").read_text())
    assert report.checked == list(expected) and report.thresholds["fight"] == 0.475
    assert report.uncalibrated == ["riot", "abuse", "flames"]
    for name, scores in expected.items():
        assert report.timeline.scores[name].tolist() == pytest.approx(scores, abs=0.1), name
    pipe.save_pretrained(tmp_path)
    assert Pipeline.from_pretrained(tmp_path).fingerprint() == pipe.fingerprint()
