"""Aiming for a rating, in skip files and in copies, and the gaps that bear on it."""

from dataclasses import replace

import pytest

from explicitscan import ExplicitScanError, Policy, Rule
from explicitscan.export import redact, render
from explicitscan.report import Gap
from tests.films import found, make_film
from tests.reports import make_report, make_segment, make_word


def entries(report, **options):
    return [line for line in render(report, "edl", **options).splitlines() if not line.startswith("##")]


def test_a_skip_file_leaves_in_what_the_target_allows():
    report = make_report([make_segment(2, 4), make_segment(10, 14, "shooting", severity="moderate"), make_word(20)])
    assert entries(report, target="PG") == ["10.000 14.000 0", "19.800 20.600 1"]
    assert entries(report, target="pg-13") == []
    assert "punching" not in render(report, "mcf", target="PG")
    assert entries(make_report([make_segment(2, 4, borderline=True)]), target="G") == []
    with pytest.raises(ExplicitScanError, match="for the skip formats"):
        render(report, "vtt", target="PG")


def test_unclear_speech_is_muted_and_never_skipped(pipe, film, tmp_path):
    gaps = [Gap(7, 8, "a voice could not be made out", "speech")]
    report = replace(pipe.scan(film), segments=[], gaps=gaps)
    assert entries(report) == ["7.000 8.000 1"] and "=both" not in render(report, "mcf")
    for cut in (False, True):
        done = redact(report, tmp_path / "copy.mp4", cut=cut)
        assert (done.blurred, done.muted, done.cut) == ([], [(7, 8)], [])


def test_a_language_whose_swearing_is_unchecked_gets_a_comment_and_no_target(pipe, tmp_path):
    report = pipe.scan(make_film(tmp_path / "film.mp4", cues=[(2, 3, "Bonjour.")]))
    report = replace(report, gaps=[Gap(1, 4, "swearing in French can't be checked", "language")])
    assert entries(report) == [] and all("in French" in render(report, format) for format in ("edl", "mcf", "vtt"))
    done = redact(report, tmp_path / "copy.mp4")
    assert not done.muted and "Bonjour." in (tmp_path / "copy.srt").read_text()
    assert Policy([Rule("block")]).decide(report).action == "review"
    with pytest.raises(ExplicitScanError, match=r"Can't aim for PG.*in French"):
        render(report, "edl", target="PG")


def test_a_copy_leaves_a_margin(pipe, tmp_path):
    report = pipe.scan(make_film(tmp_path / "film.mp4", 12))
    report = replace(report, segments=[make_segment(4, 6, borderline=True)])
    report.timeline.scores["fight"][[1, 5]] = 0.4
    assert redact(report, tmp_path / "copy.mp4", target="G").blurred == [(2, 6)]
    assert redact(report, tmp_path / "copy.mp4", target="PG").blurred == []


@pytest.fixture
def missed(pipe, tmp_path):
    """A report with the shooting from 2 to 4 s, which has missed the fight from 8 to 10 s."""
    report = pipe.scan(make_film(tmp_path / "film.mp4", 14, blue=[(2, 4)], red=[(8, 10)], cues=[(0, 1, "Hello.")]))
    return report, replace(report, segments=report.segments[:1])


def test_a_check_removes_what_a_scan_of_the_copy_still_finds(pipe, missed, tmp_path):
    done = redact(missed[1], tmp_path / "out" / "copy.mp4", target="G", cut=True, check=pipe)
    assert (done.cut, done.rescanned.label, found(pipe.scan(done.path))) == ([(2, 4), (7, 11)], "G", [])
    assert sorted(path.name for path in done.path.parent.iterdir()) == ["copy.mp4", "copy.srt"]


@pytest.mark.parametrize("decision", [{"reject": [1]}, {"relabel": {1: "threat"}}])
def test_a_check_respects_the_reviewer(pipe, missed, tmp_path, decision):
    done = redact(missed[0].review(**decision), tmp_path / "copy.mp4", target="G", cut=True, check=pipe)
    assert done.cut == [(2, 4)] if "reject" in decision else done.cut == [(2, 4), (7.8, 10.2)]


def test_a_target_that_cant_be_reached_leaves_nothing(pipe, missed, tmp_path):
    # The toy head goes by colour, which blurring leaves.
    with pytest.raises(ExplicitScanError, match=r"scans as G.*shooting at 00:00:02.*Cut instead"):
        redact(missed[0], tmp_path / "out" / "copy.mp4", target="G", check=pipe)
    assert not list((tmp_path / "out").iterdir())
