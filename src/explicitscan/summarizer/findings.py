"""What the detector found and heard, in words that are no surer than its scores."""

from collections.abc import Collection, Mapping, Sequence

from explicitscan.categories import CategoryRecord
from explicitscan.results import Segment

# The least score for "likely": of a probability, and of a score that was never fitted to labelled data.
_LIKELY, _LIKELY_UNCALIBRATED = 0.6, 0.9
_VERY_LIKELY = 0.95
# A modality is mentioned if it gave this much of the score.
_SHARE = 1 / 3


def found(
    segment: Segment,
    records: Mapping[str, CategoryRecord],
    uncalibrated: Collection[str],
    actions: Mapping[str, Sequence[str]],
) -> str:
    """Such as "Likely a fight, with grappling, and possibly a shooting." A listed word leaves nothing to weigh."""
    clauses = []
    for name, finding in segment.categories.items():
        record = records[name]
        if record.scored:
            manner = f", with {' and '.join(actions[name])}" if actions.get(name) else ""
            clauses.append(f"{_likelihood(finding.score, record, name not in uncalibrated)} {_noun(record)}{manner}")
    if not clauses:
        return ""
    *others, last = clauses
    text = ", ".join([*others, f"and {last}"]) if others else last
    return f"{text[0].upper()}{text[1:]}."


def heard(segment: Segment, record: CategoryRecord) -> list[str]:
    """A sentence each for the sound and the speech, if they had a part in the score."""
    evidence, sentences = segment.evidence, []
    if (evidence.sound or 0) > _SHARE * segment.score:
        sentences.append(f"What sounds like {record.sounds_like or _noun(record)} is heard.")
    if evidence.quotes and (record.spoken or (evidence.speech or 0) > _SHARE * segment.score):
        sentences.append(f'Someone says: "{" ".join(evidence.quotes)}"')
    return sentences


def _likelihood(score: float, record: CategoryRecord, calibrated: bool) -> str:
    # A threshold is high where lower scores are often false alarms, so a score must also be well clear of it.
    clear = (1 + (record.threshold or 0)) / 2
    if score < max(clear, _LIKELY if calibrated else _LIKELY_UNCALIBRATED):
        return "possibly"
    return "very likely" if calibrated and score >= _VERY_LIKELY else "likely"


def _noun(record: CategoryRecord) -> str:
    return record.noun or record.name.replace("_", " ")
