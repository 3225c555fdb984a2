"""A dataset's clips are encoded several at a time."""

import threading
import time

import pytest
import torch

from explicitscan import MediaError
from explicitscan.training import Dataset, Example
from tests import toy
from tests.films import make_clip, make_film


class Counted(toy.Colours):
    """Notes the most windows that it has had at once."""

    def __init__(self):
        super().__init__()
        self.now, self.counts = [], []

    def prepare(self, item):
        self.now.append(item)
        self.counts.append(len(self.now))
        time.sleep(0.02)
        self.now.pop()
        return super().prepare(item)


class Concurrent(Counted):
    concurrent = True


def clips(count):
    """Each is one window, and differs from the others."""
    return [Example(make_clip(2, red=[(0, 1)] * (i % 2), loud=[(0, 0.05 * (i + 1))])) for i in range(count)]


def encode(encoder, examples, cache, **options):
    return toy.pipeline(video_encoder=encoder, **options).encode(Dataset(examples), streams=["video"], cache=cache)


def test_they_keep_their_order_and_an_encoder_that_is_not_concurrent_gets_one_at_a_time(tmp_path):
    examples, alone = clips(20), Counted()
    expected = encode(alone, examples, tmp_path)["video"].tokens
    assert alone.counts == [1] * 20 and not torch.equal(expected[0], expected[1])
    assert torch.equal(encode(Concurrent(), examples, tmp_path)["video"].tokens, expected)


@pytest.mark.skipif(toy.pipeline().workers.count < 2, reason="it needs two cores")
def test_short_clips_share_the_cores_within_the_limit(tmp_path):
    met = threading.Barrier(2, timeout=30)

    class Meeting(Concurrent):
        def prepare(self, item):
            met.wait()
            return super().prepare(item)

    assert len(encode(Meeting(), clips(2), tmp_path).starts) == 2
    encode(limited := Concurrent(), clips(6), tmp_path, threads=1)
    assert limited.counts == [1] * 6


def test_the_first_bad_file_is_named_and_those_before_it_are_kept(tmp_path):
    good = Example(make_film(tmp_path / "good.mp4", 8))
    bad = [tmp_path / f"{name}.mp4" for name in ("first", "second")]
    for path in bad:
        path.write_text(path.name)
    encoder = Concurrent()
    with pytest.raises(MediaError, match=r"first\.mp4"):
        encode(encoder, [good, *map(Example, bad)], tmp_path / "cache")
    assert encode(encoder, [good], tmp_path / "cache").ends.tolist() == [2, 4, 6, 8] and len(encoder.counts) == 4


def test_an_interruption_leaves_no_work_running_and_no_part_of_a_clip(tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    examples, encoder = Dataset([*clips(1), Example(make_clip(40))]), Concurrent()
    pipe = toy.pipeline(video_encoder=encoder)
    with pytest.raises(KeyboardInterrupt):
        pipe.encode(examples, streams=["video"], cache=tmp_path, progress=interrupt)
    assert not encoder.now
    assert len(pipe.encode(examples, streams=["video"], cache=tmp_path).starts) == 21
