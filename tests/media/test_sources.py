import io
import os
import threading

import numpy as np
import pytest
import torch

from explicitscan import Clip, MediaError
from tests.films import RATE, SAMPLES, found, pictures, tone

EXPECTED = [("fight", 2, 6), ("explosion", 8, 10)]
FRAMES, SOUND = pictures(12, red=[(2, 6)]), tone(12, loud=[(8, 10)])


def test_bytes_and_binary_files_equal_a_path(pipe, film):
    by_path = pipe.scan(film)
    with film.open("rb") as file:
        file.read(7)
        for source in (film.read_bytes(), io.BytesIO(film.read_bytes()), file):
            report = pipe.scan(source)
            assert (report.segments, report.source.sha256) == (by_path.segments, by_path.source.sha256)
        assert file.tell() == 7


def test_a_pipe_is_spooled_so_that_summaries_can_reread_it(pipe, film):
    reader, writer = os.pipe()

    def write():
        with open(writer, "wb") as file:
            file.write(film.read_bytes())

    threading.Thread(target=write).start()
    with open(reader, "rb") as file:
        assert pipe.scan(file).segments == pipe.scan(film).segments


@pytest.mark.parametrize(
    ("frames", "audio"),
    [
        (FRAMES, SOUND),
        (list(FRAMES), (SOUND * 32767).astype(np.int16)),
        (FRAMES / 255, np.stack([SOUND, -SOUND])),
        (torch.from_numpy(FRAMES).permute(0, 3, 1, 2) / 255, torch.from_numpy(np.stack([SOUND, SOUND], 1))),
    ],
)
def test_a_clip_in_any_layout(pipe, frames, audio):
    assert found(pipe.scan(Clip(frames, RATE, audio, SAMPLES))) == EXPECTED


def test_decord_readers(pipe, film):
    decord = pytest.importorskip("decord")
    report = pipe.scan(Clip(decord.VideoReader(str(film)), audio=decord.AudioReader(str(film))))
    assert found(report) == EXPECTED
    assert report.segments[0].evidence.scene == "the picture is red"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "frames, audio or both"),
        ({"frames": FRAMES}, "fps"),
        ({"frames": FRAMES[0], "fps": 1}, "single image in a list"),
        ({"frames": FRAMES / 128 - 1, "fps": 1}, "from 0 to 255"),
        ({"audio": SOUND}, "sample_rate"),
        ({"audio": SOUND * np.nan, "sample_rate": SAMPLES}, "NaN"),
    ],
)
def test_a_bad_clip_says_what_is_wrong(pipe, arguments, message):
    with pytest.raises(MediaError, match=message):
        pipe.scan(Clip(**arguments))


def test_bare_frames_are_pointed_to_clip(pipe):
    with pytest.raises(MediaError, match="wrap frames in a Clip"):
        pipe.scan(FRAMES)
