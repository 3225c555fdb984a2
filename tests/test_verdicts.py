import json
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explicitscan import Category, ExplicitScanError, Policy, Report, Rule
from explicitscan.categories import DEFAULT_CATEGORIES
from explicitscan.export import FORMATS, redact, render
from explicitscan.report import Evidence, Finding, Gap
from explicitscan.training import Dataset
from tests.films import found, make_film, read_cues
from tests.reports import make_report, make_segment, make_word, reports

SCENE = Evidence(picture=0.8, scene="two people by a car")


@pytest.fixture
def report():
    fight = make_segment(10, 14, score=0.6, summary="Likely a fight. On screen: two people by a car.", evidence=SCENE)
    return make_report([make_segment(2, 6, "explosion"), fight, make_word(20)])


def test_the_reviewer_has_the_last_word_and_the_models_is_kept(report):
    reviewed = report.review(confirm=[0], reject=[2], relabel={1: "shooting"}, add=[(52.0, 55.5, "fight")])
    assert found(reviewed) == [("explosion", 2, 6), ("shooting", 10, 14), ("fight", 52, 55.5)]
    assert [verdict.action for verdict in reviewed.verdicts] == ["confirm", "relabel", "reject", "add"]
    assert (reviewed.detected, reviewed.rating.reasons) == (report.segments, ["Moderate shooting at 00:00:10."])
    assert [segment.summary for segment in reviewed.segments[1:]] == ["On screen: two people by a car.", None]
    assert reviewed.review(undo=range(4)) == report
    assert found(reviewed.review(reject=[2], relabel={1: ["riot", "abuse"]})) == [("explosion", 2, 6), ("riot", 10, 14)]


@pytest.mark.parametrize("format", [format for format in FORMATS if format not in ("json", "html")])
def test_every_export_follows_the_verdicts(report, format):
    assert render(report.review(reject=[0, 1, 2]), format) == render(make_report(), format)


def test_a_confirmed_borderline_segment_counts():
    report = make_report([make_segment(2, 4, borderline=True)])
    assert (report.rating.label, report.review(confirm=[0]).rating.label) == ("G", "PG")


def test_severities_and_new_categories(report):
    assert report.review(severity={1: "strong"}).rating.label == "R"
    assert report.review(add=[(30, 31, "profanity", "strong")]).rating.label == "R"
    assert report.review(add=[(30, 45, "fight")]).segments[-1].severity == "moderate"
    assert report.review(relabel={0: "smoke"}, new_categories=["smoke"]).rating.unrated == ["smoke"]
    knife = report.review(add=[(30, 32, "knife")], new_categories=[Category("knife", min_age=17)])
    assert knife.rating.label == report.with_verdicts_of(knife).rating.label == "R"


@pytest.mark.parametrize(
    ("decisions", "message"),
    [
        ({"confirm": [3]}, "no segment 3"),
        ({"reject": [-1]}, "no segment -1"),
        ({"undo": [0]}, "no verdict 0"),
        ({"confirm": [0], "reject": [0]}, "two verdicts"),
        ({"relabel": {0: "explosoin"}}, "Did you mean 'explosion'"),
        ({"relabel": {0: "normal"}}, "reject it"),
        ({"severity": {0: "awful"}}, "Unknown severity"),
        ({"add": (1, 2, "fight")}, "a list of"),
        ({"add": [(5, 4, "fight")]}, "end must come after"),
        ({"add": [(61, 62, "fight")]}, "the file's 60"),
        ({"add": [(float("nan"), 4, "fight")]}, "times are seconds"),
    ],
)
def test_a_bad_decision_names_the_cause(report, decisions, message):
    with pytest.raises(ExplicitScanError, match=message):
        report.review(**decisions)


def test_policies_follow_the_verdicts(report):
    def action(report, *conditions, **more):
        return Policy([Rule("block", *conditions, **more)]).decide(report).action

    assert action(report, ["fight"], min_score=0.9) == "allow"
    assert action(report.review(confirm=[1]), ["fight"], min_score=0.9) == "block"
    assert action(report.review(reject=[2]), min_age=13) == "allow"
    # The second before a false alarm is part of it. A high score elsewhere is not.
    report.timeline.scores["fight"][4] = 0.3
    assert action(report.review(reject=[1]), ["fight"], min_score=0.2) == "allow"
    report.timeline.scores["fight"][20] = 0.3
    assert action(report.review(reject=[1]), ["fight"], min_score=0.2) == "block"


