"""What each modality contributes to a score."""

from collections.abc import Sequence
from itertools import combinations, permutations

import torch

from explicitscan.features.encoded import Excerpt
from explicitscan.scoring import Head, Scorer


def contributions(heads: Sequence[Head], peak: Excerpt, category: str) -> dict[str, float]:
    """Share one window's score among the modalities that it has, by hiding them in every combination.

    These are Shapley values. Hiding one at a time would credit nothing where picture and sound each suffice.
    """
    held = peak.inside[0].modalities
    hidden = [frozenset(names) for size in range(len(held) + 1) for names in combinations(held, size)]
    logits = Scorer(heads, [category]).logits([peak.without(names) for names in hidden])
    score = dict(zip(hidden, torch.cat(logits)[:, 0].sigmoid().tolist(), strict=True))
    orders = list(permutations(held))
    shares = dict.fromkeys(held, 0.0)
    for order in orders:
        for count, name in enumerate(order):
            shares[name] += (score[frozenset(order[:count])] - score[frozenset(order[: count + 1])]) / len(orders)
    return {name: round(share, 3) + 0.0 for name, share in shares.items()}
