"""Captions inside the picture stream are read as subtitles."""

import random
import subprocess

import av
import pytest

from explicitscan.media import open_media
from tests.films import RATE, ffmpeg, pictures

LOAD, ROLL_UP, ERASE, RETURN, SHOW, BACKSPACE = (
    bytes([0x14, code]) * 2 for code in (0x20, 0x25, 0x2C, 0x2D, 0x2F, 0x21)
)
TOP_ROW, BOTTOM_ROW = b"\x14\x50" * 2, b"\x14\x70" * 2


def letters(text):
    return text.encode() + b"\0" * (len(text) % 2)


def groups(data, field=0):
    """ATSC A/53's groups, with odd parity."""
    odd = bytes(byte if byte.bit_count() % 2 else byte | 0x80 for byte in data)
    return [bytes([0xFC | field]) + odd[at : at + 2] for at in range(0, len(odd), 2)]


def captioned(path, script, codec="libx264", seconds=8, dvd=False):
    """A film with B-frames. From each second in `script`, its groups are sent at four a frame."""
    waiting = []
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, RATE, {"bf": "2", "b_strategy": "0"}, width=64, height=48)
        frames = [av.VideoFrame.from_ndarray(image, "rgb24") for image in pictures(seconds)]
        packets = [packet for frame in (*frames, None) for packet in stream.encode(frame)]
        sent = {}
        for index in range(len(frames)):
            waiting += script.get(index / RATE, [])
            sent[index], waiting = waiting[:4] or groups(b"\0\0"), waiting[4:]
        for packet in packets:
            trios, data = sent[round(packet.pts * packet.time_base * RATE)], bytes(packet)
            body = b"GA94\x03" + bytes([0x40 | len(trios), 0xFF]) + b"".join(trios) + b"\xff"
            if dvd:
                body = b"CC\1\xf8" + bytes([0x80 | len(trios) << 1])
                body += b"".join(b"\xff" + trio[1:] + b"\xfe\x80\x80" for trio in trios)
            if codec == "libx264":
                at = max(data.find(b"\0\0\1" + bytes([kind])) for kind in (0x65, 0x41, 0x01))
                unit = b"\0\0\1\6\4" + bytes([len(body) + 3]) + b"\xb5\0\x31" + body + b"\x80"
            else:
                at, unit = data.index(b"\0\0\1\1"), b"\0\0\1\xb2" + body
            changed = av.Packet(data[:at] + unit + data[at:])
            for name in ("stream", "time_base", "pts", "dts", "duration", "is_keyframe"):
                setattr(changed, name, getattr(packet, name))
            container.mux(changed)
    return path


def cues(source):
    with open_media(source) as media:
        return [(cue.start, cue.end, cue.text) for cue in media.subtitles()]


POP_ON = {
    3: groups(LOAD + TOP_ROW + letters("THE BUS IS") + BOTTOM_ROW + letters("FUCKING LATE")),
    4: groups(SHOW),
    6: groups(ERASE),
}


@pytest.mark.parametrize(
    ("codec", "suffix"),
    [*(("libx264", suffix) for suffix in ("ts", "mp4", "mkv", "h264")), ("mpeg2video", "ts"), ("mpeg2video", "vob")],
)
def test_a_caption_is_read_at_its_time(pipe, tmp_path, codec, suffix):
    path = captioned(tmp_path / "first.ts", POP_ON, codec)
    report = pipe.replace(categories=["profanity"]).scan(ffmpeg("-i", path, "-c", "copy", tmp_path / f"a.{suffix}"))
    (cue,) = report.transcript
    assert (cue.text, cue.origin, report.complete) == ("THE BUS IS FUCKING LATE", "subtitle", True)
    assert (cue.start, cue.end) == pytest.approx((4, 6), abs=0.15)
    assert [segment.evidence.word for segment in report.segments] == ["fucking"]


def test_a_dvds_captions(tmp_path):
    assert cues(captioned(tmp_path / "a.ts", POP_ON, "mpeg2video", dvd=True)) == [(4, 6, "THE BUS IS FUCKING LATE")]


def test_each_row_that_rolls_up_is_read_once(tmp_path):
    rows = ["THE BUS IS LATE", "FUCK", "FUCK", "FUCK THAT"]
    script = {second: groups(ROLL_UP + RETURN + BOTTOM_ROW + letters(row)) for second, row in enumerate(rows)}
    assert [(int(start), text) for start, _, text in cues(captioned(tmp_path / "a.ts", script))] == list(
        enumerate(rows)
    )


def test_channels_are_kept_apart_and_corrections_are_applied(tmp_path):
    first = groups(ROLL_UP + letters("GOOF") + BACKSPACE + letters("D CAFE") + b"\x12\x21" * 2)
    second = groups(b"\x1c\x25" * 2 + letters("SECOND"))
    third = groups(b"\x15\x25" * 2 + letters("THIRD") + b"\x01\x03" + letters("TITLE") + b"\x0f\x1d", field=1)
    script = {1: first[:4] + third + second + groups(ROLL_UP) + first[4:]}
    assert {text for _, _, text in cues(captioned(tmp_path / "a.ts", script))} == {"GOOD CAFÉ", "SECOND", "THIRD"}


@pytest.mark.parametrize("embedded", [True, False])
def test_a_caption_track_or_sidecar_is_read_at_its_time(film, tmp_path, embedded):
    def words(trios):
        return " ".join(trio[1:].hex() for trio in trios)

    lines = (f"00:00:{second:02d}:00\t{words(trios)}\n\n" for second, trios in (POP_ON | {7: groups(ERASE)}).items())
    (tmp_path / "c.scc").write_text("Scenarist_SCC V1.0\n\n" + "".join(lines))
    track = ["-i", tmp_path / "c.scc", "-map", 0, "-map", 1] * embedded
    ((start, end, text),) = cues(
        ffmpeg("-i", film, *track, "-c", "copy", tmp_path / ("a.mov" if embedded else "c.mov"))
    )
    assert (start, end, text) == (pytest.approx(4, abs=0.15), pytest.approx(6, abs=0.15), "THE BUS IS FUCKING LATE")


def test_padding_is_no_gap_and_digital_captions_alone_are(pipe, tmp_path):
    assert pipe.scan(captioned(tmp_path / "a.ts", {1: [b"\xfa\0\0"]})).complete
    (gap,) = pipe.scan(captioned(tmp_path / "b.ts", {1: [b"\xff\x03\x24", b"\xfeOH", b"\xfeNO"]})).gaps
    assert (gap.modality, gap.lasting) == ("subtitles", True) and "CEA-708" in gap.cause


def test_random_codes_never_spoil_a_later_caption(tmp_path):
    rng = random.Random(0)
    for _ in range(10):
        junk = [bytes([rng.choice([0xFC, 0xFD]), rng.randrange(1, 48), rng.randrange(1, 256)]) for _ in range(80)]
        found = cues(captioned(tmp_path / "a.ts", {0: junk, 2.5: groups(b"\x14\x2e")} | POP_ON))
        assert (4, 6, "THE BUS IS FUCKING LATE") in found


def test_captions_in_a_pipe_are_those_of_its_file(pipe, tmp_path):
    rolling = {40 + 2 * i: groups(ROLL_UP + RETURN + letters(f"LINE {i} OF SHIT")) for i in range(20)}
    path = captioned(tmp_path / "a.ts", POP_ON | rolling, seconds=84)
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        report = pipe.scan(cat.stdout)
    assert report.transcript == pipe.scan(path).transcript and len(report.transcript) == 21 and report.complete
