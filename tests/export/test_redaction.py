from dataclasses import replace

import numpy as np
import pysubs2
import pytest

from explicitscan import ExplicitScanError
from explicitscan.export import redact
from explicitscan.media import open_media
from explicitscan.rating import Profanity
from explicitscan.report import CategoryRecord, Evidence, Gap
from tests.export.probing import blurred, muted, picture_packets
from tests.films import ffmpeg, found, make_film, read_cues, srt
from tests.reports import make_segment

CUES = [(0.2, 1, "Hello."), (6.4, 7.2, "I will hurt you."), (10.5, 11.2, "Oh shit, the bus.")]


@pytest.fixture
def talkie(tmp_path):
    return make_film(tmp_path / "in" / "film.mp4", 12, red=[(2, 6)], cues=CUES)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "mov", "webm", "ts", "avi"])
def test_violence_is_blurred_and_speech_is_muted(pipe, talkie, tmp_path, suffix):
    copy = redact(pipe.scan(talkie), tmp_path / f"copy.{suffix}").path
    assert blurred(copy, 1.6, 2.4, 5.8, 6.5) == [False, True, True, False]
    assert muted(copy, 1.5, 2.4, 5.5, 6.8, 8, 10.8) == [False, True, True, True, False, True]
    assert read_cues(copy.with_suffix(".srt")) == [(0.2, 1, "Hello."), (10.5, 11.2, "Oh [...], the bus.")]
    again = pipe.scan(copy)
    assert again.complete and again.source.duration == pytest.approx(12, abs=0.25)


def test_cutting_keeps_sound_picture_and_subtitles_in_step(pipe, tmp_path):
    source = make_film(tmp_path / "film.mp4", 14, red=[(2, 6)], blue=[(10, 12)], loud=[(10, 12)], cues=[(10, 12, "Hi")])
    report = pipe.replace(categories=["fight"]).scan(source)
    again = pipe.scan(redact(report, tmp_path / "cut.mp4", cut=True).path)
    (segment,) = again.segments
    assert (segment.start, segment.end, set(segment.categories)) == (6, 8, {"shooting", "explosion"})
    assert [(cue.start, cue.end) for cue in again.transcript] == [(6, 8)]
    assert again.source.duration == pytest.approx(10, abs=0.1)


@pytest.mark.parametrize(("suffix", "codec"), [("mkv", "srt"), ("mp4", "mov_text")])
def test_speech_leaves_every_track_and_the_picture_is_copied(pipe, tmp_path, suffix, codec):
    (tmp_path / "cues.srt").write_text(srt(CUES))
    inputs = ["-i", make_film(tmp_path / "plain.mp4", 12), "-i", tmp_path / "cues.srt"]
    maps = ["-map", "0", "-map", "0:a", "-map", "1", "-c", "copy", "-c:s", codec]
    source = ffmpeg(*inputs, *maps, tmp_path / f"film.{suffix}")
    copy = redact(pipe.scan(source), tmp_path / f"copy.{suffix}").path
    assert picture_packets(copy) == picture_packets(source)
    assert muted(copy, 4, 6.8, 10.8) == muted(copy, 4, 6.8, 10.8, track=1) == [False, True, True]
    said = pipe.scan(copy).transcript
    assert [cue.text for cue in said] == ["Hello.", "Oh [...], the bus."]
    assert (said[1].start, said[1].end) == pytest.approx((10.5, 11.2), abs=0.1)


def test_a_target_changes_only_what_is_needed(pipe, tmp_path):
    cues = [(6, 7, "Fuck."), (9, 10, "Damn."), (12, 13, "Fuck this.")]
    report = pipe.scan(make_film(tmp_path / "film.mp4", 16, red=[(0, 2)], cues=cues))
    assert report.rating.label == "R"
    again = pipe.scan(redact(report, tmp_path / "teen.mp4", target="PG-13").path)
    assert (again.rating.label, found(again)) == ("PG-13", [("fight", 0, 2), ("profanity", 6, 7), ("profanity", 9, 10)])
    assert pipe.scan(redact(report, tmp_path / "all.mp4", target="g", cut=True).path).rating.label == "G"


def heard(start, word, tier="strong"):
    return make_segment(start, start + 0.4, "profanity", 1.0, tier, evidence=Evidence(speech=1.0, word=word))


def redacted_cues(report, folder, **options):
    return [text for _, _, text in read_cues(redact(report, folder / "copy.mp4", **options).path.with_suffix(".srt"))]


def test_cues_are_cleaned_on_their_own_evidence(pipe, tmp_path):
    cues = [
        (0, 2, "Fuck, it's <i>fuckin'</i> late."),
        (4, 5, "Sod f***ing off."),
        (6, 7, "Moby Dick"),
        (9, 10, "Voi hitto!"),
    ]
    report = pipe.scan(make_film(tmp_path / "film.mp4", 10, cues=cues))
    report = replace(report, segments=[heard(1, "fucking"), heard(9.2, "shit", "moderate")])
    assert redacted_cues(report, tmp_path) == ["[...], it's [...]' late.", "[...].", "Moby Dick"]


