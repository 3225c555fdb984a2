"""Stand-ins for the harmless footage that a small dataset lacks, made from our own captions of everyday life."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F

from explicitscan.encoders.base import Encoder
from explicitscan.features.encoded import Encoded, Excerpt, Timed
from explicitscan.pipeline.from_words import everyday_captions


def harmless_windows(video: Encoder[Any], clips: Sequence[Excerpt], seconds: float) -> list[Excerpt]:
    """One window for each caption, or none if the captions don't lie in this encoder's space.

    Captions and pictures lie apart even there. So the captions are moved to the centre and the spread of the dataset's
    own pictures, and keep only how they differ from each other.
    """
    seen = [window.picture["video"].tokens for clip in clips for window in clip.inside if "video" in window.picture]
    if not seen or (captions := everyday_captions(video)) is None:
        return []
    views, part = torch.cat(seen), slice(*video.parts["appearance"])
    centre, offsets = views[:, part].mean(0), captions - captions.mean(0)
    spread = (views[:, part] - centre).norm(dim=1).mean() / offsets.norm(dim=1).mean()
    tokens = views[torch.linspace(0, len(views) - 1, len(captions)).long()]
    tokens[:, part] = F.normalize(centre + offsets * spread, dim=1) * views[0, part].norm()
    return [Excerpt.of([Encoded(0, seconds, {"video": Timed(token[None], torch.zeros(1))})]) for token in tokens]
