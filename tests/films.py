"""Small media files with known contents."""

import shutil
import subprocess

import av
import numpy as np
import pysubs2
import pytest

from explicitscan import Clip
from explicitscan.times import timestamp

RATE = 10
SAMPLES = 16_000


def pictures(seconds, red=(), blue=()):
    """Grey stripes with a white corner at the top left, tinted in the given ranges."""
    frames = np.full((round(seconds * RATE), 48, 64, 3), 100, np.uint8)
    frames[:, :, ::8] = frames[:, :, 1::8] = 30
    for channel, ranges in ((0, red), (2, blue)):
        for start, end in ranges:
            frames[round(start * RATE) : round(end * RATE), ..., channel] += 140
    frames[:, :12, :12] = 255
    return frames


def tone(seconds, loud=()):
    """A quiet tone that is loud in the given ranges."""
    level = np.full(round(seconds * SAMPLES), 0.05)
    for start, end in loud:
        level[round(start * SAMPLES) : round(end * SAMPLES)] = 0.6
    return (level * np.sin(np.arange(len(level)) * 2 * np.pi * 440 / SAMPLES)).astype(np.float32)


def make_clip(seconds, red=(), blue=(), loud=(), cues=()):
    return Clip(pictures(seconds, red, blue), RATE, tone(seconds, loud), SAMPLES, cues)


def make_film(path, seconds=4, red=(), blue=(), loud=(), cues=(), sound=None):
    """H.264 and AAC, with a key frame each second. `cues` go into a sidecar."""
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {"movflags": "+faststart"} if path.suffix == ".mp4" else {}
    with av.open(f"file:{path}", "w", container_options=options) as container:
        video = container.add_stream("libx264", RATE, {"g": str(RATE), "crf": "15"}, width=64, height=48)
        audio = container.add_stream("aac", SAMPLES, layout="mono")
        block = av.AudioFrame.from_ndarray((tone(seconds, loud) if sound is None else sound)[None], "flt", "mono")
        block.sample_rate, block.pts = SAMPLES, 0
        frames = [av.VideoFrame.from_ndarray(image, "rgb24") for image in pictures(seconds, red, blue)]
        packets = [packet for frame in (*frames, None) for packet in video.encode(frame)]
        container.mux(sorted(packets + audio.encode(block) + audio.encode(None), key=lambda p: p.dts * p.time_base))
    if cues:
        path.with_suffix(".srt").write_text(srt(cues), "utf-8")
    return path


def srt(cues):
    spans = (f"{timestamp(start)} --> {timestamp(end)}".replace(".", ",") for start, end, _ in cues)
    return "".join(f"{i}\n{span}\n{cue[2]}\n\n" for i, (span, cue) in enumerate(zip(spans, cues, strict=True), 1))


def read_cues(path):
    return [(cue.start / 1000, cue.end / 1000, cue.plaintext) for cue in pysubs2.load(str(path))]


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def ffmpeg(*arguments):
    """Run FFmpeg, and return its last argument, the output."""
    subprocess.run([program("ffmpeg"), "-nostdin", "-v", "error", "-y", *map(str, arguments)], check=True)
    return arguments[-1]


def found(report):
    return [(s.category, round(s.start, 1), round(s.end, 1)) for s in report.segments]
