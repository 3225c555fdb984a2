"""Find the violent parts of a video from picture, sound and speech."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from explicitscan.version import __version__

if TYPE_CHECKING:
    from explicitscan.categories import Category
    from explicitscan.encoders.audio import AudioEncoder
    from explicitscan.encoders.text import TextEncoder
    from explicitscan.encoders.video import VideoEncoder
    from explicitscan.errors import ExplicitScanError, MediaError
    from explicitscan.fusion import Fusion
    from explicitscan.media import Clip, Feed
    from explicitscan.pipeline import Pipeline
    from explicitscan.policy import Policy, Rule
    from explicitscan.report import Report, Segment
    from explicitscan.segmenter import Segmenter
    from explicitscan.speech.transcriber import Transcriber
    from explicitscan.summarizer import Summarizer

# Without this, a host that has set up no logging would get each gap on stderr.
logging.getLogger(__name__).addHandler(logging.NullHandler())

# Names load on first use, so that reading a report never pays for importing torch.
_HOMES = {
    "AudioEncoder": "encoders.audio",
    "Category": "categories",
    "Clip": "media",
    "ExplicitScanError": "errors",
    "Feed": "media",
    "Fusion": "fusion",
    "MediaError": "errors",
    "Pipeline": "pipeline",
    "Policy": "policy",
    "Report": "report",
    "Rule": "policy",
    "Segment": "report",
    "Segmenter": "segmenter",
    "Summarizer": "summarizer",
    "TextEncoder": "encoders.text",
    "Transcriber": "speech.transcriber",
    "VideoEncoder": "encoders.video",
}

__all__ = [
    "AudioEncoder",
    "Category",
    "Clip",
    "ExplicitScanError",
    "Feed",
    "Fusion",
    "MediaError",
    "Pipeline",
    "Policy",
    "Report",
    "Rule",
    "Segment",
    "Segmenter",
    "Summarizer",
    "TextEncoder",
    "Transcriber",
    "VideoEncoder",
    "__version__",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
