import csv
import io
import json
import re
import subprocess
import sys
from html import unescape
from itertools import pairwise

import opentimelineio as otio
import pytest
import webvtt
from botocore.session import Session
from botocore.validate import ParamValidator
from hypothesis import given

from explicitscan import ExplicitScanError
from explicitscan.export import FORMATS, render
from explicitscan.report import CategoryRecord, Gap, Source
from explicitscan.times import merge, subtract
from tests.films import ffmpeg, make_film
from tests.reports import make_report, make_segment, reports

RESPONSE = Session().get_service_model("rekognition").operation_model("GetContentModeration").output_shape


def spans(items):
    return sorted((round(item.start * 1000), round(item.end * 1000)) for item in items)


def cue_spans(cues):
    return [tuple(s.in_seconds() * 1000 + s.milliseconds for s in (cue.start_time, cue.end_time)) for cue in cues]


@given(reports())
def test_webvtt_has_a_cue_for_each_segment_and_gap(report):
    cues = webvtt.from_string(render(report, "vtt"))
    assert cue_spans(cues) == spans([*report.segments, *report.gaps])
    assert not any("<" in cue.raw_text or "-->" in cue.raw_text for cue in cues)


def test_webvtt_keeps_text_as_text():
    (cue,) = webvtt.from_string(render(make_report([make_segment(1, 2, summary="<b> & -->\n\nx")]), "vtt"))
    assert unescape(cue.raw_text) == "fight (mild, 0.90): <b> & --> x"


@given(reports())
def test_an_edl_covers_everything_with_entries_that_never_touch(report):
    lines = [line.split() for line in render(report, "edl").splitlines() if not line.startswith("##")]
    entries = [(round(float(start) * 1000), round(float(end) * 1000), action) for start, end, action in lines]
    assert all(a[0] < a[1] < b[0] for a, b in pairwise(entries))
    seen = [s for s in report.segments if s.category not in ("threat", "profanity")]
    assert not subtract(spans([*seen, *report.gaps]), [entry[:2] for entry in entries if entry[2] == "0"])
    assert not subtract(spans(report.segments), merge((start - 1, end + 1) for start, end, _ in entries))


def test_an_edl_mutes_speech_around_a_cut():
    report = make_report([make_segment(1, 9, "threat"), make_segment(4, 6)])
    assert render(report, "edl").splitlines()[1:] == ["0.800 3.999 1", "4.000 6.000 0", "6.001 9.200 1"]


@given(reports())
def test_movie_content_filter_follows_its_grammar(report):
    text = render(report, "mcf")
    assert re.match(
        r"WEBVTT MovieContentFilter 1\.1\.0\n\nNOTE\nSTART 00:00:00\.000\nEND \d\d:\d\d:\d\d\.\d{3}\n", text
    )
    cues = webvtt.from_string(text)
    assert len(cues) == max(len(report.segments) + len(report.gaps), 1) == text.count("\n\n") - 1
    assert not subtract(spans([*report.segments, *report.gaps]), cue_spans(cues))
    line = r"(violence|punching|weapons|explosion|accident|swearing)=(low|medium|high)=(both|audio) # .+"
    assert all(re.fullmatch(line, text) for cue in cues for text in cue.lines)


def skipped(report):
    """What the EDL cuts or mutes, and what the MCF filters before the film's end, in milliseconds."""
    lines = [line.split() for line in render(report, "edl").splitlines() if not line.startswith("##")]
    edl = [(round(float(start) * 1000), round(float(end) * 1000)) for start, end, _ in lines]
    assert edl == [cue for cue in cue_spans(webvtt.from_string(render(report, "mcf"))) if cue[0] < 60_000]
    return edl


def test_skip_files_leave_a_margin_around_speech_inside_the_film():
    words = [make_segment(start, start + 0.4, "profanity") for start in (0.1, 30, 59.5)]
    assert skipped(make_report([*words, make_segment(10, 12)])) == [
        (0, 700), (10_000, 12_000), (29_800, 30_600), (59_300, 60_000),
    ]  # fmt: skip


