"""The HTML templates. Everything that goes into them is escaped."""

import base64
import hashlib
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from explicitscan.export.wording import timed_gap, title, unexamined
from explicitscan.files import StrPath
from explicitscan.results import ReportData
from explicitscan.times import timestamp

_COLUMNS = 600


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("explicitscan.export"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # The order of a segment's categories matters.
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(clock=_clock, findings=title, unexamined=unexamined, timed=timed_gap)
    return environment


def fill(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


def fill_page(template: str, scripts: Sequence[str], **values: Any) -> str:
    """A page with its style and scripts inside it, and a policy that lets no other script run."""
    script = "\n".join(['"use strict";', *(_read_asset(f"scripts/{name}") for name in scripts)])
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    style = Markup(_read_asset("page.css"))
    return fill(template, style=style, script=Markup(script), script_hash=script_hash, **values)


def charts(report: ReportData) -> dict[str, Any]:
    """What a template needs to draw a report's timeline."""
    duration = max(report.source.duration, 0.001)
    outlines = {name: _outline(report, name, duration) for name in report.checked}
    return {"report": report, "duration": duration, "outlines": outlines}


def relative_address(file: Path, page: StrPath | None) -> str:
    """Relative to the page, so that the two can be moved or served together."""
    if page is None or Path(page).absolute().anchor != file.absolute().anchor:
        return file.absolute().as_uri()
    relative = os.path.relpath(file.parent.resolve() / file.name, Path(page).parent.resolve())
    return "./" + quote(os.fsencode(Path(relative).as_posix()))


def _read_asset(name: str) -> str:
    environment = _environment()
    assert environment.loader
    return environment.loader.get_source(environment, name)[0]


def _clock(seconds: float) -> str:
    return timestamp(seconds)[:-2].removeprefix("00:")


def _outline(report: ReportData, category: str, duration: float) -> str:
    """An SVG path of a category's scores. Each column keeps its highest, so a short event in a long film shows."""
    timeline = report.timeline
    heights = np.zeros(_COLUMNS, int)
    lefts = np.floor(timeline.starts / duration * _COLUMNS + 1e-6).astype(int)
    rights = np.ceil(timeline.ends / duration * _COLUMNS - 1e-6).astype(int)
    levels = np.rint(timeline.scores[category] * 20).astype(int)
    for index in np.flatnonzero(levels):
        part = heights[lefts[index] : rights[index]]
        np.maximum(part, levels[index], out=part)
    steps = (f"H{x}V{20 - heights[x]}" for x in np.flatnonzero(np.diff(heights, prepend=0)))
    return f"M0 20{''.join(steps)}H{_COLUMNS}V20Z"
