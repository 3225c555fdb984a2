"""A segment's summary, from what was seen, heard and said."""

from collections.abc import Sequence

from explicitscan.categories import CategoryRecord
from explicitscan.media import Media
from explicitscan.results import Segment
from explicitscan.summarizer.chunks import ChunkedSummarizer, Moment


def describe(
    segment: Segment, record: CategoryRecord, summarizer: ChunkedSummarizer, media: Media, moments: Sequence[Moment]
) -> str:
    """The captioner sees only pictures and is never told the category, so sound and speech are added here."""
    evidence = segment.evidence
    said = f'Someone says: "{" ".join(evidence.quotes)}"' if evidence.quotes else ""
    if record.spoken and said:
        return said
    parts = []
    if evidence.picture is not None:
        parts.append(summarizer.summarize(media, segment.start, segment.end, moments=moments, violent=record.physical))
    if (evidence.sound or 0) > segment.score / 3:
        parts.append(f"What sounds like {record.sounds_like or record.name.replace('_', ' ')} is heard.")
    if (evidence.speech or 0) > segment.score / 3:
        parts.append(said)
    return " ".join(filter(None, parts)) or "Nothing could be described."
