"""Encoded windows become scores and segments, as they arrive."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from explicitscan.categories import CUES, record_of
from explicitscan.encoders.extraction import Encoded, Line
from explicitscan.fusion.evidence import contributions
from explicitscan.fusion.head import Head, heads_for, score_windows, thresholds_of
from explicitscan.pipeline.swearing import Swearing
from explicitscan.rating import Profanity, judge_severity
from explicitscan.results import Evidence, Finding, Segment, Timeline, Utterance
from explicitscan.segmenter import Segmenter
from explicitscan.segmenter.context import in_context
from explicitscan.segmenter.hysteresis import Run
from explicitscan.times import merge

_BORDERLINE_MARGIN = 0.1
_BORDERLINE_SECONDS = 5.0
_QUOTES = 3
_SUSPECT = 0.1


@dataclass
class _Peak:
    """What is remembered of a run: its best window, and any lines in it."""

    score: float
    window: Encoded
    lines: dict[Line, None] = field(default_factory=dict)


class Detector:
    """The state of one scan."""

    def __init__(
        self, heads: Sequence[Head], categories: Sequence[str], segmenter: Segmenter, profanity: Profanity
    ) -> None:
        self._categories, self._segmenter = categories, segmenter
        self.heads = heads_for(heads, [*categories, *(CUES if any(record_of(c).physical for c in categories) else ())])
        known = thresholds_of(self.heads)
        self._cue_thresholds = {name: known[name] for name in CUES if name in known}
        self.thresholds = {name: known[name] for name in categories if name != "profanity"}
        self._trackers = {name: segmenter.follow(name, threshold) for name, threshold in self.thresholds.items()}
        self._swearing = Swearing(profanity) if "profanity" in categories else None
        self.starts: list[float] = []
        self.ends: list[float] = []
        self.scores: dict[str, list[float]] = {name: [] for name in (*self.thresholds, *self._cue_thresholds)}
        self.transcript: list[Utterance] = []
        self.found_violence = False
        self._sustained = {name for name in self.thresholds if name in heads_for(heads, [name])[0].sustained}
        self._pending: tuple[Encoded, dict[str, float]] | None = None
        self._preceding: dict[str, float] | None = None
        self._previous_lines: set[Line] = set()
        self._visible: dict[float, float] = {}
        self._peaks: dict[str, _Peak] = {}
        self._acts: list[tuple[Run, _Peak]] = []

    @property
    def modalities(self) -> set[str]:
        """What has to be encoded."""
        return {name for head in self.heads for name in head.encoders} | ({"text"} if self._swearing else set())

    def feed(self, windows: Sequence[Encoded]) -> list[Segment]:
        """Score some windows, and return the segments that are now final."""
        scores = score_windows(self.heads, [window.instances() for window in windows])
        self._look(windows, scores)
        segments = []
        for index, window in enumerate(windows):
            following = {name: scores[name][index] for name in self.scores}
            segments += self._advance(following)
            self._pending = window, following
        return segments

    def finish(self) -> list[Segment]:
        """End every segment that is still open."""
        segments = self._advance(None)
        runs = filter(None, (tracker.flush() for tracker in self._trackers.values()))
        return segments + [segment for run in runs for segment in self._close(run)] + self._release(math.inf)

    def _advance(self, following: dict[str, float] | None) -> list[Segment]:
        """Take in the pending window, now that the next one's scores are known."""
        if self._pending is None:
            return []
        (window, scores), self._pending = self._pending, None
        self.starts.append(window.start)
        self.ends.append(window.end)
        for name, series in self.scores.items():
            neighbours = [other[name] for other in (self._preceding, following) if other and name in self._sustained]
            series.append(round(in_context(scores[name], neighbours), 4))
        self._preceding = scores
        self._read(window)
        segments = []
        for name, tracker in self._trackers.items():
            if run := tracker.feed(self.scores[name][-1]):
                segments += self._close(run)
            elif tracker.open:
                self._remember(name, window)
        return segments + self._release(window.end)

    def timeline(self, segments: Sequence[Segment]) -> Timeline:
        starts, ends = np.array(self.starts), np.array(self.ends)
        scores = {name: np.array(self.scores.get(name, np.zeros(len(starts)))) for name in self._categories}
        for segment in segments:
            if segment.category == "profanity":
                scores["profanity"][ends.searchsorted(segment.start, "right") : starts.searchsorted(segment.end)] = 1
        return Timeline(starts, ends, scores)

    def moments(self, segment: Segment) -> list[tuple[float, float, float]]:
        """The start, end and score of each of a segment's windows. For violence, the score is the picture's alone."""
        inside = range(bisect_left(self.starts, segment.start), bisect_left(self.starts, segment.end))
        if record_of(segment.category).physical:
            return [(self.starts[i], self.ends[i], self._visible.get(self.starts[i], 0.0)) for i in inside]
        scores = self.scores.get(segment.category)
        return [(self.starts[i], self.ends[i], scores[i]) for i in inside] if scores else []

    def _look(self, windows: Sequence[Encoded], scores: dict[str, list[float]]) -> None:
        """Score suspect windows by their picture alone, so that a summary looks where there is most to see."""
        acts = [c for c in self.thresholds if record_of(c).physical]
        pictures = {
            window.start: [{"video": window.video}]
            for index, window in enumerate(windows)
            if window.video is not None and any(scores[name][index] > _SUSPECT for name in acts)
        }
        if pictures:
            alone = score_windows(heads_for(self.heads, acts), list(pictures.values()))
            self._visible.update(zip(pictures, np.max([alone[name] for name in acts], 0).tolist(), strict=True))

    def _read(self, window: Encoded) -> None:
        for line in window.lines:
            if line not in self._previous_lines:
                self.transcript.append(line.utterance)
                if self._swearing:
                    self._swearing.hear(line.utterance)
        self._previous_lines = set(window.lines)

    def _remember(self, category: str, window: Encoded) -> None:
        score = self.scores[category][-1]
        peak = self._peaks.setdefault(category, _Peak(score, window))
        if score > peak.score:
            peak.score, peak.window = score, window
        if category == "threat":
            peak.lines.update(dict.fromkeys(window.lines))
        self.found_violence |= record_of(category).violent

    def _close(self, run: Run) -> list[Segment]:
        peak = self._peaks.pop(run.category)
        if record_of(run.category).physical:
            self._acts.append((run, peak))
            return []
        return self._threats(list(peak.lines)) or [self._segment([(run, peak)])]

    def _release(self, now: float) -> list[Segment]:
        segments = self._swearing.release(now) if self._swearing else []
        if self._acts:
            # Acts that overlap share a segment, so each waits until no other can still join it.
            horizon = min(tracker.earliest for name, tracker in self._trackers.items() if record_of(name).physical)
            for first, stop in merge((run.first, run.stop - 0.5) for run, _ in self._acts):
                if stop < horizon or now == math.inf:
                    segments.append(self._segment([act for act in self._acts if first <= act[0].first < stop]))
                    self._acts = [act for act in self._acts if not first <= act[0].first < stop]
        return segments

    def _segment(self, runs: Sequence[tuple[Run, _Peak]]) -> Segment:
        runs = sorted(runs, key=lambda item: -item[1].score)
        first, stop = min(run.first for run, _ in runs), max(run.stop for run, _ in runs)
        weapon, blood = (
            name in self._cue_thresholds and max(self.scores[name][first:stop]) >= self._cue_thresholds[name]
            for name in CUES
        )
        findings: dict[str, Finding] = {}
        for run, peak in runs:
            same = (other for other, _ in runs if other.category == run.category)
            seconds = sum(self.ends[other.stop - 1] - self.starts[other.first] for other in same)
            severity = judge_severity(record_of(run.category), seconds, weapon=weapon, blood=blood)
            findings.setdefault(run.category, Finding(peak.score, severity))
        run, peak = runs[0]
        shares = contributions(self.heads, peak.window.instances(), run.category)
        quotes = tuple(line.utterance.english for line in peak.window.lines[:_QUOTES])
        evidence = Evidence(shares.get("video"), shares.get("audio"), shares.get("text"), quotes, None, weapon, blood)
        return self._build(self.starts[first], self.ends[stop - 1], findings, evidence)

    def _threats(self, lines: Sequence[Line]) -> list[Segment]:
        """Narrow a run of windows to the utterances that are threats on their own."""
        if not lines:
            return []
        scores = score_windows(heads_for(self.heads, ["threat"]), [[{"text": line.tokens}] for line in lines])["threat"]
        rounded = zip((line.utterance for line in lines), (round(score, 4) for score in scores), strict=True)
        threats = [(utterance, score) for utterance, score in rounded if score >= self.thresholds["threat"]]
        segments = []
        for start, end in merge(((u.start, u.end) for u, _ in threats), within=self._segmenter.bridge):
            inside = [(utterance, score) for utterance, score in threats if start <= utterance.start <= end]
            score = max(score for _, score in inside)
            evidence = Evidence(speech=round(score, 3), quotes=tuple(u.english for u, _ in inside))
            segments.append(self._build(start, end, {"threat": Finding(score, "mild")}, evidence))
        return segments

    def _build(self, start: float, end: float, findings: dict[str, Finding], evidence: Evidence) -> Segment:
        category, finding = next(iter(findings.items()))
        borderline = end - start < _BORDERLINE_SECONDS and all(
            found.score < self.thresholds[name] + min(_BORDERLINE_MARGIN, (1 - self.thresholds[name]) / 5)
            for name, found in findings.items()
        )
        return Segment(start, end, category, finding.score, finding.severity, findings, evidence, None, borderline)
