"""What to ask a browser, to learn whether it can play a film. Asked to play one, it may just stay black or silent."""

from explicitscan.media.file import FileMedia

_TYPES = {
    "h264": 'video/mp4; codecs="avc1.640028"',
    "hevc": 'video/mp4; codecs="hvc1.1.6.L93.B0"',
    "av1": 'video/mp4; codecs="av01.0.04M.08"',
    "vp8": 'video/webm; codecs="vp8"',
    "vp9": 'video/webm; codecs="vp9"',
    "theora": 'video/ogg; codecs="theora"',
    "aac": 'audio/mp4; codecs="mp4a.40.2"',
    "ac3": 'audio/mp4; codecs="ac-3"',
    "eac3": 'audio/mp4; codecs="ec-3"',
    "alac": 'audio/mp4; codecs="alac"',
    "mp3": "audio/mpeg",
    "flac": "audio/flac",
    "opus": 'audio/webm; codecs="opus"',
    "vorbis": 'audio/webm; codecs="vorbis"',
    **dict.fromkeys(("pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_f32le"), 'audio/wav; codecs="1"'),
}
_NAMES = {"h264": "H.264", "ac3": "AC-3", "eac3": "E-AC-3", "mpeg2video": "MPEG-2", "mpeg4": "MPEG-4"}


def browser_types(media: FileMedia) -> dict[str, str]:
    """For each main track, such as `HEVC picture`, its media type. That is empty if no browser plays it."""
    types = {}
    with media.open() as container:
        for stream in (container.streams[index] for index in media.streams.main):
            codec = stream.cctx.codec.canonical_name if stream.cctx else "unknown"
            track = "picture" if stream.type == "video" else "sound"
            types[f"{_NAMES.get(codec, codec.upper())} {track}"] = _TYPES.get(codec, "")
    return types
