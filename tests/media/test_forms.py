"""Every ordinary form of a file gives the same answer as a clean copy."""

import shutil

import numpy as np
import pytest

from explicitscan import Segmenter
from tests.films import ffmpeg, found, make_film, srt

FIGHT, EXPLOSION = ("fight", 2, 6), ("explosion", 8, 10)
HDR = "setparams=color_primaries=bt709:color_trc=bt709:colorspace=bt709,zscale=t=linear,format=gbrpf32le,"
HDR += "zscale=p=bt2020:t={0}:m=bt2020nc:r=tv:npl=203,format=yuv420p10le -color_trc {0} -colorspace bt2020nc"

SAME = {
    "anamorphic.mp4": "-vf scale=32:48,setsar=2",
    "odd.mp4": "-vf format=yuv444p,scale=63:47,setsar=1",
    "full_range.mp4": "-vf scale=out_range=pc,format=yuvj420p",
    "pq.mp4": "-vf " + HDR.format("smpte2084"),
    "hlg.mov": "-vf " + HDR.format("arib-std-b67"),
    "interlaced.ts": "-vf fps=50,interlace -flags +ildct+ilme -c:v mpeg2video -q:v 2",
    "vfr.mp4": "-vf select=lt(t\\,4)+not(mod(n\\,5)) -fps_mode vfr",
    "offset.ts": "-c copy -output_ts_offset 600",
    "offset.mkv": "-c copy -output_ts_offset 600",
    "b_frames.avi": "-c:v mpeg4 -q:v 2 -bf 2 -c:a pcm_s16le",
    "live.webm": "-c:v libvpx -deadline realtime -c:a libopus -live 1",
    "fragmented.mp4": "-c copy -movflags frag_keyframe+delay_moov",
    "flash.flv": "-c copy",
    "windows.wmv": "-q:v 2",
    "dvd.mpg": "-r 25 -q:v 2 -ar 44100",
    "theora.ogv": "-q:v 8",
    "timecode.mov": "-c copy -timecode 01:00:00:00",
    "second_track.mp4": "-map 0:v -map 0:a -map 0:a -c:v copy -filter:a:0 volume=0",
    "centre.mkv": "-c:v copy -af pan=5.1|FC=c0 -c:a ac3 -ar 48000",
    "opposite.mkv": "-c:v copy -af pan=stereo|c0=c0|c1=-1*c0 -c:a flac",
    "late.mkv": "-c:v copy -af atrim=start=3 -c:a flac",
    "gapped.mkv": "-c:v copy -af aselect=not(between(t\\,3\\,6)) -c:a pcm_s16le",
}


def first_frame(path):
    return next(Segmenter().windows(path)).frames[0].rgb()


@pytest.mark.parametrize("name", SAME)
def test_the_same_answer(pipe, film, tmp_path, name):
    path = ffmpeg("-i", film, *SAME[name].split(), tmp_path / name)
    # A codec's delay spills a little of the blast into the next window, which mustn't keep the segment open.
    report = pipe.replace(segmenter=Segmenter(release=0.6)).scan(path)
    assert report.complete
    assert found(report) == [FIGHT, EXPLOSION]
    assert report.segments[0].evidence.scene == "the picture is red"
    assert report.source.duration == pytest.approx(12, abs=0.45)
    assert report.source.width == pytest.approx(64, abs=1)
    assert first_frame(path)[20:].mean() == pytest.approx(first_frame(film)[20:].mean(), abs=6)


@pytest.mark.parametrize(
    ("degrees", "turn"), [(90, "transpose=clock"), (180, "hflip,vflip"), (270, "transpose=cclock")]
)
def test_rotated_frames_come_out_upright(film, tmp_path, degrees, turn):
    import av

    turned = ffmpeg("-i", film, "-an", "-vf", turn, tmp_path / "turned.mp4")
    with av.open(turned) as source, av.open(tmp_path / "rotated.mp4", "w") as output:
        stream = output.add_stream_from_template(source.streams[0])
        stream.set_display_rotation(degrees)
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = stream
            output.mux(packet)
    assert np.abs(first_frame(tmp_path / "rotated.mp4") - first_frame(film).astype(int)).mean() < 4


