"""Harder test footage: events at random times inside harmless footage, and sound in a street."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import signal

from benchmarks.speech import TALK, speak
from explicitscan import Clip
from explicitscan.features.cache import FeatureCache
from explicitscan.features.encoded import Excerpt
from explicitscan.media import SAMPLE_RATE
from explicitscan.scoring import Scorer
from explicitscan.times import Range
from recipes.frames import read_frames
from recipes.material import Material, Sample, rng_for
from recipes.shared_data import Row
from recipes.sound_effects import band, loudness, mix, read_sound

RATE = 8
_LONGEST_EVENT = 4.0


@dataclass(frozen=True)
class Spliced:
    """An event, and the harmless footage that it is set into."""

    event: Row
    clip: Excerpt
    span: Range


def _host(event: Row, hosts: Sequence[Sample], rng: np.random.Generator) -> Sample:
    """A clip from the event's own fold, so that the heads under test have seen neither."""
    fitting = [x for x in hosts if x.row.fold == event.fold and 8 <= len(x.clip.inside) <= 30]
    return fitting[rng.integers(len(fitting))]


def cut_in(material: Material, scorer: Scorer, event: Row, hosts: Sequence[Sample]) -> Spliced:
    """Up to 4 s of a clip's picture, 2 to 4 s into a harmless clip whose sound runs on, and 2 s before its end."""
    rng = rng_for("cut in", event.item)
    host, lead = _host(event, hosts, rng).row.item, int(rng.integers(2 * RATE, 4 * RATE))
    calm, seen = read_frames(host, RATE, lead / RATE + 2), read_frames(event.item, RATE, _LONGEST_EVENT)
    frames = [*calm[:lead], *seen, *calm[lead:]]
    sound = np.resize(np.append(read_sound(host), np.float32(0)), len(frames) * SAMPLE_RATE // RATE)
    cache = FeatureCache(material.extractor, scorer.dims, material.work / "features", scorer.second_looks)
    windows, _ = cache.get(Clip(frames, RATE, sound, SAMPLE_RATE))
    return Spliced(event, Excerpt.of(windows), (lead / RATE, (lead + len(seen)) / RATE))


def dub_in(material: Material, scorer: Scorer, event: Row, hosts: Sequence[Sample]) -> Spliced:
    """A sound, off screen, 10 dB above a harmless clip's own."""
    rng = rng_for("dub in", event.item)
    (host,) = material.encode([_host(event, hosts, rng).row], scorer.dims, scorer.second_looks)
    length = round(host.clip.inside[-1].end * SAMPLE_RATE)
    own, bang = np.resize(np.append(read_sound(host.row.item), np.float32(0)), length), read_sound(event.item)
    bang = bang[: round(_LONGEST_EVENT * SAMPLE_RATE)]
    first = int(rng.integers(SAMPLE_RATE, length - len(bang) - SAMPLE_RATE))
    sound = own * (0.05 / max(loudness(own), 0.005))
    sound[first : first + len(bang)] += bang * (0.16 / loudness(bang))
    # The picture's tokens don't depend on the sound, so the host's own are used.
    heard, _ = FeatureCache(material.extractor, ["audio"], material.work / "features").get(
        Clip(audio=sound, sample_rate=SAMPLE_RATE)
    )
    windows = [replace(seen, sound=other.sound) for seen, other in zip(host.clip.inside, heard, strict=False)]
    return Spliced(event, Excerpt.of(windows), (first / SAMPLE_RATE, (first + len(bang)) / SAMPLE_RATE))


def in_a_street(sound: np.ndarray, name: str) -> np.ndarray:
    """Slap-back from walls, with engines, passing cars and voices 10 dB down. Training used none of these."""
    rng = rng_for("street", name)
    response = np.zeros(SAMPLE_RATE // 2)
    response[0] = 1
    delays = rng.integers(SAMPLE_RATE // 30, len(response), 6)
    response[delays] = 0.55 * np.exp(-3 * delays / len(response))
    sound = signal.fftconvolve(sound, response)[: len(sound)]
    time = np.arange(len(sound)) / SAMPLE_RATE
    engine = band(signal.sawtooth(2 * np.pi * rng.uniform(25, 60) * time * (1 + 0.02 * np.sin(time))), 30, 900)
    passing = band(rng.standard_normal(len(sound)), 200, 2500) * (
        1.2 + np.sin(time * rng.uniform(0.5, 1.5) + rng.uniform(0, 6))
    )
    voices = sum(np.resize(np.roll(speak(TALK[i], i % 2), rng.integers(SAMPLE_RATE)), len(sound)) for i in range(4))
    street = np.sum([part / loudness(np.asarray(part)) for part in (engine, passing, voices)], 0)
    mixed = mix(sound, street, 10, rng)
    return (0.7 * mixed / np.abs(mixed).max()).astype(np.float32)
