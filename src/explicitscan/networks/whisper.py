"""Greedy Whisper decoding that times each word as it goes.

transformers' `generate` spends most of a small model's time in Python, and needs a second pass for word times.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explicitscan.hub.checkpoint import Checkpoint
from explicitscan.media import SAMPLE_RATE
from explicitscan.networks.alignment import TimedWord, group_words, token_times
from explicitscan.networks.precision import Compute
from explicitscan.networks.whisper_encoder import EPSILON, WhisperEncoder, block_of

_MAX_TOKENS = 440
_TOKENS_A_SECOND = 16
# Short English phrases are often taken for another language, so English needs only this much probability.
_ENGLISH_ENOUGH = 0.15


@dataclass(frozen=True)
class Heard:
    """The words in up to 30 s of sound, and the same in English if they were in another language."""

    language: str
    words: list[TimedWord]
    english: list[TimedWord]


class _DecoderLayer(nn.Module):
    def __init__(self, layer: Checkpoint, compute: Compute) -> None:
        super().__init__()
        query, key, value, out = (layer.linear(f"encoder_attn.{name}_proj") for name in ("q", "k", "v", "out"))
        self.block = block_of(layer, compute)
        self.norm = compute.convert(layer.norm("encoder_attn_layer_norm", EPSILON))
        self.query, self.key_value, self.out = compute.linear(query), compute.linear(key, value), compute.linear(out)

    def read(self, sound: Tensor) -> Tensor:
        """The sound's keys and values, as `(2, heads, frames, dim)`."""
        return self.key_value(sound).unflatten(-1, (2, self.block.heads, -1)).permute(1, 2, 0, 3).float().contiguous()

    def forward(self, x: Tensor, past: Tensor, position: int, sound: Tensor) -> tuple[Tensor, Tensor]:
        """Advance by one token. Also returns where in the sound each head looked."""
        projected = self.block.project(x[None])[:, 0].float()
        past[:, :, position] = projected[1:, :, 0]
        x = x + self.block.out(_attend(projected[0], past[:, :, : position + 1])[0].to(x.dtype))
        attended, weights = _attend(self.query(self.norm(x)).view(self.block.heads, 1, -1).float(), sound)
        return self.block.feed_forward(x + self.out(attended.to(x.dtype))), weights


def _attend(query: Tensor, keys_values: Tensor) -> tuple[Tensor, Tensor]:
    weights = torch.softmax(torch.bmm(query * query.shape[-1] ** -0.5, keys_values[0].mT), -1)
    return torch.bmm(weights, keys_values[1]).view(1, -1), weights[:, 0]


