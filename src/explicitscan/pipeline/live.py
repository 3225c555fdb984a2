"""Telling of a live feed's segments in time."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from explicitscan.detection import Detector
from explicitscan.media import Media
from explicitscan.results import Ongoing, Segment
from explicitscan.stopping import StoppedError
from explicitscan.summarizer.describing import Describer
from explicitscan.threads import Crew, is_ready
from explicitscan.times import overlap

# An event that has lasted this long is announced before it ends.
_LONG_SECONDS = 2.0
# A scene is waited for until the feed is this many seconds past its segment. Its own delay takes the rest of 4 s.
_SCENE_DUE = 3.0


@dataclass
class _Begun:
    segment: Segment
    scene: Future[str | None] | None
    announced: bool = False

    def is_like(self, other: Segment) -> bool:
        own = self.segment
        return overlap((own.start, own.end), (other.start, other.end)) > 0 and own.category in other.categories


class Announcer:
    """Ends a segment as soon as it pauses, and gives notice of a long one. Its scene is captioned as it begins.

    Args:
        load_models: Is started along with the feed, so that the first event doesn't wait for a model.
    """

    def __init__(self, detector: Detector, describer: Describer | None, load_models: Callable[[], None]) -> None:
        self._detector, self._describer, self._load_models = detector, describer, load_models
        self._begun: list[_Begun] = []

    @cached_property
    def _crew(self) -> Crew:
        crew = Crew()
        crew.submit(self._load_models)
        return crew

    def step(self, final: Sequence[Segment], pictures: Media, arrived: float) -> Iterator[Segment]:
        """What there is to tell after a window, given the segments that it made final and where the feed now is."""
        _, now = self._crew, self._detector.timeline.ends[-1]
        ended = [(segment, self._begin(segment, pictures)) for segment in (*final, *self._detector.hurry())]
        going = [
            (segment, self._begin(segment, pictures)) for segment in self._detector.pending() if segment.end == now
        ]
        for segment, begun in ended:
            yield self._described(segment, begun, _SCENE_DUE - (max(now, arrived) - segment.end))
        for segment, begun in going:
            if not begun.announced and segment.end - segment.start >= _LONG_SECONDS:
                begun.announced = True
                yield Ongoing(**vars(self._described(segment, begun, 0)))
        for _, begun in ended:
            # One that is still queued would only make the next late too.
            if begun.scene:
                begun.scene.cancel()
        self._begun = [begun for _, begun in going]

    def _begin(self, segment: Segment, pictures: Media) -> _Begun:
        if begun := next((begun for begun in self._begun if begun.is_like(segment)), None):
            return begun
        if not self._describer:
            return _Begun(segment, None)
        return _Begun(segment, self._crew.submit(self._describer.scene(segment, pictures, self._detector.timeline)))

    def _described(self, segment: Segment, begun: _Begun, seconds: float) -> Segment:
        if not (self._describer and begun.scene):
            return segment
        scene = None
        with suppress(StoppedError):
            if self._describer.has_scene(segment) and is_ready(begun.scene, seconds) and not begun.scene.cancelled():
                scene = begun.scene.result()
        return self._describer.describe(segment, scene)
