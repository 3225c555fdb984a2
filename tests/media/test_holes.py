"""A stretch that a demuxer steps over is a gap, and what follows keeps its time."""

import random

import av
import pytest

from explicitscan.media import open_media
from tests.films import ffmpeg, found, make_film

H264 = "-c:v libx264 -preset ultrafast -g 10"
FORMS = {
    "a.ts": "-c copy",
    "mute.ts": "-c copy -an",
    "padded.ts": "-c copy -muxrate 900k",
    "a.m2ts": "-c:v copy -c:a ac3 -ar 48000",
    "a.mpg": "-r 25 -q:v 2 -ar 44100 -muxpreload 0",
    "a.wmv": "-q:v 2",
    "a.nut": "-q:v 2",
    "a.ogv": "-q:v 8",
    "a.flac": "-vn",
    "a.opus": "-vn",
}
FILLS = {"zeros": bytes, "noise": random.Random(0).randbytes, "removed": lambda _: b""}


@pytest.fixture(scope="module")
def form(tmp_path_factory):
    """Forms of 30 s with a fight from 24 to 28 s and an explosion from 26 to 28 s."""
    folder = tmp_path_factory.mktemp("holes")
    film = make_film(folder / "film.mp4", 30, red=[(24, 28)], loud=[(26, 28)])
    return lambda name: (
        folder / name if (folder / name).exists() else ffmpeg("-i", film, *FORMS[name].split(), folder / name)
    )


def with_hole(path, start, end, fill=bytes):
    """Replace the bytes from the packet at one time to the packet at another."""
    with av.open(path) as container:
        packets = [p for p in container.demux(container.streams[0]) if p.pos is not None and p.dts is not None]
        first, last = (
            next(p.pos for p in packets if (p.dts - packets[0].dts) * p.time_base >= t) for t in (start, end)
        )
    data = path.read_bytes()
    return data[:first] + fill(last - first) + data[last:]


@pytest.mark.parametrize(
    ("name", "fill", "end"),
    [
        *((name, "zeros", 20) for name in FORMS),
        *((name, "noise", 11) for name in ("a.ts", "padded.ts", "a.m2ts", "a.mpg")),
        *((name, "removed", end) for name in ("a.ts", "mute.ts", "a.m2ts") for end in (11, 20)),
    ],
)
def test_a_hole_is_a_gap_and_the_rest_keeps_its_time(pipe, form, name, fill, end):
    report = pipe.scan(with_hole(form(name), 7, end, FILLS[fill]), summarize=False)
    assert found(report) == found(pipe.scan(form(name), summarize=False)) != []
    assert any(gap.start < 7.5 and gap.end > end - 0.5 for gap in report.gaps)
    assert all(4 < gap.start <= gap.end < end + 3 and gap.stream is None and not gap.lasting for gap in report.gaps)


def test_later_looks_cross_a_long_hole_too(form):
    with open_media(with_hole(form("padded.ts"), 3, 20)) as media, media.open() as container:
        assert max(time for _, time in media.packets(container, [0])) == pytest.approx(30, abs=0.2)
        frame = media.frame_at(25)
        assert frame.time == pytest.approx(25, abs=0.1) and frame.rgb().mean((0, 1)).argmax() == 0


def test_a_hole_is_found_by_a_scan_that_never_decodes_the_picture(pipe, form):
    assert not pipe.replace(categories=["profanity"]).scan(with_hole(form("a.ts"), 7, 11)).complete


@pytest.mark.parametrize("name", ["a.ts", "a.mpg", "a.ogv"])
def test_a_download_that_set_its_space_aside_is_cut_short(pipe, form, name):
    data = form(name).read_bytes()
    assert not pipe.scan(data[: len(data) // 376 * 188].ljust(len(data), b"\0"), summarize=False).complete


@pytest.mark.parametrize("offset", [0, 12, 15, 500])
def test_joined_streams_are_complete(pipe, film, tmp_path, offset):
    first = ffmpeg("-i", film, "-t", 11.7, *H264.split(), "-c:a", "aac", tmp_path / "1.ts")
    second = ffmpeg("-i", film, "-c", "copy", "-output_ts_offset", offset, tmp_path / "2.ts")
    report = pipe.scan(first.read_bytes() + second.read_bytes(), summarize=False)
    assert (report.gaps, [s.category for s in report.segments]) == ([], ["fight", "explosion"] * 2)


@pytest.mark.parametrize("suffix", ["ts", "m2ts", "mpg", "wmv", "nut"])
def test_pauses_in_healthy_streams_are_complete(pipe, film, tmp_path, suffix):
    pauses = "-vf select=not(between(t\\,3\\,6)) -af aselect=not(between(t\\,4\\,7)) -fps_mode vfr -ar 48000"
    assert pipe.scan(ffmpeg("-i", film, *pauses.split(), *H264.split(), tmp_path / f"a.{suffix}")).gaps == []


def test_a_short_stream_that_is_never_announced_is_a_gap(pipe, form, film, tmp_path):
    late = ffmpeg("-i", film, "-t", 1, "-c", "copy", "-mpegts_start_pid", 900, tmp_path / "late.ts")
    assert not pipe.scan(form("padded.ts").read_bytes() * 2 + late.read_bytes(), summarize=False).complete


def test_no_random_hole_in_a_transport_stream_reads_as_complete(pipe, film, tmp_path):
    data, rng = ffmpeg("-i", film, "-c", "copy", tmp_path / "a.ts").read_bytes(), random.Random(1)
    for _ in range(25):
        size = 188 * rng.randrange(20, 150) + rng.choice([0, 0, 7])
        at = rng.randrange(len(data) // 4, len(data) - size - 4000)
        fill = rng.choice(list(FILLS.values()))(size)
        assert not pipe.scan(data[:at] + fill + data[at + size :], summarize=False).complete
