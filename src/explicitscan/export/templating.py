"""The HTML templates. Everything that goes into them is escaped."""

from functools import cache
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from explicitscan.export.wording import title, unexamined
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
    environment.filters.update(clock=_clock, findings=title, unexamined=unexamined)
    return environment


def fill(template: str, report: ReportData, **values: Any) -> str:
    duration = max(report.source.duration, 0.001)
    outlines = {name: _outline(report, name, duration) for name in report.checked}
    return _environment().get_template(template).render(report=report, duration=duration, outlines=outlines, **values)


def read_asset(name: str) -> str:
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
