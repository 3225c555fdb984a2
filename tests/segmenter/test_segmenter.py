from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explicitscan import Clip, Segmenter


def segments(scores):
    starts = np.arange(len(scores)) * 2.0
    return Segmenter().segments(starts, starts + 2, scores)


def test_one_fight_with_a_dip_and_a_pause_is_one_segment():
    assert segments([0.1, 0.4, 0.9, 0.4, 0.9, 0.1, 0.9, 0.1, 0.1, 0.1, 0.9, 0.1, 0.1, 0.45]) == [(2, 14), (20, 22)]


@given(st.lists(st.floats(0, 1), max_size=40))
def test_segments_are_apart_and_hold_exactly_the_peaks(scores):
    spans = segments(scores)
    assert all(a[1] <= b[0] for a, b in pairwise(spans))
    assert all(any(a <= 2 * i < b for a, b in spans) for i, score in enumerate(scores) if score >= 0.5)
    assert all(max(scores[int(a / 2) : int(b / 2)]) >= 0.5 for a, b in spans)


@given(st.integers(1, 120), st.sampled_from([0.2, 1, 10, 29.97]), st.integers(1, 40_000), st.sampled_from([1, 2, 60]))
def test_windows_cover_the_source_without_overlap(frames, fps, samples, length):
    clip = Clip(np.zeros((frames, 8, 8, 3), np.uint8), fps, np.full(samples, 0.1), 8000)
    windows = list(Segmenter(window=length).windows(clip))
    assert windows[0].start == 0 and windows[0].frames
    assert all(a.end == b.start for a, b in pairwise(windows))
    assert windows[-1].end == pytest.approx(max(frames / fps, samples / 8000), abs=0.002)
    heard = sum(len(window.sounds[0]) for window in windows if window.sounds[0] is not None)
    assert heard == pytest.approx(2 * samples, abs=40)
