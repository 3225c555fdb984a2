"""What a scan finds, as plain data. Times are seconds from the start of the file, as a player shows them."""

import json
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, GetPydanticSchema, TypeAdapter
from pydantic_core import core_schema

from explicitscan.categories import SEVERITIES, CategoryRecord, Severity, record_of
from explicitscan.errors import ExplicitScanError
from explicitscan.times import timestamp

FORMAT_VERSION = 2
#: The bulk of a report. They are written last, so that a library's overview need not read them.
BULKY_FIELDS = ("timeline", "transcript")

Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Probability = Annotated[float, Field(ge=0, le=1)]
Array = Annotated[
    np.ndarray,
    GetPydanticSchema(
        lambda _, handler: core_schema.no_info_after_validator_function(
            lambda values: np.array(values, dtype=np.float64),
            handler(list[Seconds]),
            serialization=core_schema.plain_serializer_function_ser_schema(np.ndarray.tolist),
        )
    ),
]


@dataclass(frozen=True)
class Word:
    """One spoken word."""

    start: Seconds
    end: Seconds
    text: str


@dataclass(frozen=True)
class Utterance:
    """A sentence that was heard, or a subtitle cue.

    Attributes:
        origin: Whether it was heard or read.
        language: Its language's code. None for a cue whose text leaves doubt.
        translation: English, if it was heard in another language.
        words: Each word's time, if it was heard.
    """

    start: Seconds
    end: Seconds
    text: str
    origin: Literal["speech", "subtitle"] = "speech"
    language: str | None = None
    translation: str | None = None
    words: tuple[Word, ...] = ()

    @property
    def english(self) -> str:
        """The text that is judged."""
        return self.translation or self.text


@dataclass(frozen=True)
class Finding:
    """How sure we are of one category in a segment, and how bad it is."""

    score: Probability
    severity: Severity


@dataclass(frozen=True)
class Evidence:
    """Why a segment was flagged.

    Attributes:
        picture: The picture's share of the peak score, found by hiding modalities. None if there was no picture.
        sound: The same for sound.
        speech: The same for speech and subtitles.
        quotes: What was said.
        word: For profanity, the word itself.
        weapon: Whether a weapon was seen.
        blood: Whether blood was seen.
        fireball: Whether an explosion's fire filled a tenth of the picture.
        scene: The captioner's own words for what is on screen. None when summaries are off, or with no picture.
    """

    picture: float | None = None
    sound: float | None = None
    speech: float | None = None
    quotes: tuple[str, ...] = ()
    word: str | None = None
    weapon: bool = False
    blood: bool = False
    scene: str | None = None
    fireball: bool = False

    @property
    def shares(self) -> str:
        """Everything but the quotes, in words."""
        shares = {"picture": self.picture, "sound": self.sound, "speech": self.speech}
        parts = [f"{name} {round(share, 2) + 0:.2f}" for name, share in shares.items() if share is not None]
        seen = {"weapon": self.weapon, "blood": self.blood, "large fireball": self.fireball}
        return ", ".join([*parts, *(f"{name} seen" for name in seen if seen[name])])

    def __str__(self) -> str:
        return ", ".join(filter(None, [self.shares, *(f'"{quote}"' for quote in self.quotes)]))


@dataclass(frozen=True)
class Segment:
    """A flagged stretch of the file.

    Attributes:
        category: The strongest of `categories`. `score` and `severity` are its own.
        score: A probability: how sure we are.
        severity: How bad it is, judged without the score.
        categories: Every category flagged here.
        summary: What happens, in English. None when summaries are off.
        borderline: Whether it is brief and only just over its threshold.
        verdict: What a reviewer did with it, if anything. A rejected segment leaves `Report.segments`.
    """

    start: Seconds
    end: Seconds
    category: str
    score: Probability
    severity: Severity
    categories: dict[str, Finding]
    evidence: Evidence = Evidence()
    summary: str | None = None
    borderline: bool = False
    verdict: Literal["confirm", "relabel", "add"] | None = None
    #: True only for a live stream's notice of a segment that hasn't ended.
    ongoing: ClassVar[bool] = False

    def certainty(self, category: str) -> float:
        """One category's score, or 1 once a reviewer has vouched for the segment."""
        return 1.0 if self.verdict else self.categories[category].score

    def to_dict(self) -> dict[str, Any]:
        """Its entry in a report's JSON, as Python values."""
        return asdict(self)

    @property
    def worst_severity(self) -> Severity:
        """The highest severity among `categories`."""
        return max((self.severity, *(f.severity for f in self.categories.values())), key=SEVERITIES.index)


