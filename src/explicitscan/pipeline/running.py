"""A scan from opening its source to releasing it, within its time limit, and in the log."""

import logging
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager

from explicitscan import timing
from explicitscan.errors import IncompleteScanError
from explicitscan.hub.meter import showing_downloads
from explicitscan.media import Media, Sound
from explicitscan.media.base import Frame
from explicitscan.media.opening import name_of
from explicitscan.media.scanned import ScanSource, open_scanned
from explicitscan.pipeline.scanning import Scan
from explicitscan.progress import Progress, printable, reporting
from explicitscan.report import Gap, Report, Segment
from explicitscan.stopping import StoppedError

_log = logging.getLogger(__name__)


class _Unopened(Media):
    """Stands for a source whose scan was stopped before its header had come."""

    notes: list[str] = []  # noqa: RUF012

    def frames(self, rate: float) -> Generator[Frame, None, None]:
        yield from ()

    def sound(self, track: int) -> Generator[Sound, None, None]:
        yield from ()


@contextmanager
def _opened(
    scan: Scan, source: ScanSource | Media, name: str | None, isolate: bool, live: bool | None
) -> Iterator[Media]:
    timings = timing.Timings()
    with ExitStack() as stack:
        stack.callback(timing.current.reset, timing.current.set(timings))
        try:
            media = stack.enter_context(open_scanned(source, name, isolate=isolate, live=live))
        except StoppedError as error:
            media = _Unopened(name or name_of(source))
            scan.interrupt(media, error)
        try:
            yield media
        finally:
            times = timings.so_far()
            stages = ", ".join(f"{stage} {seconds:.2f} s" for stage, seconds in times.items())
            extra = {"source": media.name, "timings": times}
            _log.info("Scanned %s to %.1f s: %s", printable(media.name), media.reached, stages, extra=extra)


def _log_gap(media: Media, gap: Gap) -> None:
    message, name = "%s: %.1f s to %.1f s was not examined (%s): %s", printable(media.name)
    _log.warning(message, name, gap.start, gap.end, gap.modality, printable(gap.cause), extra={"source": media.name})


def report_on(scan: Scan, source: ScanSource | Media, name: str | None, isolate: bool, progress: Progress) -> Report:
    with _opened(scan, source, name, isolate, False) as media:
        with reporting(progress, media.name) as advance, showing_downloads(progress):
            for _ in scan.steps(media, advance):
                pass
        report = scan.report(media)
        for gap in report.gaps:
            _log_gap(media, gap)
        return report


def segments_of(
    scan: Scan,
    source: ScanSource,
    name: str | None,
    isolate: bool,
    live: bool | None,
    on_gap: Callable[[Gap], object] | None,
) -> Generator[Segment, None, None]:
    def tell_gaps() -> None:
        for gap in media.take_losses():
            _log_gap(media, gap)
            if on_gap:
                on_gap(gap)

    with _opened(scan, source, name, isolate, live) as media:
        with closing(scan.steps(media)) as steps:
            for segment in steps:
                tell_gaps()
                if segment:
                    yield segment
        scan.recheck(media)
        tell_gaps()
        if gaps := media.known_gaps:
            raise IncompleteScanError(media.name, gaps)
