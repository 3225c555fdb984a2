"""Finding media that a file holds beyond what its demuxer delivers, such as a motion photo's video."""

import re

from explicitscan.errors import MediaError
from explicitscan.media.container import open_container
from explicitscan.media.damage.structure import png_chunks, stated_end, tiff_pages
from explicitscan.media.shared_file import SharedFile

# How recordings start. Each is too long to turn up by chance, and begins with plain bytes, which search fast.
_SIGNATURES = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        rb"ftyp(?<=\0\0\0[\x10-\x80]ftyp)[ -~]{4}",
        rb"\x1a\x45\xdf\xa3.{1,40}(?:matroska|webm)",
        rb"RIFF.{4}(?:AVI |WAVE)",
        rb"OggS\0\x02\0{8}",
        rb"FLV\x01[\x01\x04\x05]\0\0\0\x09",
        rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",
        rb"\0\0\x01\xba[\x21-\x7f].{7,16}\0\0\x01\xbb\0.[\x80-\xff]",
        rb"G\x40\0[\x10-\x1f]\0\0\xb0.{181,197}G",
    )
]
_LONGEST_SIGNATURE = 256
_OWN_HEADER = 24
# Below this, FFmpeg is guessing.
_SURE_PROBE = 25


def holds_appended_media(file: SharedFile, format: str, last_packet: int) -> bool:
    """Whether media follows the end that the format states, or a recording starts after the last packet does.

    That packet is searched too, since a demuxer may put whatever follows into it.
    """
    if last_packet < (end := stated_end(file)) < file.size and _is_media(file, end):
        return True
    # These repeat their own signature to their last byte.
    signatures = {"mpegts": _SIGNATURES[:-1], "mpeg": [*_SIGNATURES[:-2], _SIGNATURES[-1]]}.get(format, _SIGNATURES)
    blocks = file.blocks(max(last_packet + 1, _OWN_HEADER), _LONGEST_SIGNATURE)
    return any(signature.search(block) for _, block in blocks for signature in signatures)


def holds_further_pages(file: SharedFile, format: str) -> bool:
    """Whether an image has pictures that FFmpeg passes over, and that a viewer may show."""
    if format == "apng":
        # Viewers that don't animate show the first picture, which need not be part of the animation.
        return next((kind for kind, _ in png_chunks(file) if kind in (b"IDAT", b"fcTL")), None) == b"IDAT"
    return format == "tiff_pipe" and any(not thumbnail for thumbnail in list(tiff_pages(file))[1:])


def has_trailer(file: SharedFile) -> bool:
    """Whether a still is followed by something other than more stills of its kind."""
    # A webcam's stream has padding or a few lines of text between its pictures.
    following = file.read_at(stated_end(file), _LONGEST_SIGNATURE)
    return bool(following) and file.read_at(0, 3) not in following


def _is_media(file: SharedFile, start: int) -> bool:
    try:
        with open_container(file, "", start) as container:
            return container.probe_score >= _SURE_PROBE and bool(container.streams.video or container.streams.audio)
    except MediaError:
        return False