class Ongoing(Segment):
    """Notice of a segment in a live feed, as far as it has come. The whole segment follows once it ends."""

    ongoing = True


@dataclass(frozen=True)
class Verdict:
    """A reviewer's decision on one range, beside what the model said.

    Attributes:
        categories: What the reviewer says is there, with each one's severity. Empty for a rejection.
        found: The model's own segment. None if the reviewer added this one.
        index: The place of `found` in `Report.detected`. None if it was added, or the latest scan no longer finds it.
    """

    start: Seconds
    end: Seconds
    categories: dict[str, Severity]
    found: Segment | None = None
    index: Annotated[int, Field(ge=0)] | None = None

    @property
    def action(self) -> Literal["confirm", "reject", "relabel", "add"]:
        """Changing only a severity counts as relabelling."""
        if self.found is None:
            return "add"
        if not self.categories:
            return "reject"
        said = {name: finding.severity for name, finding in self.found.categories.items()}
        return "confirm" if self.categories == said else "relabel"

    @property
    def cleared(self) -> list[str]:
        """The categories that the model flagged here by mistake."""
        return [name for name in self.found.categories if name not in self.categories] if self.found else []

    def __str__(self) -> str:
        what = ", ".join(self.found.categories if self.found else self.categories)
        to = f" as {', '.join(self.categories)}" if self.action == "relabel" else ""
        return f"{self.action} {what} at {timestamp(self.start)}{to}"


@dataclass(frozen=True)
class Gap:
    """A range that could not be examined, in one modality or in all.

    Attributes:
        modality: `speech` is a voice that could not be made out. `language` is speech or subtitles that were read, but
            in a language whose swearing can't be checked.
        stream: Set if what went unread is a whole side track, and never for the main picture or sound. Media that is
            appended to a file, and an image's further pages, are numbered after the file's own streams.
        lasting: Whether scanning again would give the same gap. Damage is not, since it may be a passing fault.
    """

    start: Seconds
    end: Seconds
    cause: str
    modality: Literal["all", "picture", "sound", "subtitles", "speech", "language"] = "all"
    stream: int | None = None
    lasting: bool = False


@dataclass(frozen=True)
class Rating:
    """A suggested age rating. `str()` gives the form to show, with its caveat.

    Attributes:
        system: `mpa`, `tv` or `bbfc`.
        label: Such as `PG-13`. It is `not rated` if an incomplete scan found nothing.
        min_age: None if not rated.
        reasons: Sentences that explain the label.
        segments: Indexes into `Report.segments` of those that caused the label.
        review: Indexes of borderline segments that didn't count, for a person to check.
        descriptors: US TV's `V` and `L`.
        lower_bound: True if the scan was incomplete, so the real rating may be higher.
        scope: What the rating covers.
        unrated: Your own categories that were flagged and have no `min_age`, so that the label says nothing of them.
    """

    system: str
    label: str
    min_age: int | None
    reasons: list[str]
    segments: list[int]
    review: list[int]
    descriptors: list[str]
    lower_bound: bool
    scope: str
    unrated: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        label = f"{self.label} ({', '.join(self.descriptors)})" if self.descriptors else self.label
        if self.lower_bound:
            label = f"{label} (incomplete scan)" if self.min_age is None else f"at least {label} (incomplete scan)"
        return f"{label} (found but not rated: {', '.join(self.unrated)})" if self.unrated else label


