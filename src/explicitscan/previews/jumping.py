"""Reading from the middle of a film, without reading all that comes before."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import cast

import av
from av.container import InputContainer

from explicitscan.media import Frame, Sound
from explicitscan.media.clock import restarts_clock
from explicitscan.media.file import FileMedia
from explicitscan.media.seeking import Seeker
from explicitscan.media.sound import SoundDecoder, to_mono

# A sound decoder needs a moment to settle, and an index is not exact.
_RUN_UP = 1.0


def frame_near(media: FileMedia, time: float) -> Frame | None:
    with pictures_from(media, time) as seeker:
        return seeker.advance(time) if seeker else None


@contextmanager
def pictures_from(media: FileMedia, time: float) -> Iterator[Seeker | None]:
    """The picture from a time on, or None if there is no picture."""
    if (index := media.streams.picture) is None:
        yield None
        return
    container = _open_at(media, time)
    with closing(Seeker(media, container, index, media.packets(container, [index]))) as seeker:
        yield seeker


def sound_between(media: FileMedia, start: float, end: float) -> Iterator[Sound]:
    """The blocks of the main sound that cover a range."""
    tracks = sorted(media.streams.sound, key=lambda index: index not in media.streams.main)
    if not tracks:
        return
    with _open_at(media, start) as container:
        stream = cast(av.AudioStream, container.streams[tracks[0]])
        packets = (x for x in media.packets(container, [stream.index]) if x[1] is None or x[1] >= start - _RUN_UP)
        for block in to_mono(media, SoundDecoder(media, stream).decode_all(packets)):
            if block.time >= end:
                return
            yield block


def _open_at(media: FileMedia, time: float) -> InputContainer:
    container = media.open()
    # Where timestamps may restart, only reading from the start tells the time. A failed seek leaves us there too.
    if time > _RUN_UP and not restarts_clock(container):
        with suppress(av.FFmpegError):
            container.seek(round((time - _RUN_UP) * av.time_base) + (container.start_time or 0))
    return container
