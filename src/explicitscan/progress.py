"""Showing progress, when the caller asks for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

#: Called with how much is done, and the total if it is known.
Callback = Callable[[float, float | None], object]
#: True draws a bar on stderr. None draws one only if stderr is a terminal.
Progress = bool | Callback | None


@contextmanager
def reporting(progress: Progress, label: str) -> Iterator[Callback]:
    """Yield the callback that `progress` asks for."""
    if callable(progress):
        yield progress
        return
    if progress is False:
        yield lambda done, total: None
        return
    from rich import progress as bars

    console = _console()
    columns = (bars.TextColumn("{task.description}", markup=False), *bars.Progress.get_default_columns()[1:])
    hidden = progress is None and not console.is_terminal
    options = {"transient": console.is_terminal, "redirect_stdout": False, "refresh_per_second": 4, "disable": hidden}
    with bars.Progress(*columns, console=console, **options) as bar:
        task = bar.add_task(printable(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@cache
def _console() -> Any:
    """One for all bars, so that a download's stacks under a scan's."""
    from rich.console import Console

    return Console(stderr=True)


def printable(text: str) -> str:
    """Text that can't move the cursor or recolour a terminal."""
    return "".join(character if character.isprintable() else " " if character.isspace() else "?" for character in text)
