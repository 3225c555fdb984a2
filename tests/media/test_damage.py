"""Damage is reported, and bad input gets a clear error."""

import random
import struct
import zlib

import av
import pytest

from explicitscan import MediaError
from tests.films import ffmpeg, found, make_film


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"Dear diary,\n" * 500, "not a media file"),
        (bytes(9000), "not a media file"),
    ],
)
def test_an_unreadable_file_is_named_with_the_cause(pipe, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.mp4").write_bytes(content)
    with pytest.raises(MediaError, match=f"bad.mp4.*{cause}"):
        pipe.scan(tmp_path / "bad.mp4")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", "-c copy -movflags +faststart"),
        ("a.mkv", "-c copy"),
        ("a.flv", "-c copy"),
        ("a.ts", "-c copy"),
        ("a.avi", "-c:v mpeg4"),
        ("a.gif", "-an"),
    ],
)
def test_a_truncated_file_is_scanned_as_far_as_it_goes(pipe, film, tmp_path, name, options):
    data = ffmpeg("-i", film, *options.split(), tmp_path / name).read_bytes()
    report = pipe.scan(data[: len(data) * 65 // 100 | 1])
    assert found(report)[0][:2] == ("fight", 2)
    assert not report.complete and report.rating.lower_bound
    assert report.gaps[0].start > 4 and max(gap.end for gap in report.gaps) == report.source.duration


def test_a_file_cut_before_its_index(pipe, film, tmp_path):
    with pytest.raises(MediaError, match="index is missing"):
        pipe.scan(ffmpeg("-i", film, "-c", "copy", tmp_path / "a.mp4").read_bytes()[:9000])


def test_a_damaged_packet_loses_only_its_own_stretch(pipe, film):
    data = bytearray(film.read_bytes())
    with av.open(film) as container:
        packet = next(p for p in container.demux(video=0) if p.pts * p.time_base >= 7)
    data[packet.pos : packet.pos + packet.size] = bytes(packet.size)
    report = pipe.scan(data)
    assert found(report) == [("fight", 2, 6), ("explosion", 8, 10)]
    (gap,) = report.gaps
    assert gap.modality == "picture" and 6 <= gap.start <= 7 and 8 <= gap.end <= 9


def test_a_stream_without_a_decoder_is_a_gap(pipe, film, tmp_path):
    data = ffmpeg("-i", film, "-c", "copy", tmp_path / "a.mkv").read_bytes()
    report = pipe.scan(data.replace(b"A_AAC", b"A_XYZ"))
    assert found(report) == [("fight", 2, 6)]
    assert [(gap.modality, gap.cause, gap.stream) for gap in report.gaps] == [
        ("sound", "stream 1 has no decoder", None)
    ]


@pytest.mark.parametrize(
    ("content", "cause"), [(b"not subtitles", "can't be read"), (b"x" * (17 << 20), "limit")], ids=["junk", "huge"]
)
def test_an_unreadable_subtitle_is_reported(pipe, tmp_path, content, cause):
    (tmp_path / "film.srt").write_bytes(content)
    report = pipe.scan(make_film(tmp_path / "film.mp4", red=[(0, 2)]))
    assert found(report) == [("fight", 0, 2)]
    assert report.gaps[0].modality == "subtitles" and cause in report.gaps[0].cause


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile real.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:12\n#EXTINF:12,\nreal.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_never_opens_another_file(pipe, film, tmp_path, monkeypatch, playlist):
    monkeypatch.chdir(tmp_path)
    ffmpeg("-i", film, "-c", "copy", "real.ts")
    for name in ("upload.mp4", "upload.m3u8"):
        (tmp_path / name).write_text(playlist)
        with pytest.raises(MediaError, match="playlist"):
            pipe.scan(name)


def test_a_huge_frame_is_refused(pipe):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 15_000, 15_000, 8, 2, 0, 0, 0))
    with pytest.raises(MediaError, match="limit"):
        pipe.scan(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(100_000))) + chunk(b"IEND", b""))


def test_too_many_streams_are_refused(pipe, film, tmp_path):
    path = ffmpeg("-i", film, "-t", 0.2, *["-map", "0:a"] * 300, "-c", "copy", tmp_path / "many.mkv")
    with pytest.raises(MediaError, match="more than 256 streams"):
        pipe.scan(path)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi", "webm", "gif", "mp3"])
def test_random_damage_gives_a_report_or_a_media_error(pipe, film, tmp_path, suffix):
    clean = ffmpeg("-i", film, "-t", 3, tmp_path / f"a.{suffix}").read_bytes()
    rng, reports = random.Random(suffix), 0
    for _ in range(40):
        data = bytearray(clean)
        for _ in range(rng.choice([1, 3, 30])):
            at, size = rng.randrange(len(data)), rng.choice([1, 4, 200])
            data[at : at + size] = rng.choice([rng.randbytes(size), bytes(size), b"\xff" * size, b""])
        try:
            report = pipe.scan(data)
        except MediaError:
            continue
        assert type(report).from_dict(report.to_dict()) == report
        reports += 1
    assert reports


@pytest.mark.parametrize(("default", "stream"), [(0, 2), (1, None)], ids=["side", "main"])
def test_only_a_side_track_is_named_by_its_stream(pipe, film, tmp_path, default, stream):
    options = f"-map 0 -map 0:a -c copy -c:a:1 flac -disposition:a 0 -disposition:a:{default} default"
    data = ffmpeg("-i", film, *options.split(), tmp_path / "a.mkv").read_bytes()
    (gap,) = pipe.scan(data.replace(b"A_FLAC", b"A_WXYZ")).gaps
    assert (gap.modality, gap.stream, gap.lasting) == ("sound", stream, True)
