"""Reports made without scanning."""

import numpy as np
from hypothesis import strategies as st

from explicitscan.categories import DEFAULT_CATEGORIES
from explicitscan.rating import rate
from explicitscan.report import SEVERITIES, Evidence, Finding, Gap, Report, Segment, Source, Timeline


def make_segment(start, end, category="fight", score=0.9, severity="mild", **fields):
    fields.setdefault("categories", {category: Finding(score, severity)})
    fields.setdefault("evidence", Evidence(picture=0.8))
    return Segment(start, end, category, score, severity, **fields)


def make_word(start, word="fuck", tier="strong", end=None):
    return make_segment(start, end or start + 0.4, "profanity", 1.0, tier, evidence=Evidence(speech=1.0, word=word))


def make_report(segments=(), *, duration=60.0, gaps=(), checked=DEFAULT_CATEGORIES, system="mpa", **fields):
    segments = sorted(segments, key=lambda segment: segment.start)
    starts = np.arange(0.0, duration, 2.0)
    ends = np.minimum(starts + 2.0, duration)
    scores = {name: np.full(len(starts), 0.02) for name in checked}
    for segment in segments:
        inside = (starts < segment.end) & (ends > segment.start)
        for name, finding in segment.categories.items():
            scores[name][inside] = np.maximum(scores[name][inside], finding.score)
    defaults = {
        "source": Source("film.mp4", "0" * 64, duration, 25.0, None, 640, 360),
        "transcript": [],
        "notes": [],
        "models": {"video": "test"},
        "thresholds": dict.fromkeys(checked, 0.5),
        "uncalibrated": [],
    }
    return Report(
        segments=segments,
        rating=rate(segments, system, complete=not gaps, checked=checked, records=fields.get("records")),
        timeline=Timeline(starts, ends, scores),
        checked=list(checked),
        gaps=list(gaps),
        **defaults | fields,
    )


_texts = st.text(max_size=20) | st.sampled_from(["=cmd|' /C calc'!A0", "a --> b\n\nc", "<b>&amp;", " @SUM(1)", "-1;=2"])
_spans = st.tuples(st.integers(0, 50_000), st.integers(1, 10_000)).map(lambda x: (x[0] / 1000, sum(x) / 1000))


@st.composite
def reports(draw):
    """Reports with overlapping ranges and hostile text."""
    kinds = st.tuples(st.sampled_from(DEFAULT_CATEGORIES), st.floats(0.5, 1), st.sampled_from(SEVERITIES))
    segments = [
        make_segment(*span, *draw(kinds), summary=draw(_texts), evidence=Evidence(0.5, quotes=(draw(_texts),)))
        for span in draw(st.lists(_spans, max_size=6))
    ]
    return make_report(segments, gaps=[Gap(*span, draw(_texts)) for span in draw(st.lists(_spans, max_size=2))])
