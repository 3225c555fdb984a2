"""Rules that turn a report into a decision."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

import numpy as np

from explicitscan.categories import DEFAULT_CATEGORIES, SEVERITIES, VIOLENT, Severity, unchecked
from explicitscan.errors import ExplicitScanError, unknown
from explicitscan.files import StrPath, decode_text
from explicitscan.results import ReportData
from explicitscan.times import timestamp

Action = Literal["allow", "review", "block"]
ACTIONS: tuple[Action, ...] = ("allow", "review", "block")
_MAX_BYTES = 1 << 20


@dataclass(frozen=True)
class Rule:
    """Asks for `action` when all of its conditions hold. With none, it matches any segment.

    Attributes:
        categories: Only these. By default every category.
        min_score: At least this score, from 0 to 1. Below the scan's threshold, it matches unflagged windows too.
        min_severity: At least this severity.
        min_age: The rating's minimum age is at least this.
    """

    action: Action
    categories: Sequence[str] = ()
    min_score: float | None = None
    min_severity: Severity | None = None
    min_age: int | None = None

    def __post_init__(self) -> None:
        if self.action not in ACTIONS:
            raise unknown("action", self.action, ACTIONS)
        if self.min_severity not in (None, *SEVERITIES):
            raise unknown("severity", self.min_severity, SEVERITIES)
        for name, top in (("min_score", 1), ("min_age", 99)):
            value = getattr(self, name)
            if value is not None and (
                type(value) is bool or not isinstance(value, int | float) or not 0 <= value <= top
            ):
                raise ExplicitScanError(f"{name} must be a number from 0 to {top}, not {value!r}.")
        object.__setattr__(self, "categories", _names(self.categories, "categories"))

    def matches(self, report: ReportData) -> Iterator[str]:
        """A sentence for each thing in the report that this rule applies to."""
        if self.min_age is not None:
            if (report.rating.min_age or 0) < self.min_age:
                return
            if not self.categories and self.min_score is None and self.min_severity is None:
                yield f"rated {report.rating}, for age {report.rating.min_age} and over"
                return
        least = SEVERITIES.index(self.min_severity or "mild")
        flagged = set()
        for segment in report.segments:
            for name, found in segment.categories.items():
                flagged.add(name)
                wanted = name in self.categories or not self.categories
                sure = segment.certainty(name) >= (self.min_score or 0)
                if wanted and sure and SEVERITIES.index(found.severity) >= least:
                    grounds = "by a reviewer" if segment.verdict else f"score {found.score:.2f}"
                    yield f"{found.severity} {name} at {timestamp(segment.start)}, {grounds}"
        # A window that isn't flagged has a score, but no severity.
        if self.min_score and not least and not report.watched:
            for name in self.categories or report.checked:
                if name in report.checked and name not in flagged:
                    scores = _not_cleared(report, name, self.min_score)
                    if scores.max(initial=0.0) >= self.min_score:
                        time = report.timeline.starts[scores.argmax()]
                        yield f"possible {name} at {timestamp(time)}, score {scores.max():.2f}"


@dataclass(frozen=True)
class Decision:
    """What to do with a file, and why. The most serious reasons come first."""

    action: Action
    reasons: list[str]


@dataclass(frozen=True)
class Policy:
    """The strictest rule that matches decides. An incomplete scan, or a category never checked, is never allowed.

    Attributes:
        incomplete: `review` or `block`, for what wasn't examined.
        custom_categories: Your own categories' names. Any other unknown name is taken for a misspelling.
    """

    rules: Sequence[Rule]
    incomplete: Action = "review"
    custom_categories: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not self.rules or not all(isinstance(rule, Rule) for rule in self.rules):
            raise ExplicitScanError("A policy needs at least one Rule.")
        if self.incomplete not in ACTIONS[1:]:
            raise unknown("action for an incomplete scan", self.incomplete, ACTIONS[1:])
        object.__setattr__(self, "rules", tuple(self.rules))
        object.__setattr__(self, "custom_categories", _names(self.custom_categories, "custom_categories"))
        known = (*DEFAULT_CATEGORIES, VIOLENT, *self.custom_categories)
        for rule in self.rules:
            if rule.action == "allow":
                raise ExplicitScanError("A rule's action is review or block. A file that matches no rule is allowed.")
            for name in rule.categories:
                if name not in known:
                    raise ExplicitScanError(f"{unknown('category', name, known)} List your own in custom_categories.")

    @classmethod
    def load(cls, path: StrPath) -> "Policy":
        """Read a TOML file, with a `[[rules]]` table for each rule."""
        try:
            if Path(path).stat().st_size > _MAX_BYTES:
                raise ValueError("it is over the limit of 1 MiB")
            return cls.from_dict(tomllib.loads(decode_text(Path(path).read_bytes())))
        except (OSError, ValueError, ExplicitScanError) as error:
            raise ExplicitScanError(
                f"Can't use the policy {path}: {getattr(error, 'strerror', None) or error}"
            ) from error

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> "Policy":
        _check_keys(document, cls)
        tables = document.get("rules", [])
        if not isinstance(tables, list) or not all(isinstance(table, dict) and table for table in tables):
            raise ExplicitScanError("Write each rule as a [[rules]] table with an action.")
        for number, table in enumerate(tables, 1):
            _check_keys(table, Rule)
            if "action" not in table:
                raise ExplicitScanError(f"Rule {number} has no action.")
        return cls(**{**document, "rules": [Rule(**table) for table in tables]})

    def is_settled(self, report: ReportData) -> bool:
        """Whether part of a scan has already earned the strictest answer that reading on, or stopping, could give."""
        strictest = max([self.incomplete, *(rule.action for rule in self.rules)], key=ACTIONS.index)
        return any(any(rule.matches(report)) for rule in self.rules if rule.action == strictest)

    def decide(self, report: ReportData) -> Decision:
        """Apply the policy to a report, fresh or loaded."""
        found: list[tuple[Action, str]] = [(rule.action, text) for rule in self.rules for text in rule.matches(report)]
        for gap in report.gaps:
            found.append(
                (self.incomplete, f"{timestamp(gap.start)} to {timestamp(gap.end)} was not examined: {gap.cause}")
            )
        # A rule that names no category speaks for all the default ones.
        everything = unchecked(report.checked)
        needed = [*(name for rule in self.rules for name in rule.categories or everything), *self.custom_categories]
        found += [(self.incomplete, f"{name} was never checked") for name in needed if name not in report.checked]

        reasons: dict[str, Action] = {}
        for action, text in sorted(found, key=lambda item: -ACTIONS.index(item[0])):
            reasons.setdefault(text, action)
        return Decision(
            next(iter(reasons.values()), "allow"), [f"{action}: {text}" for text, action in reasons.items()]
        )


def _not_cleared(report: ReportData, category: str, least: float) -> np.ndarray:
    """A category's scores, without each run at `least` or above that a reviewer found to be a false alarm."""
    timeline, scores = report.timeline, report.timeline.scores[category]
    high = scores >= least
    runs = np.cumsum(np.diff(high, prepend=False))
    cleared = np.zeros(len(scores), bool)
    for verdict in report.verdicts:
        if category in verdict.cleared:
            cleared |= (timeline.starts < verdict.end) & (timeline.ends > verdict.start)
    return np.where(np.isin(runs, runs[cleared & high]), 0.0, scores)


def _names(value: Any, key: str) -> tuple[str, ...]:
    names = (value,) if isinstance(value, str) else value
    if not isinstance(names, list | tuple | set | frozenset) or not all(isinstance(name, str) for name in names):
        raise ExplicitScanError(f"{key} must be a list of names, not {value!r}.")
    return tuple(names)


def _check_keys(table: Mapping[str, Any], kind: type) -> None:
    keys = [field.name for field in fields(kind)]
    for key in table:
        if key not in keys:
            raise unknown("key", key, keys)
