"""A source or a dataset as the features that a `Fusion` gets."""

import warnings
from collections.abc import Collection
from dataclasses import replace

import torch

from explicitscan.datasets import Dataset
from explicitscan.datasets.excerpts import excerpts
from explicitscan.errors import ExplicitScanError
from explicitscan.features import Features
from explicitscan.features.batch import collate
from explicitscan.features.cache import FeatureCache
from explicitscan.features.extraction import Extractor
from explicitscan.files import StrPath
from explicitscan.hub.meter import showing_downloads
from explicitscan.media import MediaSource, open_media
from explicitscan.progress import Progress, reporting


def encode(
    extractor: Extractor,
    source: MediaSource | Dataset,
    names: Collection[str],
    track: int,
    cache: StrPath | None,
    progress: Progress,
) -> Features:
    streams = extractor.select([names] if isinstance(names, str) else names)
    if not streams or track < 0 or (isinstance(source, Dataset) and not len(source)):
        raise ExplicitScanError("Encoding needs at least one stream and one clip, and a track from 0 on.")
    dims = {stream.name: stream.encoder.dim for stream in streams}
    if isinstance(source, Dataset):
        clips = excerpts(FeatureCache(extractor, dims, cache), source.examples, progress=progress)
        features = collate([(clip.inside, track) for clip in clips], dims)
        categories = tuple(source.labels)
        labels = torch.tensor([[float(name in example.labels) for name in categories] for example in source])
        features = replace(features, labels=labels[features.clips], categories=categories)
    else:
        windows = []
        with open_media(source) as media, reporting(progress, media.name) as advance, showing_downloads(progress):
            for batch in extractor.run(media, dims):
                windows += batch
                advance(batch[-1].end, media.expected_duration)
            if media.gaps:
                warnings.warn(f"Only part of {media.name} could be encoded: {media.gaps[0].cause}.", stacklevel=3)
        features = collate([(windows, track)], dims)
    return replace(features, streams={x.name: replace(features[x.name], parts=x.encoder.parts) for x in streams})