@st.composite
def reviews(draw):
    report = draw(reports())
    choices = [draw(st.sampled_from(["", "confirm", "reject", *DEFAULT_CATEGORIES])) for _ in report.segments]
    return report, report.review(
        confirm=[i for i, choice in enumerate(choices) if choice == "confirm"],
        reject=[i for i, choice in enumerate(choices) if choice == "reject"],
        relabel={i: choice for i, choice in enumerate(choices) if choice in DEFAULT_CATEGORIES},
        add=[(start, start + 3, "riot") for start in draw(st.lists(st.integers(0, 59), max_size=2))],
    )


@given(reviews())
def test_any_review_reloads_undoes_and_carries_over(pair):
    report, reviewed = pair
    assert Report.from_dict(json.loads(reviewed.to_json())) == reviewed
    assert reviewed.detected == report.segments
    assert reviewed.review(undo=range(len(reviewed.verdicts))).rating == report.rating
    carried = report.with_verdicts_of(reviewed)
    assert not carried.unmatched and {*map(str, reviewed.verdicts)} <= {*map(str, carried.verdicts)}


def test_a_rescan_keeps_verdicts_by_time_and_category(report):
    reviewed = report.review(reject=[0, 2], relabel={1: "abuse"}, add=[(40, 42, "riot")])
    rescan = make_report(
        [make_segment(0, 1, "riot"), make_segment(3, 7, "explosion"), make_segment(11, 15), make_word(20.3)]
    )
    carried = rescan.with_verdicts_of(reviewed)
    assert (found(carried), carried.unmatched) == ([("riot", 0, 1), ("abuse", 11, 15), ("riot", 40, 42)], [])


@pytest.mark.parametrize(
    "new",
    [
        make_segment(2, 6, "shooting"),
        make_segment(2, 20, "explosion"),
        make_segment(2, 6, "explosion", categories=dict.fromkeys(["explosion", "riot"], Finding(0.9, "mild"))),
    ],
)
def test_an_old_verdict_never_lands_on_a_new_finding(report, new):
    reviewed = report.review(reject=[0, 2], confirm=[1])
    carried = make_report([new, make_word(20, "cunt")]).with_verdicts_of(reviewed)
    assert [segment.verdict for segment in carried.segments] == [None, "confirm", None]
    assert [verdict.action for verdict in carried.unmatched] == ["reject", "confirm", "reject"]
    assert report.with_verdicts_of(carried) == reviewed


def test_verdicts_are_for_one_content(report):
    other = replace(report, source=replace(report.source, sha256="1" * 64))
    with pytest.raises(ExplicitScanError, match="different content"):
        other.with_verdicts_of(report.review(reject=[0]))


def test_saving_over_a_review_loses_nothing(report, tmp_path):
    (reviewed := report.review(reject=[0])).save(tmp_path / "r.json")
    with pytest.warns(UserWarning, match="held a reviewer's verdicts"):
        report.save(tmp_path / "r.json")
    assert Report.load(next(tmp_path.glob("*.stale"))) == reviewed


def test_verdicts_that_point_nowhere_are_refused(report):
    document = report.review(reject=[0]).to_dict()
    document["verdicts"][0]["index"] = 7
    with pytest.raises(ExplicitScanError, match="a segment of their own"):
        Report.from_dict(document)


def test_a_rejected_swear_word_stays_in_the_sound_and_the_subtitles(pipe, tmp_path):
    cues = [(1, 2, "Shit, shit."), (6, 7, "Shit creek."), (7.5, 8.5, "Oh shit.")]
    report = pipe.scan(make_film(tmp_path / "film.mp4", 10, cues=cues))
    done = redact(report.review(reject=[0, 2]), tmp_path / "out" / "copy.mp4")
    assert done.muted == [(0.8, 2.2), (7.3, 8.7)]
    assert [text for *_, text in read_cues(done.path.with_suffix(".srt"))][1:] == ["Shit creek.", "Oh [...]."]


def test_a_dataset_learns_each_decision_and_nothing_else(film):
    segments = [
        make_segment(0, 8, "explosion"),
        make_segment(2, 3, "threat"),
        make_segment(20, 30),
        make_segment(26, 34, "riot"),
    ]
    report = make_report(segments, gaps=[Gap(50, 60, "damaged")])
    report = replace(report, source=replace(report.source, path=str(film)))

    def learnt(**decisions):
        return [(e.start, e.end, e.labels, e.rejected) for e in Dataset.from_report(report.review(**decisions))]

    assert learnt(confirm=[0], reject=[1, 2]) == [
        (0, 8, ("explosion",), ()), (2, 3, ("explosion",), ("threat",)), (20, 26, (), ("fight",)),
    ]  # fmt: skip
    assert [row[:2] for row in learnt(watched=True)] == [(8, 18), (18, 20), (34, 44), (44, 50)]
    with pytest.raises(ExplicitScanError, match=re.escape("holds no verdicts")):
        Dataset.from_report(report)
