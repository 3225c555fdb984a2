"""Which language a voice is in, judged with everything else that its sound track has said."""

from collections import Counter
from collections.abc import Mapping, Sequence

from explicitscan.rating.languages import ENGLISH

# English counts as having been heard for this many seconds already, since short phrases of it are often mistaken.
_HEAD_START = 2.0
# A language that is new to the track has this share for each second of the voice, up to a limit.
_NEW_A_SECOND, _NEW_AT_MOST = 0.04, 0.15
_VOTES, _SURE = 0.6, 0.9


class SpokenLanguages:
    """How many seconds of each language one sound track has held so far."""

    def __init__(self) -> None:
        self._seconds: Counter[str] = Counter()

    def choose(self, chances: Sequence[Mapping[str, float]], seconds: Sequence[float]) -> list[list[str]]:
        """For each voice, its language, and then another if that is worth a hearing too.

        Args:
            chances: The probability of each language for each voice, from its sound alone.
            seconds: How long each is plainly speech.
        """
        votes = [{code: p * s for code, p in x.items() if p > _VOTES} for x, s in zip(chances, seconds, strict=True)]
        for vote in votes:
            self._seconds.update(vote)
        return list(map(self._choose, chances, seconds, votes))

    def _choose(self, chances: Mapping[str, float], seconds: float, vote: Mapping[str, float]) -> list[str]:
        others = {code: self._seconds[code] - vote.get(code, 0) + _HEAD_START * (code == ENGLISH) for code in chances}
        total, new = sum(others.values()), min(_NEW_A_SECOND * max(seconds, 0.5), _NEW_AT_MOST)
        weights = {code: chance * (others[code] / total + new) for code, chance in chances.items()}
        best, usual, own = (max(x, key=x.__getitem__) for x in (weights, others, chances))
        if weights[best] >= _SURE * sum(weights.values()):
            return [best]
        return list(dict.fromkeys([usual, best if best != usual or chances[own] < _VOTES else own]))
