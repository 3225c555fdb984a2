"""The paper's system."""

from typing import Any

from explicitscan.categories import VIOLENT
from explicitscan.encoders.audio import AudioEncoder
from explicitscan.encoders.slowfast import SlowFastEncoder
from explicitscan.encoders.text import TextEncoder
from explicitscan.segmenter import Segmenter
from explicitscan.speech.transcriber import Transcriber
from explicitscan.summarizer import GitSummarizer


def paper_options(options: dict[str, Any]) -> dict[str, Any]:
    """The constructor's arguments for it. The caller's `options` win."""
    hardware: dict[str, Any] = {"device": options.get("device"), "precision": options.get("precision", "float32")}
    return {
        "segmenter": Segmenter(window=60, bridge=0, release=1),
        "video_encoder": SlowFastEncoder(**hardware),
        "audio_encoder": AudioEncoder("timm/resnet18.a1_in1k", **hardware),
        "transcriber": Transcriber("openai/whisper-medium", **hardware),
        "text_encoder": TextEncoder("distilbert/distilbert-base-uncased", tokens="pieces", **hardware),
        "summarizer": GitSummarizer(**hardware),
        "heads": [],
        "categories": [VIOLENT],
    } | options
