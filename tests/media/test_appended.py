"""Media that a file holds beyond what its format delivers is scanned, or else is a gap."""

import io
import random

import pytest
from PIL import Image, PngImagePlugin

from explicitscan import MediaError
from tests.films import ffmpeg, found

GREY, RED = Image.new("RGB", (64, 48), "gray"), Image.new("RGB", (64, 48), "red")
STILLS = ["jpeg", "png", "webp", "bmp", "tiff"]


def encoded(format, *further, image=GREY, **options):
    file = io.BytesIO()
    image.save(file, format, **({"save_all": True, "append_images": further} if further else {}) | options)
    return file.getvalue()


def unread_side_track(report):
    return [(gap.stream is not None, gap.lasting) for gap in report.gaps] == [(True, True)]


@pytest.mark.parametrize("format", STILLS)
@pytest.mark.parametrize("padding", [b"", b"MotionPhoto_Data" + bytes(300)], ids=["bare", "padded"])
def test_a_video_after_a_photo(pipe, film, format, padding):
    assert pipe.scan(encoded(format)).complete
    assert unread_side_track(pipe.scan(encoded(format) + padding + film.read_bytes()))


@pytest.mark.parametrize("suffix", ["mkv", "ts", "avi", "mpg", "flv", "mp3", "gif", "png", "jpg"])
def test_any_media_after_a_photo(pipe, film, tmp_path, suffix):
    options = ["-frames:v", 1] if suffix in ("png", "jpg") else ["-t", 1, "-r", 25, "-ar", 44100]
    more = ffmpeg("-i", film, *options, tmp_path / f"more.{suffix}").read_bytes()
    assert unread_side_track(pipe.scan(encoded("jpeg") + more))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi", "wmv", "wav", "flac", "gif", "apng"])
def test_a_video_after_a_recording(pipe, film, tmp_path, suffix):
    first = ffmpeg("-i", film, "-t", 1.5, tmp_path / f"first.{suffix}")
    assert pipe.scan(first).complete
    assert not pipe.scan(first.read_bytes() + film.read_bytes()).complete


@pytest.mark.parametrize(("format", "options"), [("tiff", {}), ("mpo", {}), ("png", {"default_image": True})])
def test_further_pages(pipe, format, options):
    assert unread_side_track(pipe.scan(encoded(format, RED, *[GREY] * (format == "png"), **options)))


@pytest.mark.parametrize("format", ["png", "webp", "gif"])
def test_an_animation_is_scanned(pipe, format):
    report = pipe.scan(encoded(format, RED, GREY, GREY.point(lambda v: v // 2), duration=2000))
    assert (found(report), report.complete) == ([("fight", 2, 4)], True)


def test_thumbnails_and_harmless_trailers_are_no_gap(pipe, film, tmp_path):
    thumbnail = PngImagePlugin.PngInfo()
    thumbnail.add(b"prVw", encoded("jpeg"))
    for data in (
        encoded("jpeg", comment=encoded("jpeg")) + b"made with a phone" + bytes(9000),
        encoded("png", pnginfo=thumbnail) + b"made with a phone",
        encoded("gif") + b"made with a phone",
        encoded("jpeg") * 60,
    ):
        assert pipe.scan(data).gaps == []


@pytest.mark.parametrize("format", [*STILLS, "gif"])
def test_random_damage_never_hides_an_appended_video(pipe, film, format):
    rng = random.Random(format)
    for _ in range(15):
        data = bytearray(encoded(format))
        data[rng.randrange(min(len(data), 200))] = rng.choice([0, 255, rng.randrange(256)])
        try:
            report = pipe.scan(data + film.read_bytes(), summarize=False)
        except MediaError:
            continue
        assert not report.complete or report.segments
