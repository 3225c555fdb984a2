"""The files that speed is measured on."""

from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import av
import numpy as np

from benchmarks.speech import talk
from explicitscan.files import atomic_path
from explicitscan.media import SAMPLE_RATE, open_media
from explicitscan.media.base import resize
from recipes.frames import read_frames, write_video
from recipes.shared_data import read_table
from recipes.sound_effects import noise, read_sound

RATE = 30
# x264's usual tools, with B-frames and CABAC, at a preset that encodes quickly.
_H264 = {"preset": "veryfast", "crf": "20"}


class Footage:
    """Each file is made once and kept."""

    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.folder = data, work / "speed"
        self._film = data / "samples" / "tears-of-steel-battle.webm"

    def _action_frames(self, height: int, seconds: float) -> Iterator[np.ndarray]:
        with av.open(str(self._film)) as container:
            for frame in islice(container.decode(video=0), int(seconds * RATE)):
                yield frame.to_ndarray(width=height * 16 // 9, height=height, format="rgb24")

    def action(self, height: int = 720, seconds: int = 60, speech: float = 0.38) -> Path:
        """A film's battle, with synthetic speech over its own quietened sound."""
        path = self.folder / f"action-{height}-{seconds}-{speech}.mp4"
        if not path.exists():
            sound = np.resize(read_sound(str(self._film))[-20 * SAMPLE_RATE :], seconds * SAMPLE_RATE) * 0.1
            write_video(path, self._action_frames(height, seconds), RATE, sound + talk(seconds, speech), **_H264)
        return path

    def dubbed(self, film: Path, name: str, sound: np.ndarray) -> Path:
        """A minute of a film's picture, with another sound."""
        path = self.folder / f"{film.stem}-{name}.mp4"
        if not path.exists():
            with av.open(str(film)) as container:
                frames = (frame.to_ndarray(format="rgb24") for frame in container.decode(video=0))
                write_video(path, frames, RATE, np.pad(sound, (0, 60 * SAMPLE_RATE - len(sound))), **_H264)
        return path

    def ordinary(self) -> dict[str, Path]:
        """A minute of each long harmless film, with its own sound, at 720p30."""
        films = [self.data / "samples" / "big-buck-bunny.mp4", *sorted((self.data / "video" / "long").iterdir())]
        return {film.stem: self._minute_of(film) for film in films}

    def _minute_of(self, film: Path) -> Path:
        path = self.folder / f"ordinary-{film.stem}.mp4"
        if not path.exists():
            with av.open(str(film)) as container:
                start = max(container.duration / av.time_base / 2 - 30, 0)
            times = (start + index / RATE for index in range(60 * RATE))
            sound = read_sound(str(film))[round(start * SAMPLE_RATE) :][: 60 * SAMPLE_RATE]
            with open_media(film) as media:
                frames = (resize(media.frame_at(time).rgb(), 1280, 720) for time in times)
                write_video(path, frames, RATE, sound if len(sound) else None, **_H264)
        return path

    def still(self, name: str = "still", event: list[np.ndarray] | None = None) -> Path:
        """A minute of one scene with sensor noise and a hum, and perhaps an event at 30.5 s."""
        path = self.folder / f"{name}.mp4"
        if not path.exists():
            rng = np.random.default_rng(0)
            row = next(row for row in read_table(self.data, "stills") if (row.source, row.label) == ("fire", "normal"))
            scene = resize(read_frames(row.item, 1)[0], 1280, 720).astype(np.float32)
            grain = [np.clip(scene + rng.normal(0, 3, (720, 1280, 1)), 0, 255).astype(np.uint8) for _ in range(11)]
            shown = {915 + i: resize(frame, 1280, 720) for i, frame in enumerate(event or ())}
            hum = noise(60 * SAMPLE_RATE, rng)
            frames = (shown.get(i, grain[i % len(grain)]) for i in islice(count(), 60 * RATE))
            write_video(path, frames, RATE, 0.01 * hum / hum.std(), **_H264)
        return path

    def quiet_hour(self) -> tuple[Path, float]:
        """An hour of the still camera with 1 s of a fight, and when that starts."""
        row = next(row for row in read_table(self.data, "video") if (row.source, row.label) == ("hockey", "fight"))
        minutes = [self.still()] * 60
        minutes[41] = self.still("event", read_frames(row.item, RATE)[:RATE])
        return self.joined("quiet-hour", minutes), 41 * 60 + 30.5

    def joined(self, name: str, parts: list[Path], seconds: int = 60) -> Path:
        """Files of one length end to end, without encoding again."""
        path = self.folder / f"{name}.mkv"
        if not path.exists():
            with atomic_path(path) as draft, av.open(str(draft), "w", format="matroska") as output:
                for index, part in enumerate(parts):
                    with av.open(str(part)) as source:
                        if not index:
                            streams = [output.add_stream_from_template(stream) for stream in source.streams]
                        for packet in source.demux():
                            if packet.size and 0 <= packet.pts * packet.time_base < seconds:
                                shift = round(index * seconds / packet.time_base)
                                packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                                packet.stream = streams[packet.stream_index]
                                output.mux(packet)
        return path
