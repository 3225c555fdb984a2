"""Greedy Whisper decoding of several sounds side by side, which times each word as it goes.

The sounds share the encoder's 30 s, but each is decoded on its own: from its first timestamp, and attending only to its
own frames. Decoded as one, a stumble in any of them loses all that follow. Side by side is also quicker, since reading
the weights is most of a step's cost.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explicitscan.hub.checkpoint import Checkpoint
from explicitscan.media import SAMPLE_RATE
from explicitscan.networks.alignment import FRAMES_A_SECOND, TimedWord, group_words, token_times
from explicitscan.networks.precision import Compute
from explicitscan.networks.whisper_encoder import EPSILON, WhisperEncoder, block_of

_FRAME = SAMPLE_RATE // FRAMES_A_SECOND
# In frames of 20 ms: all that the encoder takes, the silence after each sound, and the silence that ends them all. The
# decoder needs to see some of that last, or it doesn't stop.
_WHOLE, _GAP, _TAIL = 1500, 25, 75
# A timestamp this near a sound's end closes it.
_NEAR_END = 30
_MAX_TOKENS = 400
_CONTENDERS = 16
_TOKENS_A_SECOND = 14
_LOOPS, _LOOP_TOKENS_A_SECOND, _LOOP_TOKENS, _LONGEST_LOOP = 4, 8, 64, 40


@dataclass(frozen=True, eq=False)
class Listened:
    """One sound, ready to be decoded.

    Attributes:
        first: Its first frame among those that were encoded together, and `stop` the one after its last.
        keys_values: For each of the decoder's layers, what it may attend to.
        languages: The probability of each, by its code.
    """

    first: int
    stop: int
    keys_values: list[Tensor]
    languages: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Heard:
    """The words in one sound. `stuck` is whether the decoder had to be stopped, so that more may follow them."""

    words: list[TimedWord]
    stuck: bool = False


def fit_together(sounds: Sequence[np.ndarray]) -> bool:
    """Whether one run of the encoder takes them all."""
    return sum(_frames(samples) + _GAP for samples in sounds) + _TAIL <= _WHOLE


def _frames(samples: np.ndarray) -> int:
    return max(-(-len(samples) // _FRAME), 1)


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

    def forward(self, x: Tensor, past: Tensor | None, sounds: Sequence[Tensor]) -> tuple[Tensor, Tensor, list[Tensor]]:
        """Advance `(rows, tokens, dim)`. Also returns the new past, and where in its sound each row's heads looked."""
        projected = self.block.project(x).float()
        joined = projected[1:] if past is None else torch.cat([past, projected[1:]], 3)
        attended = F.scaled_dot_product_attention(projected[0], joined[0], joined[1], is_causal=past is None)
        x = x + self.block.out(attended.transpose(1, 2).flatten(2).to(x.dtype))
        queries = self.query(self.norm(x)).unflatten(-1, (self.block.heads, -1)).transpose(1, 2).float()
        queries = queries * queries.shape[-1] ** -0.5
        looks = [torch.bmm(query, sound[0].mT).softmax(-1) for query, sound in zip(queries, sounds, strict=True)]
        attended = torch.stack([torch.bmm(look, sound[1]) for look, sound in zip(looks, sounds, strict=True)])
        return self.block.feed_forward(x + self.out(attended.transpose(1, 2).flatten(2).to(x.dtype))), joined, looks


