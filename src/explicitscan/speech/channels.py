"""Voices that are on channels of their own, as in a recorded call, are heard apart."""

import numpy as np

from explicitscan.speech.voice import Voice, VoiceScorer

# Channels that correlate more than this carry the same voice.
_ALIKE = 0.25
_FAINTEST = 1e-4
_LEAST_SECONDS = 0.25


def apart(voice: Voice) -> list[Voice]:
    """The channels that hold different voices, or else the mix."""
    if voice.channels is None:
        return [voice]
    # Differences weigh the pitches of speech above a rumble that all the channels may share.
    slopes = np.diff(voice.channels)
    products = np.einsum("ij,kj->ik", slopes, slopes)
    energy = products.diagonal()
    distinct: list[int] = []
    for index in np.argsort(-energy).tolist():
        alike = np.abs(products[index, distinct]) > _ALIKE * np.sqrt(energy[index] * energy[distinct])
        if energy[index] > _FAINTEST * energy.max() and not alike.any():
            distinct.append(index)
    if len(distinct) < 2:
        return [voice]
    channels = ((index, voice.channels[index]) for index in sorted(distinct))
    alone = (Voice(voice.time, x, None, np.array(VoiceScorer().score(x)), index) for index, x in channels)
    voiced = [each for each in alone if each.voiced_seconds() >= _LEAST_SECONDS]
    return voiced if len(voiced) > 1 else [voice]
