"""The subtitle files beside a copy."""

import re
from contextlib import suppress
from itertools import count
from pathlib import Path

import pysubs2

from explicitscan.errors import ExplicitScanError, MediaError
from explicitscan.files import same_file
from explicitscan.media.file import FileMedia
from explicitscan.media.subtitles.events import load_sidecar
from explicitscan.media.subtitles.sidecars import find_sidecars
from explicitscan.rewriting.edits import Edits
from explicitscan.rewriting.ownership import mark_for
from explicitscan.rewriting.subtitles import edit_cue

# A language, perhaps with its region, or a flag such as `forced`.
_QUALIFIER = re.compile(r"(?<![^\W_])[^\W\d_][^\W_]*(?:-(?:[A-Z]{2}|\d{3}|Han[st])(?![^\W_]))?")
_MOST_QUALIFIERS = 3


def edit_sidecars(media: FileMedia, path: Path, edits: Edits) -> dict[Path, bytes]:
    """The sidecars of a copy at `path`. One that can't be read was not examined, and is left out."""
    written: dict[Path, bytes] = {}
    for sidecar in media.sidecars:
        with suppress(MediaError):
            subtitles = load_sidecar(sidecar, media.frame_rate)
            subtitles.events = list(filter(None, (edit_cue(event, edits) for event in subtitles.events)))
            _clean_header(subtitles, edits)
            format = subtitles.format if subtitles.format in ("ass", "ssa", "vtt") else "srt"
            stem = ".".join([path.stem, *_qualifiers(sidecar, media, edits)])
            names = (f"{stem}{f'.track{number}' * (number > 1)}.{format}" for number in count(1))
            # Some file systems ignore case.
            taken = {other.name.casefold() for other in written}
            name = next(name for name in names if name.casefold() not in taken)
            written[path.with_name(name)] = subtitles.to_string(format).encode("utf-8", "replace")
    return written


def check_sidecars(media: FileMedia, path: Path, written: dict[Path, bytes], earlier_mark: str | None) -> None:
    """Refuse to replace subtitles that we didn't write, or to leave any that players would show with the copy."""
    found = find_sidecars(path)
    for other in found:
        if other not in written or any(same_file(other, sidecar) for sidecar in media.sidecars):
            raise ExplicitScanError(f"Players would show {other} with the copy, unredacted. Choose another name.")
    try:
        held = {other: other.read_bytes() for other in written if other.is_file()}
    except OSError as error:
        raise ExplicitScanError(f"Won't write over {error.filename}, which can't be read: {error.strerror}.") from error
    for other, content in held.items():
        if content and content != written[other] and mark_for(held.values()) != earlier_mark:
            raise ExplicitScanError(
                f"Won't write over {other}, which is not as an earlier copy at {path.name} left it. "
                "Choose another name, or delete it first."
            )


def _qualifiers(sidecar: Path, media: FileMedia, edits: Edits) -> list[str]:
    """What a sidecar's name says of it, however it was punctuated: `film_en (SDH).srt` gives `en` and `SDH`."""
    rest = re.sub(f"^{re.escape(media.path.stem if media.path else '')}", "", sidecar.stem, flags=re.IGNORECASE)
    return _QUALIFIER.findall(edits.wording.text(rest))[:_MOST_QUALIFIERS]


def _clean_header(subtitles: pysubs2.SSAFile, edits: Edits) -> None:
    clean = edits.wording.text
    subtitles.info = {key: clean(str(value)) for key, value in subtitles.info.items() if clean(key) == key}
    # Like a container's attachments, these were not examined.
    subtitles.aegisub_project, subtitles.fonts_opaque, subtitles.graphics_opaque = {}, {}, {}
    for style in subtitles.styles.values():
        style.fontname = clean(style.fontname)
    names = dict.fromkeys([*subtitles.styles, *(event.style for event in subtitles.events)])
    renamed = {name: f"{clean(name)} {number}" for number, name in enumerate(names) if clean(name) != name}
    subtitles.styles = {renamed.get(name, name): style for name, style in subtitles.styles.items()}
    for event in subtitles.events:
        event.style = renamed.get(event.style, event.style)