@dataclass
class _Row:
    """One sound while it is decoded.

    Attributes:
        said: The tokens so far, with timestamps. `tokens` has only the text's.
        time: The latest timestamp, in frames.
        look: The alignment heads' attention at the latest step. `looks` has that of each of `tokens`.
    """

    sound: Listened
    said: list[int]
    time: int
    look: Any = None
    tokens: list[int] = field(default_factory=list)
    log_probabilities: list[float] = field(default_factory=list)
    looks: list[Tensor] = field(default_factory=list)
    stuck: bool = False

    @property
    def seconds(self) -> float:
        return (self.sound.stop - self.sound.first) / FRAMES_A_SECOND

    def add(self, token: int, log_probability: float) -> None:
        self.said.append(token)
        self.tokens.append(token)
        self.log_probabilities.append(log_probability)
        self.looks.append(self.look)
        too_long = len(self.said) > min(_MAX_TOKENS, 16 + _TOKENS_A_SECOND * self.seconds)
        self.stuck = too_long or any(map(self._loops, range(1, min(_LONGEST_LOOP, len(self.tokens) // _LOOPS) + 1)))

    def _loops(self, period: int) -> bool:
        """Whether a phrase has come more often than there is time to say it. Fewer repeats may well be real."""
        repeats = max(_LOOPS, int(min(_LOOP_TOKENS_A_SECOND * self.seconds, _LOOP_TOKENS)) // period)
        return self.tokens[-period * repeats :] == self.tokens[-period:] * repeats


class Whisper(nn.Module):
    """Any Whisper checkpoint in transformers' format.

    Attributes:
        translates: Whether it can put another language into English.
    """

    def __init__(self, folder: Path, compute: Compute) -> None:
        from tokenizers import Tokenizer

        super().__init__()
        weights = Checkpoint(folder, "whisper")
        decoder = weights / "model.decoder"
        self.device = compute.device
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.encoder = WhisperEncoder(weights, compute)
        self.encoder_norm = compute.convert(weights.norm("model.encoder.layer_norm", EPSILON))
        self.layers: Any = nn.ModuleList(_DecoderLayer(layer, compute) for layer in decoder.numbered("layers"))
        self.norm = compute.convert(decoder.norm("layer_norm", EPSILON))
        self.logits = compute.linear(decoder.linear("embed_tokens"))
        self.tokens: Any = compute.convert(decoder.embedding("embed_tokens"))
        if isinstance(self.logits, nn.Linear):
            self.tokens.weight = self.logits.weight
        self.positions: Any = compute.convert(decoder.embedding("embed_positions"))

        config = json.loads((folder / "generation_config.json").read_bytes())
        self.start, self.end = config["decoder_start_token_id"], config["eos_token_id"]
        no_timestamps = config["no_timestamps_token_id"]
        self.previous, self.time_zero = no_timestamps - 2, no_timestamps + 1
        self.languages = {token.strip("<|>"): number for token, number in config.get("lang_to_id", {}).items()}
        self.tasks: dict[str, int] = config.get("task_to_id", {})
        self.alignment_heads: list[list[int]] = config["alignment_heads"]
        self.suppressed = torch.tensor([*config["suppress_tokens"], *range(self.end + 1, self.time_zero)])
        self.suppressed = self.suppressed[self.suppressed != self.end]
        # Turbo and the distilled models have a cut-down decoder, which was trained again on transcription alone. Asked
        # to translate, it gives the original language.
        self.translates = bool(self.languages) and len(self.layers) >= len(self.encoder.blocks)

    def hear(self, samples: np.ndarray, language: str | None = None) -> Heard:
        """Transcribe one sound of up to 28 s."""
        (sound,) = next(self.listen([samples]))
        return self.decode([sound], [language or max(sound.languages, key=sound.languages.__getitem__)])[0]

    def listen(self, sounds: Sequence[np.ndarray]) -> Iterator[list[Listened]]:
        """Encode some sounds of up to 28 s each, in order, and as many at a time as fit together."""
        first = 0
        for stop in range(1, len(sounds) + 1):
            if stop == len(sounds) or not fit_together(sounds[first : stop + 1]):
                yield self._listen(sounds[first:stop])
                first = stop

    @torch.inference_mode()
    def _listen(self, sounds: Sequence[np.ndarray]) -> list[Listened]:
        # Less than 30 s would be quicker, but it makes real voices sound like silence or like another language.
        packed, spans = torch.zeros(_WHOLE * _FRAME), []
        edges = pairwise(accumulate((_frames(samples) + _GAP for samples in sounds), initial=0))
        for samples, (first, following) in zip(sounds, edges, strict=True):
            packed[first * _FRAME : first * _FRAME + len(samples)] = torch.as_tensor(samples)
            spans.append((first, following - _GAP))
        states = self.encoder_norm(self.encoder(packed[None])[-1][0])
        used = spans[-1][1] + _GAP
        read = [layer.read(torch.cat([states[:used], states[used:][-100:]])) for layer in self.layers]
        listened = [
            Listened(first, stop, [torch.cat([x[:, :, first : stop + _GAP], x[:, :, used:]], 2) for x in read])
            for first, stop in spans
        ]
        rows = [_Row(sound, [self.start], 0) for sound in listened]
        logits = self._step(self._embed([row.said for row in rows], 0), [None] * len(self.layers), rows)
        chances = logits[:, list(self.languages.values())].softmax(1).tolist()
        return [
            replace(sound, languages=dict(zip(self.languages, row, strict=True)) or {"en": 1.0})
            for sound, row in zip(listened, chances, strict=True)
        ]

    @torch.inference_mode()
    def decode(
        self,
        sounds: Sequence[Listened],
        languages: Sequence[str],
        task: Literal["transcribe", "translate"] = "transcribe",
        after: str = "",
    ) -> list[Heard]:
        """The words in each sound, given its language. `after` is what Whisper is told was said just before."""
        before = [self.previous, *self.tokenizer.encode(after, add_special_tokens=False).ids] if after else []
        every = rows = [_Row(sound, [self.time_zero + sound.first], sound.first) for sound in sounds]
        tasks = ([self.languages[code], self.tasks[task]] if self.languages else [] for code in languages)
        tokens = [[*before, self.start, *each, *row.said] for each, row in zip(tasks, rows, strict=True)]
        past: list[Any] = [None] * len(self.layers)
        position = 0
        while rows:
            logits = self._step(self._embed(tokens, position), past, rows).index_fill_(1, self.suppressed, -torch.inf)
            position += len(tokens[0])
            going = [index for index, row in enumerate(rows) if self._advance(row, logits[index])]
            if len(going) < len(rows):
                rows, past = [rows[index] for index in going], [layer[:, going] for layer in past]
            tokens = [row.said[-1:] for row in rows]
        return list(map(self._words, every))

    def _advance(self, row: _Row, logits: Tensor) -> bool:
        """Choose a row's next token, and say whether it goes on. A timestamp ends a passage, and opens the next."""
        closed = len(row.said) > 1 and row.said[-2] < self.time_zero <= row.said[-1]
        if closed:
            logits[: self.end] = -torch.inf
        elif row.said[-1] >= self.time_zero:
            logits[self.end :] = -torch.inf
        logits[self.time_zero : self.time_zero + row.time + (not closed)] = -torch.inf
        scores = logits.log_softmax(0)
        best, token = scores[: self.end + 1].max(0)
        if scores[self.time_zero :].logsumexp(0) > best:
            row.time = int(scores[self.time_zero :].argmax())
            row.said.append(self.time_zero + row.time)
            return row.time < row.sound.stop - _NEAR_END
        if token == self.end:
            return False
        row.add(int(token), float(best))
        return not row.stuck

    def _embed(self, tokens: list[list[int]], position: int) -> Tensor:
        places = self.positions.weight[position : position + len(tokens[0])]
        return self.tokens(torch.tensor(tokens, device=self.device)) + places

    def _step(self, x: Tensor, past: list[Any], rows: Sequence[_Row]) -> Tensor:
        looks = []
        for number, layer in enumerate(self.layers):
            x, past[number], looked = layer(x, past[number], [row.sound.keys_values[number] for row in rows])
            looks.append(looked)
        for index, row in enumerate(rows):
            row.look = torch.stack([looks[layer][index][head, -1] for layer, head in self.alignment_heads])
        return self._logits(self.norm(x[:, -1])).cpu()

    def _logits(self, states: Tensor) -> Tensor:
        """They lie near 30, where bfloat16 has steps of a quarter. So the highest are worked out again in float32."""
        logits = self.logits(states).float()
        highest = logits.topk(_CONTENDERS).indices
        return logits.scatter_(1, highest, (self.tokens(highest).float() @ states.float()[..., None])[..., 0])

    def _words(self, row: _Row) -> Heard:
        if not row.tokens:
            return Heard([])
        times = token_times(torch.stack([*row.looks, row.look], 1).cpu(), row.seconds)
        return Heard(group_words(row.tokens, times, row.log_probabilities, self.tokenizer.decode), row.stuck)
