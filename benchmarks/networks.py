"""Time each hand-written network beside its reference, each in a new process: python -m benchmarks.networks"""

import subprocess
import sys
import time
from collections.abc import Callable
from importlib.metadata import distribution
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch

from benchmarks.speech import TALK
from explicitscan import TextEncoder, Transcriber, VideoEncoder
from explicitscan.encoders.action import ActionEncoder
from explicitscan.hub.backbones import fetch
from explicitscan.media import SAMPLE_RATE
from explicitscan.networks.silero import voice_scores
from recipes.sound_effects import read_sound

Work = Callable[[], object]
_SAMPLE = str(Path(__file__).parents[1] / "examples" / "sample.mp4")


def _reference(kind: str, stage: Any) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    return getattr(transformers, kind).from_pretrained(fetch(stage.default_model))


def siglip(ours: bool) -> Work:
    """4 views"""
    images = torch.randint(255, (4, 224, 224, 3), dtype=torch.uint8)
    network = VideoEncoder().network if ours else _reference("SiglipVisionModel", VideoEncoder)
    return lambda: network(images if ours else images.permute(0, 3, 1, 2) / 127.5 - 1)


def xclip(ours: bool) -> Work:
    """1 window"""
    clip = torch.randint(255, (1, 8, 224, 224, 3), dtype=torch.uint8)
    network = ActionEncoder().network if ours else _reference("XCLIPModel", ActionEncoder).get_video_features
    return lambda: network(clip if ours else clip.permute(0, 1, 4, 2, 3) / 127.5 - 1)


def mpnet(ours: bool) -> Work:
    """8 sentences"""
    if ours:
        encoder = TextEncoder()
        return lambda: encoder.encode(TALK[:8])
    model, tokenizer = _reference("AutoModel", TextEncoder), _reference("AutoTokenizer", TextEncoder)
    return lambda: model(**tokenizer(list(TALK[:8]), padding=True, return_tensors="pt"))


def whisper(ours: bool) -> Work:
    """16 s, with word times"""
    sound = read_sound(_SAMPLE)
    if ours:
        network = Transcriber().network
        return lambda: network.hear(sound)
    model, processor = (
        _reference("WhisperForConditionalGeneration", Transcriber),
        _reference("AutoProcessor", Transcriber),
    )
    return lambda: model.generate(
        **processor(sound, sampling_rate=SAMPLE_RATE, return_tensors="pt"), return_token_timestamps=True
    )


def silero(ours: bool) -> Work:
    """16 s"""
    blocks = torch.from_numpy(read_sound(_SAMPLE)[: 500 * 512]).view(-1, 512)
    if ours:
        return lambda: voice_scores(torch.nn.functional.pad(blocks, (64, 0)), None)
    model = torch.jit.load(distribution("silero-vad").locate_file("silero_vad/data/silero_vad.jit"))
    return lambda: [model(block[None], SAMPLE_RATE) for block in blocks]


NETWORKS = {network.__name__: network for network in (siglip, xclip, mpnet, whisper, silero)}


@torch.no_grad()
def measure(name: str, ours: bool) -> None:
    """Print the processor time from loading to the first answer, and of the quickest of three more."""
    times = [time.process_time()]
    work = NETWORKS[name](ours)
    for _ in range(4):
        work()
        times.append(time.process_time())
    print(f"{times[1] - times[0]:.1f} s | {min(b - a for a, b in pairwise(times[1:])):.2f} s")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(sys.argv[1], sys.argv[2] == "ours")
    else:
        print("| network | work | ours: first answer | later | reference: first answer | later |\n" + "|---" * 6 + "|")
        for name, network in NETWORKS.items():
            commands = ([sys.executable, "-m", "benchmarks.networks", name, whose] for whose in ("ours", "reference"))
            cells = (subprocess.run(c, check=True, capture_output=True, text=True).stdout.strip() for c in commands)
            print(f"| {name} | {network.__doc__} | {' | '.join(cells)} |", flush=True)
