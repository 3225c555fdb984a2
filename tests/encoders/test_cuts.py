"""A second is seen alike, whatever shot shares its window."""

import cv2
import numpy as np
import pytest
import torch

from explicitscan import Clip, Segmenter


def shot(seed, level, moving):
    rng = np.random.default_rng(seed)
    scene = cv2.resize(rng.integers(level - 40, level + 40, (9, 16, 3), np.uint8), (320, 180))
    frames = np.stack([scene] * 16)
    for index, frame in enumerate(frames if moving else ()):
        cv2.circle(frame, (60 + 3 * index, 60 + 9 * (index % 2)), 10, (255, 255, 255), -1)
    return frames


@pytest.mark.parametrize(("stream", "columns"), [("video", slice(768)), ("action", slice(512))])
def test_what_comes_before_a_cut_does_not_change_what_follows(default_pipe, stream, columns):
    action, tokens = shot(0, 90, moving=True), []
    for before in (shot(1, 200, moving=False), shot(2, 170, moving=True)):
        (window,) = Segmenter().windows(Clip(np.concatenate([before[:7], action[7:]]), 8))
        tokens.append(default_pipe.streams[stream].encode([window])[0][:, columns])
    assert torch.cosine_similarity(tokens[0][1], tokens[1][1], 0) > 0.999
    assert torch.cosine_similarity(tokens[0][0], tokens[1][0], 0) < 0.99
