"""Rebuild the embeddings from which summaries name an action: python -m recipes.action_words

A word belongs here only if `benchmarks.summaries --only actions` shows that it is nearly always right.
"""

import json
from pathlib import Path

import torch
from safetensors.torch import save_file

from explicitscan.encoders.action import ActionEncoder
from explicitscan.networks.xclip import embed_captions
from explicitscan.probes.captions import Captions
from explicitscan.summarizer.actions import SHIPPED, space_of
from recipes import prompts
from recipes.everyday import EVERYDAY

#: A category, a word, the captions that show it, and the share of the likelihood that they need among all captions.
WORDS = (("fight", "grappling", ("wrestling", "two people grappling"), 0.5),)
#: Other ways to fight. X-CLIP takes nearly any fight for punching and walking for kicking, so these are only rivals.
RIVALS = (
    *("punching person (boxing)", "punching person", "a man punching another man"),
    *("drop kicking", "side kick", "high kick", "kicking a person"),
    *("slapping", "pushing and shoving", "headbutting", "sword fighting"),
)


def build(path: Path) -> None:
    encoder = ActionEncoder(precision="float32", device="cpu")
    harmless = [text for category, *_ in WORDS for text in prompts.ACTIONS[category][1]]
    shown = [text for _, _, texts, _ in WORDS for text in texts]
    texts = list(dict.fromkeys([*shown, *RIVALS, *harmless, *EVERYDAY]))
    embeddings = embed_captions(encoder.model, texts, encoder.compute)
    shows = [[texts.index(text) for text in own] for _, _, own, _ in WORDS]
    captions = Captions(embeddings.shape[1], len(WORDS), len(texts))
    captions.fill(embeddings, shows, [sorted(set(range(len(texts))) - set(own)) for own in shows])
    words = [{"category": category, "word": word, "threshold": share} for category, word, _, share in WORDS]
    metadata = {"space": json.dumps(space_of(encoder)), "words": json.dumps(words)}
    save_file(captions.to(torch.float16).state_dict(), path, metadata)


if __name__ == "__main__":
    build(SHIPPED)
