"""What each modality contributes to a score."""

from collections.abc import Sequence
from itertools import combinations, permutations

from explicitscan.fusion.head import Head, Instance, logits_of


def contributions(heads: Sequence[Head], instances: Sequence[Instance], category: str) -> dict[str, float]:
    """Share a window's score among the modalities that it has, by hiding them in every combination.

    These are Shapley values. Hiding one at a time would credit nothing where picture and sound each suffice.
    """
    best = instances[int(logits_of(heads, instances)[category].argmax())]
    subsets = [frozenset(names) for size in range(len(best) + 1) for names in combinations(best, size)]
    scores = logits_of(heads, [{name: best[name] for name in subset} for subset in subsets])[category].sigmoid()
    score = dict(zip(subsets, scores.tolist(), strict=True))
    orders = list(permutations(best))
    shares = dict.fromkeys(best, 0.0)
    for order in orders:
        for count, name in enumerate(order):
            shares[name] += (score[frozenset(order[: count + 1])] - score[frozenset(order[:count])]) / len(orders)
    return {name: round(share, 3) + 0.0 for name, share in shares.items()}
