"""Recording what is said in a language whose swearing can't be checked."""

from collections.abc import Callable, Iterable

from explicitscan.media import Media
from explicitscan.rating.profanity import shipped
from explicitscan.results import Utterance

# Lines this close together make one gap, so that a film has a few and not one for each line.
_TOGETHER = 60.0


def has_shipped_list(language: str) -> bool:
    return language in shipped().languages


class UncheckedLanguages:
    """Takes a source's utterances in order, and gives it a `language` gap wherever they can't be checked."""

    def __init__(self, media: Media, is_checked: Callable[[str], bool]) -> None:
        self._media, self._is_checked = media, is_checked
        self._ends: dict[str, float] = {}

    def add(self, utterances: Iterable[Utterance]) -> None:
        for said in utterances:
            if said.language and not self._is_checked(said.language):
                what = "speech is" if said.origin == "speech" else "subtitles are"
                cause = f"{what} in the language '{said.language}', for which there is no list of swear words"
                last = self._ends.get(cause, -_TOGETHER)
                start = min(last, said.start) if said.start - last < _TOGETHER else said.start
                self._media.lose(start, said.end, cause, "language", lasting=True)
                self._ends[cause] = max(last, said.end)
