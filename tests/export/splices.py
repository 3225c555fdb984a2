"""Films in which every frame and sample says where it is from."""

import subprocess
from fractions import Fraction

import av
import numpy as np

from tests.films import program

RATE, SAMPLES, SECONDS = 25, 48_000, 8
#: The flagged ranges. Their frames are red, and nothing else makes a sound but a tick at `TICK`.
FLAGGED = [(1.48, 2.2), (4.6, 5.32)]
TICK = 7.0


def is_flagged(time, ranges=FLAGGED):
    return any(start - 0.001 <= time < end - 0.001 for start, end in ranges)


def _frames(times, ranges):
    """A texture that drifts, so that frames really are predicted from their neighbours."""
    texture = np.random.default_rng(0).integers(20, 120, (16, 120, 1), np.uint8).repeat(4, 0).repeat(4, 1).repeat(3, 2)
    for time in times:
        image = texture[:, round(time * RATE) :][:, :96].copy()
        image[..., 0] += np.uint8(120 * is_flagged(time, ranges))
        frame = av.VideoFrame.from_ndarray(image, "rgb24")
        frame.pts, frame.time_base = round(time * 1000), Fraction(1, 1000)
        yield frame


def _sound(ranges, layout):
    samples = np.zeros(SECONDS * SAMPLES, np.float32)
    for start, end in [*ranges, (TICK, TICK + 0.05)]:
        part = samples[round(start * SAMPLES) : round(end * SAMPLES)]
        part[:] = 0.5 * np.cos(np.arange(len(part)) * 2 * np.pi * 1000 / SAMPLES)
    frame = av.AudioFrame.from_ndarray(np.tile(samples, (av.AudioLayout(layout).nb_channels, 1)), "fltp", layout)
    frame.sample_rate, frame.pts = SAMPLES, 0
    return frame


def make_source(path, codec, settings="", *, ranges=FLAGGED, uneven=False, sound=("aac", "stereo"), turn=0, **picture):
    """A film with a key frame each second. `picture` sets attributes of its encoder."""
    times = [index / RATE for index in range(SECONDS * RATE) if not (uneven and index % 7 in (1, 3, 4) and index > 9)]
    options = {
        "libx264": {"x264-params": f"keyint=25:scenecut=0:b-adapt=0:{settings}", "preset": "veryfast"},
        "libx265": {"x265-params": f"keyint=25:scenecut=0:log-level=none:pools=none:{settings}", "preset": "ultrafast"},
        "libvpx-vp9": {"g": "25", "cpu-used": "5", "auto-alt-ref": "1"},
    }.get(codec, {"g": "25"})
    with av.open(path, "w") as container:
        video = container.add_stream(codec, RATE, options, width=96, height=64)
        video.cctx.time_base = Fraction(1, 1000)
        for name, value in picture.items():
            setattr(video.cctx, name, value)
        if turn:
            video.set_display_rotation(turn)
        audio = container.add_stream(sound[0], SAMPLES, layout=sound[1])
        packets = [packet for frame in (*_frames(times, ranges), None) for packet in video.encode(frame)]
        packets += audio.encode(_sound(ranges, sound[1])) + audio.encode(None)
        container.mux(sorted(packets, key=lambda packet: packet.dts * float(packet.time_base)))
    return path


def timed_frames(path):
    with av.open(path) as container:
        return [(frame.time, frame) for frame in container.decode(video=0)]


def packets_of(path, kind):
    with av.open(path) as container:
        return [bytes(packet) for packet in container.demux(**{kind: 0}) if packet.size]


def loud_times(path):
    """When the sound is anything but silent, by the timestamp of its first sample and the count from there."""
    with av.open(path) as container:
        frames = list(container.decode(audio=0))
    samples = np.concatenate([np.abs(frame.to_ndarray()).max(0) for frame in frames])
    return [frames[0].time + np.flatnonzero(samples > level) / SAMPLES for level in (0.001, 0.3)]


def complaints(path):
    """What FFmpeg's own program says while it decodes a file strictly, and while it copies it."""
    command = [program("ffmpeg"), "-v", "warning", "-err_detect", "+crccheck+bitstream+buffer+explode", "-i", path]
    outputs = ["-fps_mode", "passthrough", "-enc_time_base", "-1", "-f", "null", "-", "-c", "copy", "-f", "null", "-"]
    return subprocess.run([*command, *outputs], capture_output=True, text=True, check=True).stderr
