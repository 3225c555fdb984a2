import json

import pytest
from hypothesis import given

from explicitscan import ExplicitScanError, Report
from explicitscan.report import Gap
from tests.reports import make_report, make_segment, reports


@given(reports())
def test_any_report_reloads_equal(report):
    assert Report.from_dict(json.loads(report.to_json())) == report


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_survives_an_editor(tmp_path, encoding):
    report = make_report([make_segment(2, 6, summary="Café")])
    (tmp_path / "r.json").write_text(
        json.dumps(report.to_dict(), indent=2, ensure_ascii=False), encoding, newline="\r\n"
    )
    assert Report.load(tmp_path / "r.json") == report


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "Upgrade"),
        ({"complete": True}, "disagrees"),
        ({"segments": [{"start": 1}]}, "segments.0.end"),
        ({"checked": ["fight"]}, "timeline"),
    ],
)
def test_a_bad_report_names_the_cause(change, message):
    with pytest.raises(ExplicitScanError, match=message):
        Report.from_dict(make_report(gaps=[Gap(0, 1, "damage")]).to_dict() | change)


def test_a_category_that_was_not_checked_has_no_score():
    with pytest.raises(ExplicitScanError, match="not checked"):
        make_report().score("nudity")


def test_a_notebook_shows_text_as_text():
    shown = make_report([make_segment(2, 6, summary="<script>x</script>")])._repr_html_()
    assert "<svg" in shown and "&lt;script&gt;" in shown and "<script>" not in shown
