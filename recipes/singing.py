"""Fit the probe that finds the voices which Silero misses: python -m recipes.singing

No source labels singing. So real speech is drawn out, given a tune and mixed into music and noise, and the probe learns
to tell that from the music and noise alone. Clips with an odd number in their names are left for `benchmarks.hearing`.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from torchaudio.functional import phase_vocoder

from explicitscan import AudioEncoder
from explicitscan.files import atomic_path
from explicitscan.media import SAMPLE_RATE
from explicitscan.speech import singing
from explicitscan.speech.voice import VOICED, VoiceScorer
from recipes.material import rng_for
from recipes.shared_data import DEFAULT_DATA, Row, read_table
from recipes.sound_effects import Rng, echo, mix, read_sound

_LENGTH = singing.SECONDS * SAMPLE_RATE
_EXAMPLES = 600
_FALSE_ALARMS = 0.03


def is_held_out(row: Row) -> bool:
    return row.source != "bunny" and int(Path(row.item).stem, 16) % 2 == 1


def _windows(data: Path) -> Iterator[tuple[str, np.ndarray, float]]:
    """Each with its source, and the share of it that Silero takes for speech."""
    rows = [row for row in read_table(data, "video") if row.harmless or row.source == "crowds"]
    rows += [row for row in read_table(data, "audio") if row.source in ("french", "esc10", "screams")]
    rows += [row for row in read_table(data, "samples") if row.source == "bunny"]
    # Salsa is nearly all song, and nothing says where.
    for row in (row for row in rows if row.source != "salsa" and not is_held_out(row)):
        sound = read_sound(row.item)
        for window in sound[: len(sound) // _LENGTH * _LENGTH].reshape(-1, _LENGTH):
            if window.std() > 1e-3:
                yield row.source, window, float(np.mean(np.array(VoiceScorer().score(window)) >= VOICED))


def sing(speech: np.ndarray, rng: Rng) -> np.ndarray:
    """Slower and higher, in notes of a scale, with vibrato."""
    window = torch.hann_window(512)
    spectrum = torch.stft(torch.from_numpy(speech), 512, 128, window=window, return_complex=True)
    slow = phase_vocoder(spectrum, 1 / rng.uniform(1.5, 3), torch.linspace(0, np.pi * 128, 257)[:, None])
    drawn = torch.istft(slow, 512, 128, window=window).numpy()
    time = np.arange(_LENGTH) / SAMPLE_RATE
    notes = rng.choice([0, 2, 4, 5, 7], 16)[(time / rng.uniform(0.25, 0.7)).astype(int)]
    speed = 2 ** ((notes + rng.uniform(0, 0.5) * np.sin(2 * np.pi * 5.5 * time)) / 12)
    return np.interp(np.cumsum(speed), np.arange(len(drawn)), drawn)


def fit(data: Path) -> dict[str, torch.Tensor]:
    rng, windows = rng_for("singing"), list(_windows(data))
    speech = [window for source, window, share in windows if share > 0.7 and source not in ("screams", "crowds")]
    beds = [window for source, window, share in windows if share == 0 and source != "french"]
    sounds = []
    for index in range(_EXAMPLES):
        voice, (bed, other) = speech[rng.integers(len(speech))], (beds[i] for i in rng.integers(len(beds), size=2))
        voice = sing(voice, rng) if index % 3 else voice
        sounds.append(mix(echo(voice, rng) if index % 2 else voice, bed, rng.uniform(-3, 9), rng))
        sounds.append(mix(echo(bed, rng), other, rng.uniform(0, 20), rng) if index % 2 else bed)
    tokens = torch.stack(AudioEncoder(singing.MODEL, precision="float32").encode(sounds)).numpy()
    flat, truth = tokens.reshape(-1, tokens.shape[2]), np.arange(len(tokens)) % 2 == 0
    scaler = StandardScaler().fit(flat)
    model = LogisticRegression(C=0.001, max_iter=300).fit(scaler.transform(flat), truth.repeat(tokens.shape[1]))
    weight = model.coef_[0] / scaler.scale_
    bias = -np.quantile((tokens[~truth] @ weight).mean(1), 1 - _FALSE_ALARMS)
    return {"weight": torch.tensor(weight, dtype=torch.float32), "bias": torch.tensor(bias, dtype=torch.float32)}


if __name__ == "__main__":
    with atomic_path(singing.WEIGHTS) as draft:
        save_file(fit(DEFAULT_DATA), draft)