@pytest.mark.parametrize(("modality", "stream"), [("subtitles", None), ("subtitles", 2), ("sound", 2), ("picture", 1)])
def test_an_unread_track_gets_a_comment_and_no_skip(modality, stream):
    report = make_report([make_segment(4, 6)], gaps=[Gap(0, 60, "no decoder", modality, stream)])
    assert skipped(report) == [(4000, 6000)]
    assert "no decoder" in render(report, "edl") and "no decoder" in render(report, "mcf")


@pytest.mark.parametrize(
    ("gap", "fields"),
    [
        (Gap(0, 60, "no decoder", "sound"), {}),
        (Gap(0, 60, "no decoder", "picture"), {}),
        (Gap(0, 60, "no decoder", "sound", 1), {"notes": ["There is no sound track."]}),
        (Gap(0, 60, "no decoder", "picture", 0), {"source": Source("film.mp4", "0", 60)}),
    ],
)
def test_losing_the_only_picture_or_sound_skips_the_film(gap, fields):
    assert skipped(make_report(gaps=[gap], **fields)) == [(0, 60_000)]


@pytest.mark.parametrize(
    ("category", "filters", "labels"),
    [
        ("fight", ["punching=low=both"], ["Violence", "Graphic Violence", "Physical Violence"]),
        (
            "explosion",
            ["explosion=low=both", "violence=low=both"],
            ["Violence", "Graphic Violence", "Explosions and Blasts"],
        ),
        ("car_accident", ["accident=low=both", "violence=low=both"], ["Visually Disturbing", "Crashes"]),
        ("threat", ["violence=low=audio"], ["Violence", "Threat"]),
        ("profanity", ["swearing=low=audio"], ["Profanity"]),
        ("taunt", ["violence=low=audio"], ["Violence", "Taunt"]),
    ],
)
def test_categories_in_other_programs_terms(category, filters, labels):
    records = {"taunt": CategoryRecord("taunt", "sentences", "violence")}
    report = make_report([make_segment(2, 4, category)], checked=[category], records=records)
    (cue,) = webvtt.from_string(render(report, "mcf"))
    assert [line.split(" # ")[0] for line in cue.lines] == filters
    response = json.loads(render(report, "rekognition"))
    assert [label["ModerationLabel"]["Name"] for label in response["ModerationLabels"]] == labels


@given(reports())
def test_no_csv_cell_is_a_formula(report):
    header, *rows = csv.reader(io.StringIO(render(report, "csv").removeprefix("\ufeff")))
    assert len(rows) == len(report.segments) + len(report.gaps)
    assert all(len(row) == len(header) for row in rows)
    assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for row in rows for cell in row)


@given(reports())
def test_rekognition_fits_amazons_schema(report):
    response = json.loads(render(report, "rekognition"))
    assert ParamValidator().validate(response, RESPONSE).generate_report() == ""
    assert (response["JobStatus"] == "SUCCEEDED") == report.complete
    labels = [(label["Timestamp"], label["ModerationLabel"]) for label in response["ModerationLabels"]]
    names = {(time, label["Name"]) for time, label in labels}
    assert all((time, label["ParentName"]) in names for time, label in labels if label["TaxonomyLevel"] > 1)
    assert {time for time, _ in labels} == {start for start, _ in spans([*report.segments, *report.gaps])}


@pytest.mark.parametrize(
    ("rate", "timecode", "expected"),
    [(25.0, None, "00:00:02:00"), (24.0, "01:00:00:00", "01:00:02:00"), (30000 / 1001, "01:00:00;00", "01:00:01;29")],
)
def test_otio_markers_sit_on_the_videos_timecode(rate, timecode, expected):
    report = make_report([make_segment(2, 4)], source=Source("/a.mp4", "0", 60, rate, timecode, 64, 48))
    (marker,) = otio.core.deserialize_json_from_string(render(report, "otio")).tracks[0][0].markers
    assert (marker.name, marker.marked_range.start_time.to_timecode()) == ("fight", expected)


