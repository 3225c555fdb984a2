"""What a redacted copy keeps of its source, and what it must not."""

import json
import subprocess
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from explicitscan import ExplicitScanError
from explicitscan.export import redact
from explicitscan.media import open_media
from tests.export.probing import blurred, captions, decoded, is_blurred, make_captioned, muted, sound_of
from tests.films import SAMPLES, ffmpeg, make_film, pictures, program
from tests.reports import make_segment

pytestmark = pytest.mark.filterwarnings("error::FutureWarning", "error::DeprecationWarning:explicitscan")


def flag(report, *spans):
    return replace(report, segments=[make_segment(*span) for span in spans], gaps=[])


def probe(path, what):
    command = [program("ffprobe"), "-v", "error", "-of", "json", "-select_streams", "v", f"-show_{what}", path]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)[what]


@pytest.mark.parametrize(
    ("codec", "source", "suffix"),
    [
        *((codec, *pair) for codec in ("libx264", "libx265", "mpeg2video") for pair in (("mkv", "mp4"), ("ts", "ts"))),
        ("libsvtav1", "mkv", "mkv"),
    ],
)
def test_closed_captions_are_dropped_from_copied_and_encoded_pictures(pipe, tmp_path, codec, source, suffix):
    frames = pictures(1).repeat(2, 1).repeat(2, 2)
    film = make_captioned(tmp_path / f"film.{source}", frames, codec, "OH SHIT")
    assert "OH SHIT" in captions(film)
    report = pipe.scan(film)
    copied = redact(flag(report), tmp_path / f"copied.{suffix}").path
    encoded = redact(flag(report, (0.5, 1)), tmp_path / f"encoded.{suffix}").path
    assert captions(copied) == captions(encoded) == ""
    assert b"GA94" not in copied.read_bytes() + encoded.read_bytes()
    assert np.array_equal(*([frame.to_ndarray() for frame in decoded(path)] for path in (film, copied)))


@pytest.mark.parametrize("suffix", ["mkv", "mp4", "ts"])
def test_what_an_edit_list_hides_is_gone(pipe, tmp_path, suffix):
    whole = make_film(tmp_path / "whole.mp4", 4, red=[(0, 1.9)], loud=[(0, 1.9)])
    one_key_frame = ffmpeg("-i", whole, "-g", 99, "-sc_threshold", 0, "-c:a", "copy", tmp_path / "one.mp4")
    trimmed = ffmpeg("-ss", 2, "-i", one_key_frame, "-c", "copy", tmp_path / "trimmed.mp4")
    assert len(decoded(trimmed)) == 40
    copy = redact(pipe.scan(trimmed), tmp_path / f"copy.{suffix}").path
    assert len(decoded(copy)) == 20
    assert max(np.abs(frame.to_ndarray()).max() for frame in decoded(copy, "audio")) < 0.1
    assert pipe.scan(copy).source.duration == pytest.approx(2, abs=0.25)


