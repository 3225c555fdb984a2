import av
import numpy as np
import pytest

from explicitscan import ExplicitScanError
from explicitscan.export import redact
from explicitscan.media import open_media
from tests.films import SAMPLES, ffmpeg, found, make_film, read_cues, srt

CUES = [(0.2, 1, "Hello."), (6.4, 7.2, "I will hurt you."), (10.5, 11.2, "Oh shit, the bus.")]


def blurred(path, *times):
    """Whether the stripes are gone at each time."""
    with open_media(path) as media:
        return [np.abs(np.diff(media.frame_at(t).rgb()[30].astype(int), axis=0)).max() < 15 for t in times]


def muted(path, *times, track=0):
    with open_media(path) as media:
        blocks = list(media.sound(track))
    starts = [round((time - blocks[0].time) * SAMPLES) for time in times]
    samples = np.concatenate([block.samples for block in blocks])
    return [np.abs(samples[start : start + 800]).max() < 0.005 for start in starts]


def picture_packets(path):
    with av.open(path) as container:
        return [bytes(packet) for packet in container.demux(video=0)]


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
