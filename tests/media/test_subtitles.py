"""Every cue is found, read at its own time, and counted once."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explicitscan.media import open_media
from explicitscan.times import timestamp
from tests.films import ffmpeg, make_film, srt

OATH = srt([(1, 2, "Oh, fuck this.")])


@pytest.fixture(scope="module")
def calm(tmp_path_factory):
    return make_film(tmp_path_factory.mktemp("calm") / "film.mp4", 10)


@pytest.fixture
def scan_with(pipe, calm, tmp_path):
    """Scan `film.mp4` with other files beside it."""

    def scan(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return pipe.scan(shutil.copy(calm, tmp_path), summarize=False)

    return scan


def cues_of(film, text, suffix=".srt"):
    sidecar = film.with_suffix(suffix)
    sidecar.write_text(text, "utf-8-sig")
    try:
        with open_media(film) as media:
            return [(cue.start, cue.end, cue.text) for cue in media.subtitles()], media.gaps
    finally:
        sidecar.unlink()


@pytest.mark.parametrize(
    "name",
    [
        *("film.eng.0.srt", "film.2.en.srt", "film.en (SDH).srt", "film.en[sdh].srt", "film_en.srt", "film-eng.srt"),
        *("FILM - English.SRT", "film.mp4.srt", "Subs/film.en.srt", "subtitles/film.srt", "Subs/film/Commentary.srt"),
        *("Subs/2_English.srt", "Subs/eng.forced.srt"),
    ],
)
def test_a_sidecar_is_found(scan_with, name):
    assert [s.evidence.word for s in scan_with({name: OATH, "sample.mkv": ""}).segments] == ["fuck"]


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("film2.srt", "notes.txt"),
        ("film-2.en.srt", "film-2.mp4"),
        ("Subs/film 2_en.srt", "film 2.mpg"),
        ("Subs/another.en.srt", "notes.txt"),
        ("Subs/another/English.srt", "notes.txt"),
        ("Subs/English.srt", "another.mkv"),
        ("film.mp4.idx", "notes.txt"),
    ],
)
def test_another_films_sidecar_is_not(scan_with, name, other):
    report = scan_with({name: OATH, other: ""})
    assert (report.segments, report.complete) == ([], True)


@pytest.mark.parametrize(
    "files",
    [{"film.en.sup": b"PG" + bytes(8) + b"\x16"}, {"film.idx": "# VobSub index", "film.sub": b"\0\0\1\xba\x44"}],
)
def test_picture_sidecars_are_a_lasting_gap(scan_with, files):
    gaps = scan_with(files).gaps
    assert [(gap.modality, gap.lasting, "pictures" in gap.cause) for gap in gaps] == [("subtitles", True, True)] * len(
        files
    )


@pytest.mark.parametrize("header", ["", "WEBVTT\n\n"])
@pytest.mark.parametrize(
    ("timing", "start", "end"),
    [
        ("00:00:06 --> 00:00:07", 6, 7),
        ("0:0:6,5-->0:0:7", 6.5, 7),
        ("00:06.25 --> 00:07.5 align:start line:0%", 6.25, 7.5),
        ("00:06 --> 00:06", 6, 7),
        ("00:00:06:500 -> 00:00:07:500", 6.5, 7.5),
        ("00:00:06:05 --> 00:00:07:00", 6.5, 7),
        ("00.00.06,000 --> 00.00.07,000  X1:1 X2:2 Y1:3 Y2:4", 6, 7),
        ("00: 00: 06,123456 --> 00: 00: 07,000", 6.123, 7),
        ("6.5 --> 7", 6.5, 7),
        ("00:00:06,000 -->", 6, 9),
        ("00:00:06,000 --> 00:00:00,000", 6, 9),
        ("0:00:06.000,0:00:07.000", 6, 7),
    ],
)
def test_a_loosely_timed_cue(calm, header, timing, start, end):
    text = f"{header}1\n00:00:01.000 --> 00:00:02.000\nAt 10:30:00.0 or 11:00:00.0?\n1 -> 2\n\n2\n{timing}\n42\n"
    assert cues_of(calm, text) == ([(1, 2, "At 10:30:00.0 or 11:00:00.0? 1 -> 2"), (start, end, "42")], [])


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".srt", "1\n00:00:01,000 --> 00:00:02,000\nHello.\n\n2\n00:00:0X,000 --> soon\nLost.\n"),
        (".sub", "{10}{20}Hello.\n{60}{7O}Lost.\n"),
        (
            ".ttml",
            '<tt xmlns="http://www.w3.org/ns/ttml"><body><div><p begin="1s" end="2s">Hello.</p>'
            '<div><p begin="6s" end="7s">Lost.</p></div></div></body></tt>',
        ),
    ],
)
def test_a_cue_that_cant_be_read_is_a_gap_and_the_others_are_kept(calm, suffix, text):
    cues, (gap,) = cues_of(calm, text, suffix)
    assert cues == [(1, 2, "Hello.")] and gap.modality == "subtitles" and "1 of the cues" in gap.cause


def test_microdvd_counts_frames_at_its_own_rate(calm):
    assert cues_of(calm, "{1}{1}25\n{25}{50}One.\n{150}{}Two.\n", ".sub") == ([(1, 2, "One."), (6, 9, "Two.")], [])


def test_webvtt_notes_and_names_are_not_dialogue(calm):
    text = "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Al>Tom &amp; Jo\n\n"
    text += "NOTE check\nthis\n\nintro\n00:03.000 --> 00:04.000\nHi"
    assert cues_of(calm, text, ".vtt") == ([(1, 2, "Tom & Jo"), (3, 4, "Hi")], [])


def youtube(lines):
    text, above = "WEBVTT\nKind: captions\n\n", " "
    for second, line in enumerate(lines):
        start, hold, end = timestamp(second), timestamp(second + 0.99), timestamp(second + 1)
        first, *rest = line.split()
        tagged = first + "".join(f"<{start}><c> {word}</c>" for word in rest)
        text += f"{start} --> {hold} align:start\n{above}\n{tagged}\n\n{hold} --> {end}\n{line}\n \n\n"
        above = line
    return text


def roll_up(lines, rows):
    return srt([(i, i + 1, "\n".join(lines[max(i + 1 - rows, 0) : i + 1])) for i in range(len(lines))])


def word_by_word(lines):
    screens = [
        "\n".join([*lines[max(row - 1, 0) : row], " ".join(line.split()[: count + 1])])
        for row, line in enumerate(lines)
        for count in range(len(line.split()))
    ]
    return srt([(i / 4, (i + 1) / 4, screen) for i, screen in enumerate(screens)])


ROLLING = {"youtube": youtube, "two rows": lambda s: roll_up(s, 2), "three rows": lambda s: roll_up(s, 3)}
LINES = ["the bus is", "fucking late again", "we should walk", "fuck", "fuck that", "no"]


@pytest.mark.parametrize("style", ROLLING)
@given(lines=st.lists(st.sampled_from(LINES), min_size=1, max_size=8))
def test_rolling_captions_give_what_was_said(calm, style, lines):
    cues, gaps = cues_of(calm, ROLLING[style](lines))
    assert ([(start, text) for start, _, text in cues], gaps) == (list(enumerate(lines)), [])


@pytest.mark.parametrize(
    "text", [word_by_word(LINES[:3]), srt([(i, i + 1, " ".join(LINES[max(i - 1, 0) : i + 1])) for i in range(3)])]
)
def test_lines_that_grow_or_were_joined(calm, text):
    assert " ".join(text for _, _, text in cues_of(calm, text)[0]) == " ".join(LINES[:3])


def test_one_rolling_expletive_is_pg_13_wherever_it_is_kept(pipe, scan_with, calm, tmp_path):
    assert scan_with({"film.en.vtt": youtube(LINES[:3])}).rating.label == "PG-13"
    embedded = ffmpeg("-i", calm, "-i", tmp_path / "film.en.vtt", "-c", "copy", "-c:s", "srt", tmp_path / "a.mkv")
    assert [cue.text for cue in pipe.scan(embedded).transcript] == LINES[:3]


@pytest.mark.parametrize(
    "texts",
    [
        ["Fuck!", "Fuck!"],
        ["Fuck.", "Fuck. Not again."],
        ["Hello.", "Look.\nFuck!", "Fuck!\nIt's gone.", "Walk.", "No."],
        ["Oh fuck", "fuck you"],
    ],
)
def test_a_word_that_is_said_twice_counts_twice(scan_with, texts):
    report = scan_with({"film.srt": srt([(i, i + 1, text) for i, text in enumerate(texts)])})
    assert (len(report.segments), report.rating.label) == (2, "R")


@given(
    st.lists(st.sampled_from([*"0159:,.;<>-{}\\ \n\n", "-->", "00:00:01,000", "WEBVTT", "NOTE", "word"]), max_size=40)
)
def test_no_junk_before_a_cue_loses_it_silently(calm, junk):
    cues, gaps = cues_of(calm, "".join(junk) + "\n\n" + OATH)
    assert gaps or any(start == 1 and "fuck" in text for start, _, text in cues)