@pytest.mark.parametrize(
    ("name", "options", "expected", "note"),
    [
        ("mute.mp4", "-an -c copy", FIGHT, "There is no sound track."),
        ("animated.gif", "-an", FIGHT, "There is no sound track."),
        ("raw.h264", "-an -c copy", FIGHT, "There is no sound track."),
        ("sound.m4a", "-vn -c copy", EXPLOSION, "There is no picture."),
        ("sound.wav", "-vn", EXPLOSION, "There is no picture."),
    ],
)
def test_one_modality_alone(pipe, film, tmp_path, name, options, expected, note):
    report = pipe.scan(ffmpeg("-i", film, *options.split(), tmp_path / name))
    assert (found(report), report.complete) == ([expected], True)
    assert note in report.notes


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp", "bmp"])
def test_a_still_is_one_window(pipe, film, tmp_path, suffix):
    report = pipe.scan(ffmpeg("-ss", 3, "-i", film, "-frames:v", 1, tmp_path / f"still.{suffix}"))
    assert (len(report.timeline.starts), report.complete) == (1, True)
    assert [(s.category, s.evidence.scene) for s in report.segments] == [("fight", "the picture is red")]


def test_cover_art_is_not_video(pipe, film, tmp_path):
    cover = ffmpeg("-ss", 3, "-i", film, "-frames:v", 1, tmp_path / "cover.jpg")
    options = ["-map", "0:a", "-map", "1:v", "-c:v", "copy", "-disposition:v", "attached_pic"]
    report = pipe.scan(ffmpeg("-i", film, "-i", cover, *options, tmp_path / "song.mp3"))
    assert (found(report), report.complete) == ([EXPLOSION], True)


def test_an_edit_list_hides_what_a_player_hides(pipe, film, tmp_path):
    report = pipe.scan(ffmpeg("-ss", 2.5, "-i", film, "-c", "copy", tmp_path / "trimmed.mp4"))
    assert found(report)[0] == ("fight", 0, 4)
    assert report.complete and report.source.duration == pytest.approx(9.5, abs=0.1)


def test_joined_streams_that_change_format_and_restart_their_clock(pipe, film, tmp_path):
    first = ffmpeg("-i", film, "-t", 4, tmp_path / "1.ts")
    second = ffmpeg("-ss", 4, "-i", film, "-s", "32x24", "-ar", 48000, "-ac", 2, tmp_path / "2.ts")
    assert found(pipe.scan(first.read_bytes() + second.read_bytes())) == [FIGHT, EXPLOSION]


def test_streams_that_appear_partway_never_read_as_clean(pipe, film, tmp_path):
    first = ffmpeg("-i", make_film(tmp_path / "calm.mp4", 40), "-c", "copy", tmp_path / "1.ts")
    second = ffmpeg("-i", film, "-c", "copy", "-mpegts_start_pid", 900, "-output_ts_offset", 40, tmp_path / "2.ts")
    report = pipe.scan(first.read_bytes() + second.read_bytes())
    assert report.segments or not report.complete


def test_a_huge_jump_in_timestamps_is_one_window(pipe, film, tmp_path):
    jump = "setpts=PTS+gte(T\\,1)*1000000/TB"
    report = pipe.scan(ffmpeg("-i", film, "-an", "-vf", jump, "-fps_mode", "passthrough", tmp_path / "jump.mkv"))
    assert found(report) == [("fight", 1_000_002, 1_000_006)]
    assert len(report.timeline.starts) < 10


@pytest.mark.parametrize("name", ["vidéo тест 動画.mp4", "cam1:12:30.mp4", "fight.txt", "-i", "%03d.png"])
def test_the_name_plays_no_part(pipe, film, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    shutil.copy(film, name)
    assert found(pipe.scan(name)) == [FIGHT, EXPLOSION]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *((name, "Un café, s’il vous plaît.") for name in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        ("cp1251", "Здравствуйте, один кофе, пожалуйста."),
        ("shift_jis", "コーヒーを一つください。"),
    ],
)
def test_sidecar_subtitles_in_any_encoding(pipe, tmp_path, encoding, text):
    (tmp_path / "film.fr.srt").write_text(srt([(0.5, 2, f"<i>{text}</i>")]), encoding, newline="\r\n")
    report = pipe.scan(make_film(tmp_path / "film.mp4"))
    assert [(u.start, u.end, u.text) for u in report.transcript] == [(0.5, 2, text)]


@pytest.mark.parametrize(("name", "codec"), [("a.mkv", "srt"), ("b.mkv", "ass"), ("c.mp4", "mov_text")])
def test_embedded_subtitles(pipe, film, tmp_path, name, codec):
    (tmp_path / "cues.srt").write_text(srt([(6.5, 7.5, "I will hurt you.")]))
    report = pipe.scan(ffmpeg("-i", film, "-i", tmp_path / "cues.srt", "-c", "copy", "-c:s", codec, tmp_path / name))
    threat = report.segments[1]
    assert (threat.category, threat.evidence.quotes, report.complete) == ("threat", ("I will hurt you.",), True)
    assert threat.start == pytest.approx(6.5, abs=0.1)
