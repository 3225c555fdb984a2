"""Choosing a pipeline's heads and categories, and checking that they fit its stages."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from explicitscan.categories import (
    DEFAULT_CATEGORIES,
    SUPPORTING,
    Category,
    check_threshold,
    extend,
    record_of,
)
from explicitscan.encoders.base import Encoder
from explicitscan.errors import ExplicitScanError, ModelError, unknown
from explicitscan.features.streams import DEFAULT_STREAMS, Stream
from explicitscan.fusion import Fusion
from explicitscan.fusion.base import ALL_SCORES, SCORES
from explicitscan.networks.precision import Device
from explicitscan.pipeline import from_classifier, from_words
from explicitscan.scoring import Head, Output
from explicitscan.scoring.head import describe_streams
from explicitscan.scoring.scorer import heads_for, outputs_of

Streams = dict[str, Encoder[Any]]
#: Each makes heads for the `Category` objects of its kind, and adds any streams that they need.
_KINDS = (from_words.heads, from_classifier.heads)


def streams_from(given: Mapping[str, Encoder[Any] | None], hardware: dict[str, Any]) -> Streams:
    """The default streams, with the caller's in their places or beside them."""
    chosen = {name: encoder for name, encoder in given.items() if encoder is not None}
    for name, encoder in chosen.items():
        if name in (SCORES, ALL_SCORES) or not isinstance(encoder, Encoder):
            raise ExplicitScanError(
                f"The stream {name!r} must be an Encoder, under a name that isn't a stream of scores."
            )
    return {name: chosen.get(name) or kind(**hardware) for name, kind in DEFAULT_STREAMS.items()} | chosen


def head_for(fusion: Fusion, streams: Streams, categories: Iterable[str | Category] | None) -> Head:
    """A head for a `Fusion` that the caller has trained."""
    names = [item for item in extend([], categories) if isinstance(item, str)] or list(DEFAULT_CATEGORIES)
    if fusion.num_categories != len(names):
        names = [name for name in names if record_of(name).scored]
    if fusion.num_categories != len(names):
        raise ExplicitScanError(
            f"{type(fusion).__name__} has {fusion.num_categories} outputs. Name each in `categories`."
        )
    seen = describe_streams(Stream(name, encoder) for name, encoder in streams.items() if name in fusion.dims)
    return Head(fusion.eval(), tuple(map(Output, names)), seen, origin="Passed in by the caller.")


def choose_categories(
    heads: Sequence[Head], categories: Iterable[str | Category] | None, streams: Streams, device: Device
) -> tuple[list[Head], list[str]]:
    """A pipeline's heads, with those for the caller's own categories, and the categories that it checks."""
    requested = extend([], categories)
    own = [item for item in requested if isinstance(item, Category)]
    if len({category.name for category in own}) < len(own):
        raise ExplicitScanError("Two of your categories have the same name.")
    names = [item for item in requested if isinstance(item, str)]
    if heads:
        available = available_in(heads)
        if strangers := [name for name in names if name not in available and name not in (x.name for x in own)]:
            raise unknown("category", strangers[0], available)
        names = names or available
    heads = [*heads, *(head for kind in _KINDS for head in kind(own, streams, device))]
    for category in own:
        if category.name not in outputs_of(heads):
            raise ExplicitScanError(f"Category {category.name!r} needs a description, unless it is fine-tuned already.")
    ages = {category.name: category.min_age for category in own if category.min_age is not None}
    heads = [_with_ages(head, ages) for head in heads_for(heads, outputs_of(heads))]
    return heads, list(dict.fromkeys([*names, *(category.name for category in own)]))


def available_in(heads: Sequence[Head]) -> list[str]:
    """The categories that can be checked with some heads. The word list needs none."""
    listed = [name for name in DEFAULT_CATEGORIES if not record_of(name).scored]
    return list(dict.fromkeys([*(name for name in outputs_of(heads) if name not in SUPPORTING), *listed]))


def _with_ages(head: Head, ages: Mapping[str, int]) -> Head:
    if ages.keys().isdisjoint(head.categories):
        return head
    return replace(head, outputs=tuple(replace(x, min_age=ages.get(x.name, x.min_age)) for x in head.outputs))


def check_fit(heads: Sequence[Head], streams: Streams, window: float) -> None:
    """Refuse a head that was trained on other tokens than it would be given."""
    for head in heads:
        what = f"The head for {', '.join(head.categories)}"
        for name in head.encoded:
            stream = Stream(name, streams[name]) if name in streams else None
            if stream is None or not stream.fits(head.streams[name]):
                wanted, found = (
                    {key: value for key, value in described.items() if value and key != "parts"} or "none"
                    for described in (head.streams[name], stream.describe_briefly() if stream else {})
                )
                raise ModelError(
                    f"{what} needs the {name} encoder {wanted}, and this pipeline has {found}. "
                    "Use that encoder, or pass heads=[] and train a new head with finetune."
                )
        if head.window not in (None, window):
            raise ModelError(
                f"{what} was trained on windows of {head.window:g} s, and this segmenter cuts {window:g} s. "
                f"Use Segmenter(window={head.window:g}), or pass heads=[] and train a new head with finetune."
            )


def as_thresholds(thresholds: Any) -> Mapping[str, float | None]:
    if not isinstance(thresholds, Mapping | None):
        raise ExplicitScanError(
            f"thresholds must map categories to scores, as in {{'fight': 0.7}}, not {thresholds!r}."
        )
    return thresholds or {}


def check_thresholds(thresholds: Mapping[str, float | None] | None, heads: Sequence[Head]) -> dict[str, float]:
    """The thresholds that the caller set. None leaves a category's to the sensitivity."""
    fixed = {name: value for name, value in as_thresholds(thresholds).items() if value is not None}
    known = [name for name in available_in(heads) if record_of(name).scored]
    for name, value in fixed.items():
        if not record_of(name).scored:
            raise ExplicitScanError(f"{name} has no threshold, since it is found by the word list.")
        if name not in known:
            raise unknown("category", name, known)
        check_threshold(name, value)
    return {name: float(value) for name, value in fixed.items()}
