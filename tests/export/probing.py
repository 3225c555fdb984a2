"""Making the awkward inputs of redaction, and looking into its copies."""

import re

import av
import numpy as np

from explicitscan.media import open_media
from tests.films import RATE, SAMPLES

# Where each codec's first slice begins.
_SLICE = {"libx264": b"\0\0\1[\x01\x21\x41\x61\x65]", "libx265": b"\0\0\1[\0-\x2a]\1", "mpeg2video": b"\0\0\1\1"}


def _line_21(text):
    """An EIA-608 caption that pops on, or for None the code that clears it, as ATSC user data."""
    codes = b"\x14\x20\x14\x60" + text.encode().ljust(20) + b"\x14\x2f" if text else b"\x14\x2c"
    codes = bytes(code | (bin(code).count("1") + 1) % 2 << 7 for code in codes)
    triples = b"".join(b"\xfc" + codes[i : i + 2] for i in range(0, len(codes), 2))
    return b"GA94\x03" + bytes([0x40 + len(triples) // 3, 0xFF]) + triples + b"\xff"


def _with_caption(data, codec, text):
    if codec == "libsvtav1":
        body = b"\x04\xb5\x00\x31" + _line_21(text) + b"\x80"
        # After the temporal delimiter.
        return data[:2] + bytes([5 << 3 | 2, len(body)]) + body + data[2:]
    unit = b"\xb2" + _line_21(text)
    if codec != "mpeg2video":
        message = b"\xb5\x00\x31" + _line_21(text)
        # A harmless message, of filler, shares the unit.
        unit = (
            (b"\x06" if codec == "libx264" else b"\x4e\x01")
            + b"\3\1\xff"
            + bytes([4, len(message)])
            + message
            + b"\x80"
        )
    place = re.search(_SLICE[codec], data).start()
    return data[:place] + b"\0\0\1" + unit + data[place:]


def make_captioned(path, frames, codec, text):
    """A silent film with `text`, if any, as a closed caption during its first second."""
    options = {"x265-params": "log-level=none:pools=none"} if codec == "libx265" else {}
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, RATE, options, width=frames.shape[2], height=frames.shape[1])
        images = [av.VideoFrame.from_ndarray(image, "rgb24") for image in frames]
        for index, packet in enumerate(packet for image in (*images, None) for packet in stream.encode(image)):
            data = bytes(packet)
            if text and index in (0, 6):
                data = _with_caption(data, codec, None if index else text)
            changed = av.Packet(data)
            for name in ("stream", "time_base", "pts", "dts", "duration", "is_keyframe"):
                setattr(changed, name, getattr(packet, name))
            container.mux(changed)
    return path


def decoded(path, kind="video"):
    """Every stored frame, whatever an edit list says."""
    with av.open(path, container_options={"ignore_editlist": "1"} if path.suffix in (".mp4", ".mov") else {}) as file:
        return list(file.decode(**{kind: 0}))


def captions(path):
    """The letters of the closed captions, as FFmpeg's decoders find them."""
    data = b"".join(bytes(frame.side_data.get("A53_CC") or b"") for frame in decoded(path))
    return "".join(chr(code & 127) for index, code in enumerate(data) if index % 3)


def is_blurred(image):
    """Whether the stripes are gone."""
    return np.abs(np.diff(image[30].astype(int), axis=0)).max() < 15


def blurred(path, *times):
    with open_media(path) as media:
        return [is_blurred(media.frame_at(time).rgb()) for time in times]


def sound_of(path, track=0):
    """The samples from time zero."""
    with open_media(path) as media:
        blocks = list(media.sound(track))
    return np.concatenate([np.zeros(round(blocks[0].time * SAMPLES)), *(block.samples for block in blocks)])


def muted(path, *times, track=0):
    samples = sound_of(path, track)
    return [np.abs(samples[round(time * SAMPLES) :][:800]).max() < 0.005 for time in times]


def picture_packets(path):
    with av.open(path) as container:
        return [bytes(packet) for packet in container.demux(video=0)]
