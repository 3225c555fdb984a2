"""The tags and chapters of a copy."""

import re
from collections.abc import Mapping
from fractions import Fraction

from av.container import InputContainer, OutputContainer

from explicitscan.rewriting.edits import Edits
from explicitscan.rewriting.ownership import mark_in

# These describe the source's own bytes or timing, or hold other programs' data, which nobody examined.
_STALE = re.compile(
    r"(encoder|major_brand|minor_version|compatible_brands|vendor_id|duration|tlen|bps|number_of_\w+|_statistics_\w+"
    r"|itunsmpb|cuesheet|alpha_mode|rotate|xmp|id3v2_priv\..*)(-\w+)?",
    re.IGNORECASE,
)
# Cover art and thumbnails are stored in tags this way.
_BASE64 = re.compile(r"[A-Za-z0-9+/]{256}")


def clean_tags(tags: Mapping[str, str], edits: Edits) -> dict[str, str]:
    return {
        key: edits.wording.text(value)
        for key, value in tags.items()
        if not (_STALE.fullmatch(key) or _BASE64.search(value) or mark_in(value)) and edits.wording.text(key) == key
    }


def file_tags(source: InputContainer, edits: Edits) -> dict[str, str]:
    # Ogg keeps the file's title and artist with its first track.
    first_track = source.streams[0].metadata if source.format.name == "ogg" else {}
    return clean_tags({**first_track, **source.metadata}, edits)


def copy_chapters(source: InputContainer, output: OutputContainer, edits: Edits) -> None:
    chapters = []
    for chapter in source.chapters():
        unit = float(chapter["time_base"])
        start, end = (round(edits.cut.close_up(stamp * unit) * 1000) for stamp in (chapter["start"], chapter["end"]))
        if end > start:
            tags = clean_tags(chapter.get("metadata", {}), edits)
            chapter.update({"start": start, "end": end, "time_base": Fraction(1, 1000), "metadata": tags})
            chapters.append(chapter)
    output.set_chapters(chapters)
