"""The rating in a Kodi or Jellyfin NFO. In one that exists, every other byte stays as it is."""

import codecs
import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from explicitscan.categories import unchecked
from explicitscan.errors import ExplicitScanError
from explicitscan.files import atomic_path
from explicitscan.results import ReportData

_MAX_BYTES = 16 << 20
_ROOTS = ("movie", "episodedetails", "musicvideo")
_EPISODE = re.compile(r"(?<![a-z0-9])(s\d{1,4}[ ._-]?e\d{1,4}|\d{1,2}x\d{2}(?!\d))", re.IGNORECASE)
# The comment repeats the label, so a rating that someone has corrected by hand is no longer taken for ours.
_ELEMENT = "<mpaa>{0}</mpaa><!-- {0} was suggested by explicitscan -->"
_OURS = re.compile(_ELEMENT.replace("{0}", r"([\w-]+)", 1).replace("{0}", r"\1").encode())
# Without one of these marks, Kodi takes an NFO for all that there is to know, and doesn't look the film up.
_NEW = '<?xml version="1.0" encoding="UTF-8"?>\n<movie override="true">\n  <!-- [scrape url] -->\n  {}\n</movie>\n'
# What players put up with and an XML parser doesn't: a mark or declaration out of place, a bare &, stray controls.
_FORGIVEN = re.compile(rb"\xef\xbb\xbf|<\?xml[^>]*>|<!DOCTYPE[^>\[]*>|[&\x00-\x08\x0b\x0c\x0e-\x1f]")
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass
class _Element:
    """Offsets are of the first byte of the opening and the closing tag."""

    name: str
    start: int
    end: int = 0
    text: str = ""
    children: list["_Element"] = field(default_factory=list)


def to_nfo(report: ReportData) -> str:
    if _EPISODE.search(Path(report.source.path or "").stem):
        raise ExplicitScanError(
            f"Won't make an NFO for {report.source.path}, which is named like an episode: one that held only a rating "
            "could hide the episode's details. A rating is added once it has an NFO."
        )
    return _NEW.format(_rating_element(report))


def write_nfo(report: ReportData, path: Path) -> None:
    """Give an NFO the rating, unless it has one that we didn't put there."""
    data, codec = _read(path)
    roots = _parse(data, path)
    if not roots:
        # An NFO may be no more than the film's address in a database, and players read that after the XML too.
        changed = to_nfo(report).encode() + data.removeprefix(codecs.BOM_UTF8)
        changed = codecs.BOM_UTF8 * data.startswith(codecs.BOM_UTF8) + changed
    else:
        changed = data
        for root in reversed(roots):
            if not _foreign_rating(data, root):
                changed = _with_rating(changed, root, _rating_element(report).encode())
    if changed != data:
        with atomic_path(path.resolve()) as draft:
            draft.write_bytes(changed.decode().encode(codec) if codec else changed)


def rating_in(path: Path) -> str | None:
    """The rating that an NFO has from someone else."""
    data, _ = _read(path)
    return next(filter(None, (_foreign_rating(data, root) for root in _parse(data, path))), None)


def _rating_element(report: ReportData) -> str:
    rating = report.rating
    causes = [gap.cause for gap in report.gaps[:1]]
    causes += [f"{name} was not checked" for name in unchecked(report.checked)[:1]]
    causes += [f"{name} was found and has no age" for name in rating.unrated[:1]]
    if causes:
        raise ExplicitScanError(f"An NFO can't say that a rating is only a lower bound, as this is: {causes[0]}.")
    return _ELEMENT.format(rating.label)


def _read(path: Path) -> tuple[bytes, str | None]:
    """Bytes in which markup is ASCII, and the codec that they must go back to, if the file wasn't like that."""
    try:
        if not path.is_file():
            return b"", None
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError(f"it is over the limit of {_MAX_BYTES >> 20} MiB")
        data = path.read_bytes()
        codec = _WIDE.get(data[:2])
        return (data.decode(codec).encode() if codec else data), codec
    except (OSError, ValueError) as error:
        raise ExplicitScanError(f"Can't read {path}: {getattr(error, 'strerror', None) or error}.") from error


def _parse(data: bytes, path: Path) -> list[_Element]:
    """The films or episodes that an NFO describes. There are none if it is empty, or holds only addresses."""
    if re.fullmatch(rb"(\s*https?://\S+(?!\S))*\s*", data.removeprefix(codecs.BOM_UTF8)):
        return []
    # Latin-1 takes any byte, and one outer element takes any text around the XML, so offsets are the file's own.
    parser, opening = expat.ParserCreate("iso-8859-1"), b"<nfo>"
    path_to = [_Element("", 0)]

    def start(name: str, _: object) -> None:
        path_to[-1].children.append(element := _Element(name, parser.CurrentByteIndex - len(opening)))
        path_to.append(element)

    def end(_: str) -> None:
        path_to.pop().end = parser.CurrentByteIndex - len(opening)

    def text(piece: str) -> None:
        path_to[-1].text += piece

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text
    try:
        parser.Parse(opening + _FORGIVEN.sub(lambda match: re.sub(rb"[^\n]", b" ", match[0]), data) + b"</nfo>", True)
    except expat.ExpatError as error:
        problem = f"line {error.lineno} is not valid XML ({expat.ErrorString(error.code)})"
    else:
        if roots := [element for element in path_to[0].children[0].children if element.name in _ROOTS]:
            return roots
        problem = "it has no <movie> or <episodedetails>"
    raise ExplicitScanError(f"Won't change {path}: {problem}. Mend it, or rename it if it is not a player's NFO.")


def _foreign_rating(data: bytes, root: _Element) -> str | None:
    ratings = (child for child in root.children if child.name == "mpaa" and not _OURS.match(data, child.start))
    return next(filter(None, (element.text.strip() for element in ratings)), None)


def _with_rating(data: bytes, root: _Element, element: bytes) -> bytes:
    if slot := next((child for child in root.children if child.name == "mpaa"), None):
        ours = _OURS.match(data, slot.start)
        return data[: slot.start] + element + data[ours.end() if ours else _stop(data, slot) :]
    if _is_self_closing(data, root):
        return data[: root.end - 2] + b">" + element + f"</{root.name}>".encode() + data[root.end :]
    # It goes after the last child, on a line like that child's.
    body = data[: root.end].rstrip()
    before = data[: root.children[-1].start] if root.children else data[: root.end]
    return body + before[len(before.rstrip()) :] + element + data[len(body) :]


def _is_self_closing(data: bytes, element: _Element) -> bool:
    """Expat reports the end of `<mpaa/>` just after it."""
    return not element.text and re.fullmatch(rb"<[^<]*/>", data[element.start : element.end]) is not None


def _stop(data: bytes, element: _Element) -> int:
    return element.end if _is_self_closing(data, element) else data.index(b">", element.end) + 1