@pytest.mark.parametrize(
    ("rate", "timecode", "frame"),
    [
        (15.0, "01:00:00:07", 54_007),
        (12.5, "01:00:00:07", 45_007),
        (100.0, "01:00:00:99", 360_099),
        (120.0, "01:00:00:110", 432_110),
        (24000 / 1001, "01:00:00:00", 86_400),
        (120000 / 1001, "01:00:00:000", 432_000),
        (30000 / 1001, "00:11:00;02", 19_782),
        (60000 / 1001, "01:00:00;00", 215_784),
    ],
)
def test_otio_starts_at_the_timecodes_frame_at_any_rate(rate, timecode, frame):
    report = make_report(source=Source("/a.mp4", "0", 60, rate, timecode, 64, 48))
    start = otio.core.deserialize_json_from_string(render(report, "otio")).global_start_time
    assert (start.value, start.rate) == (frame, rate)


@pytest.mark.parametrize("timecode", ["01:00:00:25", "noon"])
def test_otio_refuses_an_impossible_timecode(timecode):
    with pytest.raises(ExplicitScanError, match="doesn't fit 25 frames"):
        render(make_report(source=Source("/a.mp4", "0", 60, 25.0, timecode, 64, 48)), "otio")


@pytest.mark.parametrize("format", FORMATS)
def test_no_format_hides_an_unexamined_range(format):
    report = make_report(gaps=[Gap(10, 20, "the disk caught fire")])
    if format == "nfo":
        # It holds only a label, so the refusal is what tells.
        with pytest.raises(ExplicitScanError, match="the disk caught fire"):
            render(report, format)
    else:
        assert "the disk caught fire" in render(report, format)


def test_an_export_never_replaces_the_film_or_its_subtitles(pipe, tmp_path):
    report = pipe.scan(make_film(tmp_path / "a.mp4", red=[(0, 2)], cues=[(2, 3, "Hello")]))
    for name in ("a.mp4", "a.srt"):
        with pytest.raises(ExplicitScanError, match="Won't write"):
            report.export("vtt", tmp_path / name)
    report.export("vtt", tmp_path / "a.vtt")
    assert pipe.scan(tmp_path / "a.mp4") == report


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("other.mpg", None),
        ("notes.txt", "Buy milk."),
        ("config.json", '{"format_version": 1, "heads": []}'),
        ("labels.csv", "path,start,end,label\n"),
        ("index.html", "<!doctype html><title>Home</title>"),
        ("film.edl", "## Mine\n1 2 0\n"),
        ("film.mcf", "WEBVTT MovieContentFilter 1.1.0\n\nNOTE\nSTART 00:00:00.000\nEND 00:01:00.000\n\n"
         "00:00:01.000 --> 00:00:02.000\nviolence=low=both # the bar\n"),
        ("cut.otio", otio.core.serialize_json_to_string(otio.schema.Timeline("Mine"))),
        ("amazon.json", '{"JobStatus": "SUCCEEDED", "ModerationModelVersion": "7.0"}'),
    ],
)  # fmt: skip
def test_an_export_replaces_nobody_elses_file(tmp_path, name, text):
    path = tmp_path / name
    path.write_text(text) if text else ffmpeg("-f", "lavfi", "-i", "color=d=0.2", path)
    before = path.read_bytes()
    with pytest.raises(ExplicitScanError, match="not one of explicitscan's"):
        make_report().save(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_replaces_an_empty_file_or_an_earlier_export(tmp_path, format):
    (path := tmp_path / "any.mp4").touch()
    own = make_report([make_segment(1, 2, "knife")], checked=["knife"])
    partial = (own, make_report(gaps=[Gap(0, 1, "damaged")]))
    for report in (make_report(), make_report([make_segment(1, 2)]), *partial, make_report()):
        if format == "nfo" and report in partial:
            # A lower bound is refused, and the earlier export stays.
            before = path.read_bytes()
            with pytest.raises(ExplicitScanError, match="lower bound"):
                report.export(format, path)
            assert path.read_bytes() == before
        else:
            report.export(format, path)
            assert path.read_bytes().decode() == render(report, format, path)


def test_exporting_does_not_load_torch(pipe, film, tmp_path):
    pipe.scan(film).save(tmp_path / "report.json")
    code = f"""
import sys, explicitscan
assert not {{"numpy", "torch", "av"}} & set(sys.modules)
from explicitscan.cli import main
for format in {list(FORMATS)}:
    assert main(["export", "report.json", "--format", format, "--output", "out." + format]) == 0
assert main(["redact", "report.json", "--output", "out.mp4"]) == 0
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert len(list(tmp_path.glob("out.*"))) == len(FORMATS) + 1