def test_what_cropping_hides_is_gone(pipe, tmp_path):
    options = ["-vf", "scale=64:192", "-c:v", "libx264", "-bsf:v", "h264_metadata=crop_bottom=128"]
    film = ffmpeg("-i", make_film(tmp_path / "whole.mp4", 1), *options, tmp_path / "film.ts")
    with av.open(redact(pipe.scan(film), tmp_path / "copy.ts").path) as container:
        next(container.decode(video=0))
        assert container.streams.video[0].cctx.coded_height == 64


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_a_photo_keeps_only_its_pixels_upright(pipe, film, tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "Secret description"
    photo = tmp_path / f"photo.{suffix}"
    Image.fromarray(pictures(0.1)[0]).save(photo, exif=exif)
    report = pipe.scan(photo)
    copy = redact(report, tmp_path / f"copy.{suffix}").path
    assert b"Secret" not in copy.read_bytes()
    with Image.open(copy) as image:
        assert image.size == (48, 64) and not image.getexif()
        assert np.array(image)[:10, -10:].min() > 230


def test_a_video_appended_to_a_photo_is_gone(pipe, film, tmp_path):
    photo = ffmpeg("-i", film, "-frames:v", 1, tmp_path / "photo.jpg")
    photo.write_bytes(photo.read_bytes() + film.read_bytes())
    copy = redact(pipe.scan(photo), tmp_path / "copy.jpg").path.read_bytes()
    assert copy.endswith(b"\xff\xd9") and b"ftyp" not in copy


def test_a_tiffs_later_pages_are_gone(pipe, tmp_path):
    first, second = map(Image.fromarray, pictures(0.2, red=[(0.1, 0.2)]))
    first.save(tmp_path / "pages.tif", save_all=True, append_images=[second])
    with Image.open(redact(pipe.scan(tmp_path / "pages.tif"), tmp_path / "copy.png").path) as copy:
        assert copy.n_frames == 1 and np.array_equal(copy, first)


@pytest.mark.parametrize("suffix", ["ts", "mp4", "avi"])
def test_a_copy_keeps_its_length_after_a_large_hole(pipe, tmp_path, suffix):
    plain = make_film(tmp_path / "plain.mp4", 12, red=[(8, 10)], loud=[(8.2, 9.8)])
    film = ffmpeg("-i", plain, "-c", "copy", "-muxrate", "400k", tmp_path / "film.ts")
    data = film.read_bytes()
    start, end = (len(data) * second // 12 for second in (2, 5))
    assert end - start > 1 << 16
    film.write_bytes(data[:start] + bytes(end - start) + data[end:])
    copy = redact(pipe.scan(film), tmp_path / f"copy.{suffix}").path
    assert pipe.scan(copy).source.duration == pytest.approx(12, abs=0.3)
    assert blurred(copy, 1, 4, 7.5, 9, 11) == muted(copy, 1, 4, 7.5, 9, 11) == [False, True, False, True, False]


def test_an_unchanged_gif_keeps_its_colours_and_loses_its_comment(pipe, tmp_path):
    first, *rest = (Image.fromarray(image + index) for index, image in enumerate(pictures(0.3) // 2))
    first.save(gif := tmp_path / "a.gif", save_all=True, append_images=rest, duration=100, comment="Oh shit")
    copy = redact(pipe.scan(gif), tmp_path / "copy.gif").path
    assert b"shit" not in copy.read_bytes()
    assert np.array_equal(*([frame.to_ndarray(format="rgb24") for frame in decoded(path)] for path in (gif, copy)))


@pytest.mark.parametrize(("suffix", "spans"), [("mkv", [(0, 0.5)]), ("mp4", [(0.5, 1)]), ("mp4", [])])
def test_hdr10_is_kept(pipe, film, tmp_path, suffix, spans):
    light = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50):max-cll=1000,400"
    options = "-t 1 -an -c:v libx265 -pix_fmt yuv420p10le -color_primaries bt2020 -color_trc smpte2084 -x265-params"
    source = ffmpeg("-i", film, *options.split(), f"log-level=none:{light}", tmp_path / "hdr.mkv")
    report = flag(pipe.scan(source), *spans)

    def facts(path):
        frame = probe(path, "frames")[0]
        data = [side for side in frame["side_data_list"] if "metadata" in side["side_data_type"]]
        return frame["pix_fmt"], frame["color_transfer"], frame["color_primaries"], data

    assert facts(redact(report, tmp_path / f"copy.{suffix}").path) == facts(source)
    assert len(facts(source)[-1]) == 2
    with pytest.raises(ExplicitScanError, match="HDR"):
        redact(report, tmp_path / "copy.webm")


@pytest.mark.parametrize(("order", "height", "suffix"), [("tff", 48, "mkv"), ("bff", 54, "mp4"), ("tff", 48, "ts")])
def test_interlacing_and_pixel_aspect_are_kept(pipe, film, tmp_path, order, height, suffix):
    options = f"-t 2 -an -vf scale=64:{height},setfield={order},setsar=4/3 -c:v mpeg2video -flags +ildct+ilme"
    source = ffmpeg("-i", film, *options.split(), "-top", int(order == "tff"), tmp_path / "tape.mkv")
    copy = redact(flag(pipe.scan(source), (1, 2)), tmp_path / f"copy.{suffix}").path
    frames = {(frame["interlaced_frame"], frame["top_field_first"]) for frame in probe(copy, "frames")}
    assert frames == {(1, int(order == "tff"))}
    assert probe(copy, "streams")[0]["sample_aspect_ratio"] == "4:3"


@pytest.mark.parametrize(("source", "suffix"), [("m4b", "m4b"), ("mka", "mka"), ("mp3", "mp3"), ("ogg", "m4a")])
def test_tags_and_chapters_are_kept_and_cleaned(pipe, film, tmp_path, source, suffix):
    chapter = "[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=20\ntitle=The fucking bus\n"
    (tags := tmp_path / "tags.txt").write_text(f";FFMETADATA1\ntitle=A Damn Book\nartist=An Author\n{chapter}")
    book = ffmpeg("-i", film, "-i", tags, "-map_metadata", 1, "-vn", "-t", 2, tmp_path / f"book.{source}")
    for target, title in ((None, "A [...] Book"), ("PG-13", "A Damn Book")):
        with av.open(redact(pipe.scan(book), tmp_path / f"copy.{suffix}", target=target).path) as copy:
            found = {key.lower(): value for key, value in copy.metadata.items()}
            assert (found["title"], found["artist"]) == (title, "An Author")
            titles = [chapter["metadata"]["title"] for chapter in copy.chapters()]
            assert titles == ([] if source == "ogg" else ["The [...] bus"])


@pytest.mark.parametrize(("rate", "late"), [(10, 0), (Fraction(30000, 1001), 0), (25, 0.4)])
def test_cutting_to_avi_keeps_picture_and_sound_in_step(pipe, tmp_path, rate, late):
    plain = make_film(tmp_path / "plain.mp4", 12, blue=[(10, 11)], loud=[(10, 11)])
    source = ffmpeg("-i", plain, "-vf", f"fps={rate},trim={late}", "-c:a", "flac", tmp_path / "film.mkv")
    cuts = [(0.46 + step * 0.8, 0.83 + step * 0.8) for step in range(11)]

    def flash_after_bang(path):
        flash = next(i for i, f in enumerate(decoded(path)) if f.to_ndarray(format="rgb24")[30:, :, 2].mean() > 150)
        shown = float(probe(path, "frames")[flash]["best_effort_timestamp_time"])
        return shown - np.argmax(np.abs(sound_of(path)) > 0.3) / SAMPLES

    copy = redact(flag(pipe.scan(source), *cuts), tmp_path / "copy.avi", cut=True).path
    assert flash_after_bang(copy) == pytest.approx(flash_after_bang(source), abs=0.5 / rate + 0.002)


def test_the_blur_is_smooth_and_keeps_no_detail(pipe, tmp_path):
    def blurred_copy(name, image):
        Image.fromarray(image).save(tmp_path / f"{name}.png")
        source = ffmpeg("-loop", 1, "-i", tmp_path / f"{name}.png", "-t", 0.2, tmp_path / f"{name}.mp4")
        with open_media(redact(flag(pipe.scan(source), (0, 1)), tmp_path / f"{name}-copy.mp4").path) as media:
            return media.frame_at(0).rgb().astype(int)

    scene = np.full((360, 640, 3), 60, np.uint8)
    scene[120:240, 256:384] = 200
    checks = (np.indices((360, 640)) // 4).sum(0) % 2 * 80 - 40
    plain, detailed = (
        blurred_copy("plain", scene),
        blurred_copy("detailed", (scene + checks[..., None]).astype(np.uint8)),
    )
    assert np.abs(plain - detailed).max() <= 6 and is_blurred(plain)
    assert max(np.abs(np.diff(plain, axis=axis)).max() for axis in (0, 1)) <= 4
    assert np.abs(plain - plain[::-1, ::-1]).max() <= 6 and plain[180, 320, 0] > plain[0, 0, 0] + 40