def test_texts_are_cleaned_with_the_scans_own_list(pipe, tmp_path):
    film = make_film(tmp_path / "film.mp4", cues=[(0, 2, "Damn, smeghead.")])
    report = pipe.replace(profanity=Profanity({"strong": ["smeg*"]})).scan(film)
    assert redacted_cues(replace(report, segments=[]), tmp_path) == ["Damn, [...]."]
    assert redacted_cues(pipe.replace(categories=["fight"]).scan(film), tmp_path) == ["Damn, smeghead."]


def test_nothing_in_a_style_sheet_swears(pipe, tmp_path):
    sheet = pysubs2.SSAFile()
    sheet.info |= {"Title": "Shit happens", "PlayResX": "640"}
    sheet.aegisub_project["Video File"] = "shit.mkv"
    sheet.styles["Shit"] = pysubs2.SSAStyle(fontname="Shit Sans", fontsize=41)
    sheet.events = [
        pysubs2.SSAEvent(0, 900, r"{\i1}Hello", style="Shit", name="Shit", effect="shit"),
        pysubs2.SSAEvent(1000, 1900, r"Good{shit}bye{\fnShit}"),
        pysubs2.SSAEvent(2000, 2900, "shit", type="Comment"),
    ]
    sheet.save(tmp_path / "film.ass")
    redact(pipe.scan(make_film(tmp_path / "film.mp4")), tmp_path / "copy.mp4")
    assert "shit" not in (tmp_path / "copy.ass").read_text().lower()
    copy = pysubs2.load(tmp_path / "copy.ass")
    assert [event.text for event in copy] == [r"{\i1}Hello", "Goodbye"]
    assert (copy.styles[copy[0].style].fontsize, copy.info["PlayResX"]) == (41, "640")


def test_nothing_in_webvtt_markup_swears(pipe, tmp_path):
    blocks = [
        "WEBVTT shit",
        "NOTE shit",
        "00:00.000 --> 00:01.000\n<v Shit>Oh sh&#105;t &amp; s<00:00.500>hit",
        "NOTE shit",
    ]
    (tmp_path / "film.vtt").write_text("\n\n".join(blocks))
    redact(pipe.scan(make_film(tmp_path / "film.mp4")), tmp_path / "copy.mp4")
    text = (tmp_path / "copy.vtt").read_text()
    assert "Oh [...] &amp; [...]" in text and "shit" not in text.lower()


def test_sidecars_get_distinct_names_that_a_scan_finds(pipe, tmp_path):
    film = make_film(tmp_path / "in" / "film.mp4")
    (tmp_path / "in" / "Subs").mkdir()
    names = ["film.srt", "film.2.srt", "film_en.srt", "Subs/film.EN.srt", "film.en (SDH).srt", "film.pt-BR.shit.srt"]
    for index, name in enumerate(names):
        (film.parent / name).write_text(srt([(0, 1, f"Shit {index}")]))
    copy = redact(pipe.scan(film), tmp_path / "out" / "copy.mp4").path
    assert {path.name.lower() for path in copy.parent.glob("*.srt")} == {
        f"copy{rest}.srt" for rest in ("", ".track2", ".en", ".en.track2", ".en.sdh", ".pt-br")
    }
    assert [cue.text for cue in pipe.scan(copy).transcript] == [f"[...] {index}" for index in range(len(names))]


def test_a_target_counts_the_expletives_in_every_text(pipe, tmp_path):
    cues = [(1, 2, "Fuckin' hell."), (6, 7, "Fuck, fuck."), (10, 11, "Cunt.")]
    report = pipe.scan(make_film(tmp_path / "film.mp4", 12, cues=cues))
    assert redacted_cues(report, tmp_path, target="PG-13") == ["Fuckin' hell.", "[...], [...].", "[...]."]
    assert pipe.scan(tmp_path / "copy.mp4").rating.label == "PG-13"
    assert redacted_cues(report, tmp_path, target="PG") == ["[...]' [...].", "[...], [...].", "[...]."]
    assert redacted_cues(report, tmp_path, target="R") == [text for _, _, text in cues]


def test_a_target_keeps_one_heard_expletive_with_its_own_subtitle(pipe, tmp_path):
    report = pipe.scan(make_film(tmp_path / "film.mp4", 8, cues=[(1, 2, "It's fuckin' late."), (6, 7, "Fuck it.")]))
    report = replace(report, segments=[heard(1.2, "fucking"), heard(6.2, "fuck")])
    assert redacted_cues(report, tmp_path, target="PG-13") == ["It's fuckin' late.", "[...] it."]
    assert muted(tmp_path / "copy.mp4", 1.3, 6.3) == [False, True]


@pytest.mark.parametrize(
    ("min_age", "target", "stays"),
    [(None, "NC-17", False), (13, "PG-13", True), (13, "PG", False), (14, "PG-13", False), (0, "G", True)],
)
def test_a_users_category_stays_only_if_its_age_fits(pipe, tmp_path, min_age, target, stays):
    report = pipe.scan(make_film(tmp_path / "film.mp4"))
    records = report.records | {"knife": CategoryRecord("knife", min_age=min_age)}
    report = replace(report, segments=[make_segment(1, 2, "knife")], records=records)
    assert redact(report, tmp_path / "copy.mp4", target=target).blurred == ([] if stays else [(1, 2)])