class Whisper(nn.Module):
    """Any Whisper checkpoint in transformers' format."""

    def __init__(self, folder: Path, compute: Compute) -> None:
        from tokenizers import Tokenizer

        super().__init__()
        weights = Checkpoint(folder, "whisper")
        decoder = weights / "model.decoder"
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.encoder = WhisperEncoder(weights, compute)
        self.encoder_norm = compute.convert(weights.norm("model.encoder.layer_norm", EPSILON))
        self.layers: Any = nn.ModuleList(_DecoderLayer(layer, compute) for layer in decoder.numbered("layers"))
        norm = compute.convert(decoder.norm("layer_norm", EPSILON))
        self.logits = nn.Sequential(norm, compute.linear(decoder.linear("embed_tokens")))
        self.tokens: Any = compute.convert(decoder.embedding("embed_tokens"))
        self.positions: Any = compute.convert(decoder.embedding("embed_positions"))

        config = json.loads((folder / "generation_config.json").read_bytes())
        self.start, self.end = config["decoder_start_token_id"], config["eos_token_id"]
        self.no_timestamps = config["no_timestamps_token_id"]
        self.languages: dict[str, int] = config.get("lang_to_id", {})
        self.tasks: dict[str, int] = config.get("task_to_id", {})
        self.alignment_heads: list[list[int]] = config["alignment_heads"]
        self.suppressed = torch.tensor([t for t in config["suppress_tokens"] if t < self.end], device=compute.device)

    @torch.inference_mode()
    def hear(self, samples: np.ndarray, language: str | None = None) -> Heard:
        """Transcribe up to 30 s, and translate it unless it is English."""
        padded = F.pad(torch.as_tensor(samples, dtype=torch.float32), (0, 30 * SAMPLE_RATE - len(samples)))
        encoded = self.encoder_norm(self.encoder(padded[None])[-1][0])
        sound = [layer.read(encoded) for layer in self.layers]
        past = [keys.new_empty(2, keys.shape[1], _MAX_TOKENS + 4, keys.shape[3]) for keys in sound]

        opening = self._step(self.start, 0, past, sound)[0].softmax(-1)
        silent = float(opening[self.no_timestamps - 1]) > 0.6
        language = language or self._language(opening)
        seconds = len(samples) / SAMPLE_RATE

        def decode(task: str) -> list[TimedWord]:
            prompt = [self.languages[f"<|{language}|>"], self.tasks[task]] if self.languages else []
            return self._decode([*prompt, self.no_timestamps], past, sound, seconds)

        words = decode("transcribe")
        # Whisper's own rule for sound that isn't speech.
        if not words or (silent and np.mean([word.log_probability for word in words]) < -1):
            return Heard(language, [], [])
        return Heard(language, words, [] if language == "en" else decode("translate"))

    def _language(self, opening: Tensor) -> str:
        if not self.languages:
            return "en"
        chances = dict(zip(self.languages, opening[list(self.languages.values())].tolist(), strict=True))
        if chances["<|en|>"] >= _ENGLISH_ENOUGH * sum(chances.values()):
            return "en"
        return max(chances, key=chances.__getitem__).strip("<|>")

    def _step(self, token: int, position: int, past: list[Tensor], sound: list[Tensor]) -> tuple[Tensor, Tensor]:
        x = (self.tokens.weight[token] + self.positions.weight[position])[None]
        looks = []
        for layer, layer_past, layer_sound in zip(self.layers, past, sound, strict=True):
            x, weights = layer.forward(x, layer_past, position, layer_sound)
            looks.append(weights)
        return self.logits(x)[0].float(), torch.stack([looks[layer][head] for layer, head in self.alignment_heads])

    def _decode(self, prompt: list[int], past: list[Tensor], sound: list[Tensor], seconds: float) -> list[TimedWord]:
        for position, token in enumerate(prompt, 1):
            logits, look = self._step(token, position, past, sound)
        tokens: list[int] = []
        log_probabilities, looks = [], [look]
        while len(tokens) < min(_MAX_TOKENS, 12 + _TOKENS_A_SECOND * seconds):
            logits = logits[: self.end + 1].index_fill_(0, self.suppressed, -torch.inf)
            best, index = logits.max(0)
            if (token := int(index)) == self.end:
                break
            tokens.append(token)
            log_probabilities.append(float(best - logits.logsumexp(0)))
            logits, look = self._step(token, len(prompt) + len(tokens), past, sound)
            looks.append(look)
            if surplus := _looping(tokens):
                del tokens[-surplus:], log_probabilities[-surplus:], looks[-surplus:]
                break
        if not tokens:
            return []
        times = token_times(torch.stack(looks, 1).cpu(), seconds)
        return group_words(tokens, times, log_probabilities, self.tokenizer.decode)


def _looping(tokens: Sequence[int]) -> int:
    """How many tokens to drop if the decoder is stuck repeating itself. The caller listens again from there."""
    for period in range(1, min(40, len(tokens) // 4) + 1):
        repeats = max(4, 16 // period)
        if list(tokens[-period * repeats :]) == list(tokens[-period:]) * repeats:
            return period * (repeats - 1)
    return 0
