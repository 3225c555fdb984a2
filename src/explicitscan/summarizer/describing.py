"""A segment's summary, from what was seen, heard and said."""

from collections.abc import Sequence

from explicitscan.categories import SPOKEN, is_physical
from explicitscan.media import Media
from explicitscan.report import Segment
from explicitscan.summarizer.chunks import ChunkedSummarizer, Moment

_SOUNDS = {"shooting": "gunfire", "explosion": "an explosion"}


def describe(segment: Segment, summarizer: ChunkedSummarizer, media: Media, moments: Sequence[Moment]) -> str:
    """The captioner sees only pictures and is never told the category, so sound and speech are added here."""
    evidence = segment.evidence
    said = f'Someone says: "{" ".join(evidence.quotes)}"' if evidence.quotes else ""
    if segment.category in SPOKEN and said:
        return said
    parts = []
    if evidence.picture is not None:
        violent = is_physical(segment.category)
        parts.append(summarizer.summarize(media, segment.start, segment.end, moments=moments, violent=violent))
    if (evidence.sound or 0) > segment.score / 3:
        parts.append(f"What sounds like {_SOUNDS.get(segment.category, segment.category.replace('_', ' '))} is heard.")
    if (evidence.speech or 0) > segment.score / 3:
        parts.append(said)
    return " ".join(filter(None, parts)) or "Nothing could be described."