def test_a_target_needs_a_scan_for_all_that_it_covers(pipe, film, tmp_path):
    with pytest.raises(ExplicitScanError, match="did not check fight, shooting"):
        redact(pipe.replace(categories=["profanity"]).scan(film), tmp_path / "copy.mp4", target="PG")
    assert not list(tmp_path.iterdir())


def test_an_unread_side_track_is_left_out(pipe, film, tmp_path):
    report = pipe.scan(ffmpeg("-i", film, "-map", "0", "-map", "0:a", "-c", "copy", tmp_path / "two.mkv"))
    done = redact(replace(report, segments=[], gaps=[Gap(0, 12, "damaged", "sound", 2)]), tmp_path / "copy.mkv")
    with open_media(done.path) as media:
        assert (media.sound_tracks, done.muted) == (1, [])


def test_unexamined_ranges_are_not_passed_through(pipe, tmp_path):
    report = pipe.scan(make_film(tmp_path / "film.mp4", 80, red=[(0, 2)]), stop_at_first=True)
    copy = redact(report, tmp_path / "copy.mp4", target="R").path
    assert blurred(copy, 1, 79) == muted(copy, 1, 79) == [False, True]


def test_it_refuses_a_changed_source_and_never_overwrites_one(pipe, talkie, tmp_path):
    report, before = pipe.scan(talkie), talkie.read_bytes()
    (tmp_path / "link.mp4").symlink_to(talkie)
    for output in (talkie, tmp_path / "link.mp4"):
        with pytest.raises(ExplicitScanError, match="overwrite the source"):
            redact(report, output)
    assert talkie.read_bytes() == before
    talkie.with_suffix(".srt").write_text(srt(CUES[:1]))
    with pytest.raises(ExplicitScanError, match=r"subtitle files .* have changed"):
        redact(report, tmp_path / "copy.mp4")
    make_film(talkie, 12)
    with pytest.raises(ExplicitScanError, match="has changed"):
        redact(report, tmp_path / "copy.mp4")


@pytest.mark.parametrize(
    "suffix", ["mp4", "mov", "mkv", "webm", "ts", "avi", "gif", "png", "jpg", "m4b", "mp3", "ogg", "flac", "wav"]
)
def test_it_replaces_its_own_copy_and_no_other_file(pipe, film, tmp_path, suffix):
    source = ffmpeg(
        "-i",
        film,
        "-t",
        0.5,
        *["-frames:v", 1] * (suffix in ("png", "jpg")),
        *["-vn"] * (suffix in ("m4b", "ogg")),
        tmp_path / f"a.{suffix}",
    )
    report, copy = pipe.scan(source), tmp_path / f"copy.{suffix}"
    copy.touch()
    assert redact(report, copy) == redact(report, copy)
    assert pipe.scan(copy).complete
    copy.write_bytes(source.read_bytes())
    with pytest.raises(ExplicitScanError, match="not a redacted copy"):
        redact(report, copy)
    assert copy.read_bytes() == source.read_bytes()


def test_it_replaces_its_own_sidecars_and_no_others(pipe, talkie, tmp_path):
    report, copy = pipe.scan(talkie), tmp_path / "copy.mp4"
    redact(report, copy)
    redact(report, copy, cut=True)
    assert read_cues(tmp_path / "copy.srt") == [(0.2, 1, "Hello.")]
    (tmp_path / "copy.srt").write_text(mine := srt([(0, 1, "Mine.")]))
    for _ in ("with the copy", "without it"):
        with pytest.raises(ExplicitScanError, match=r"Won't write over .*copy\.srt"):
            redact(report, copy)
        copy.unlink(missing_ok=True)
    assert (tmp_path / "copy.srt").read_text() == mine


def test_an_interruption_leaves_nothing(pipe, talkie, tmp_path):
    def interrupt(done, total):
        if done > 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        redact(pipe.scan(talkie), tmp_path / "out" / "copy.mp4", progress=interrupt)
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize(("name", "options"), [("a.png", "-frames:v 1"), ("a.jpg", "-frames:v 1"), ("a.gif", "-t 2")])
def test_images(pipe, film, tmp_path, name, options):
    source = ffmpeg("-ss", 3, "-i", film, *options.split(), tmp_path / name)
    copy = redact(pipe.scan(source), tmp_path / f"copy-{name}").path
    with open_media(copy) as media:
        assert np.abs(np.diff(media.frame_at(0).rgb()[30:].mean((0, 2)))).max() < 20


@pytest.mark.parametrize("suffix", ["wav", "mp3", "m4a", "flac", "ogg"])
def test_sound_alone(pipe, film, tmp_path, suffix):
    copy = redact(pipe.scan(ffmpeg("-i", film, "-vn", tmp_path / f"a.{suffix}")), tmp_path / f"copy.{suffix}").path
    assert muted(copy, 7, 9, 11) == [False, True, False]
