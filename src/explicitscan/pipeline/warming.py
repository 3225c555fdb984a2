"""Doing at start-up what would otherwise make the first scan slow."""

import logging

import numpy as np

from explicitscan.media import SAMPLE_RATE, Clip, open_media
from explicitscan.media.isolated.process import start_one
from explicitscan.pipeline.parts import Parts
from explicitscan.pipeline.scanning import Scan

_log = logging.getLogger(__name__)


def warm_up(pipe: Parts, summarize: bool) -> None:
    """Weights are packed and paged in on first use, so each model is also run once, on noise."""
    with pipe.workers.working():
        if pipe.isolate:
            start_one()
        pipe.load_models(summarize)
        rng = np.random.default_rng(0)
        frames, sound = rng.integers(0, 256, (16, 72, 128, 3), np.uint8), rng.normal(0, 0.1, 2 * SAMPLE_RATE)
        clip, stages = Clip(frames, 8, sound, SAMPLE_RATE), pipe.stages_in_use(summarize)
        with open_media(clip) as media:
            # Without second looks, every stream sees it.
            list(pipe.extractor.run(media, pipe.detector().scorer.dims))
        with open_media(clip) as media:
            list((scan := Scan(pipe, summarize=False)).steps(media))
            scan.report(media)
        if summarize:
            pipe.summarizer.summarize(clip)
    _log.info(
        "Ready, with %d threads: %s", pipe.workers.count, ", ".join(f"{x.model} ({x.compute})" for x in stages.values())
    )