@dataclass(frozen=True)
class Source:
    """What was scanned.

    Attributes:
        path: Absolute. None for bytes, a binary file or a `Clip`.
        sha256: Of the file's bytes. None for a `Clip`.
        frame_rate: Frames a second. None without a picture, as are `width` and `height`.
        start_timecode: Such as `01:00:00:00`, if the file has one.
        width: As a player shows it, after rotation and pixel aspect.
        content_hash: Of the file and its sidecar subtitles together.
    """

    path: str | None
    sha256: str | None
    duration: Seconds
    frame_rate: float | None = None
    start_timecode: str | None = None
    width: int | None = None
    height: int | None = None
    content_hash: str | None = None


@dataclass(frozen=True, eq=False)
class Timeline:
    """Every window's times and scores, as arrays of one length."""

    starts: Array
    ends: Array
    scores: dict[str, Array]

    def __post_init__(self) -> None:
        if any(len(values) != len(self.starts) for values in (self.ends, *self.scores.values())):
            raise ValueError("the timeline's arrays differ in length")

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Timeline)
            and np.array_equal(self.starts, other.starts)
            and np.array_equal(self.ends, other.ends)
            and self.scores.keys() == other.scores.keys()
            and all(np.array_equal(values, other.scores[name]) for name, values in self.scores.items())
        )


@dataclass(frozen=True)
class ReportData:
    """Everything in a report. Policies and exports need no more than this.

    Attributes:
        segments: In time order, as a reviewer left them. `detected` has the model's own.
        checked: The categories that were looked for.
        gaps: What was damaged, truncated or skipped.
        notes: Harmless facts, such as a missing sound track.
        models: Each stage's model, by role.
        thresholds: The score at which each category's segments open.
        uncalibrated: Categories that were never fitted to labelled data, whose scores aren't probabilities.
        records: What each checked category is. Read it through `record`.
        words: The scan's profanity list, if it was not the shipped one.
        verdicts: A reviewer's decisions, in time order.
        watched: Whether the reviewer watched everything else too, and found it normal.
    """

    source: Source
    segments: list[Segment]
    rating: Rating
    timeline: Timeline = field(repr=False)
    transcript: list[Utterance] = field(repr=False)
    checked: list[str]
    gaps: list[Gap]
    notes: list[str]
    models: dict[str, str]
    thresholds: dict[str, float]
    uncalibrated: list[str]
    records: dict[str, CategoryRecord] = field(default_factory=dict, repr=False)
    words: dict[str, list[str]] | None = field(default=None, repr=False)
    verdicts: list[Verdict] = field(default_factory=list)
    watched: bool = False

    @property
    def detected(self) -> list[Segment]:
        """The segments that the model flagged, whatever a reviewer made of them."""
        segments = [segment for segment in self.segments if not segment.verdict]
        judged = {v.index: v.found for v in self.verdicts if v.found and v.index is not None}
        for index in sorted(judged):
            segments.insert(index, judged[index])
        return segments

    @property
    def unmatched(self) -> list[Verdict]:
        """Verdicts on segments that the latest scan no longer finds. What they confirmed still counts."""
        return [verdict for verdict in self.verdicts if verdict.found and verdict.index is None]

    @property
    def reviewed(self) -> bool:
        """Whether it holds any of a reviewer's work."""
        return bool(self.verdicts) or self.watched

    @property
    def complete(self) -> bool:
        """False if any content was damaged, truncated or skipped."""
        return not self.gaps

    def record(self, category: str) -> CategoryRecord:
        """What a category is: how it is found, and how it is rated."""
        return self.records.get(category) or record_of(category)

    def score(self, category: str) -> float:
        """The model's highest score for the category in the file, whether it was flagged, rejected or neither."""
        if category not in self.checked:
            raise ExplicitScanError(f"{category!r} was not checked in this scan, only {', '.join(self.checked)}.")
        return float(self.timeline.scores[category].max(initial=0.0))

    def to_dict(self) -> dict[str, Any]:
        """The JSON document, as Python values."""
        fields = _schema().dump_python(self)
        bulk = {name: fields.pop(name) for name in BULKY_FIELDS}
        return {"format_version": FORMAT_VERSION, "complete": self.complete, **fields, **bulk}

    def to_json(self) -> str:
        """The JSON document."""
        return json.dumps(self.to_dict(), allow_nan=False) + "\n"


@cache
def _schema() -> TypeAdapter[ReportData]:
    return TypeAdapter(ReportData)
