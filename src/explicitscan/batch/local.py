"""A batch on one machine."""

import os
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path

from explicitscan import stopping
from explicitscan.batch.jobs import Job, Options, Result, plan, run
from explicitscan.batch.outputs import reviews_in
from explicitscan.batch.scanner import Scanner
from explicitscan.errors import ExplicitScanError
from explicitscan.export.formats import check_format
from explicitscan.files import StrPath
from explicitscan.library.selection import Selection
from explicitscan.media import MediaSource
from explicitscan.media.isolated.process import HANG_SECONDS, end_idle
from explicitscan.policy import Policy
from explicitscan.threads import Crew


def scan_many(
    pipe: Scanner,
    sources: Iterable[MediaSource],
    *,
    output: StrPath | None = None,
    format: str = "json",
    target: str | None = None,
    exclude: str | Iterable[str] = (),
    all_files: bool = False,
    summarize: bool = True,
    stop_at_first: bool | Policy = False,
    workers: int | None = None,
    timeout: float = HANG_SECONDS,
    ray: str | None = None,
) -> Generator[Result, None, None]:
    """Yield a result for each source as it finishes. One bad file never ends the batch.

    Args:
        sources: Whatever `scan` takes, and folders to walk.
        output: A folder for the reports. With it, a rerun skips files that are unchanged, and a rescan keeps its
            verdicts.
        format: A further format to write beside each JSON report.
        target: For a skip format, a rating such as `PG`. What that allows is left in.
        exclude: Patterns for files and folders to leave out of a walk, such as `Extras` or `*-trailer.*`.
        all_files: Also scan posters, thumbnails and the index folders of a NAS, which a walk leaves out.
        workers: How many files to scan at once. By default one more than the cores, up to 8; with Ray, one for every
            two cores.
        timeout: Seconds without an answer after which a file's decoder counts as hung.
        ray: A running Ray cluster's address, or `auto` to find one. It needs `output` on shared storage.
    """
    check_format(format, target)
    if (workers is not None and workers < 1) or timeout <= 0:
        raise ExplicitScanError("workers and timeout must be positive.")
    # An untrained pipeline is refused once, not for each file.
    pipe.fingerprint(summarize=summarize)
    options = Options(summarize, stop_at_first, format, timeout, target, reviews_in(Path(output)) if output else {})
    sources = [sources] if isinstance(sources, str | bytes | os.PathLike) else sources
    jobs = plan(sources, output, Selection(exclude, all_files))
    if ray is None:
        return _scan_here(pipe, jobs, options, workers or pipe.workers.sources)
    if output is None:
        raise ExplicitScanError("A scan with Ray needs an output folder that every machine can write to.")
    from explicitscan.batch.cluster import check_address, scan_on_cluster

    check_address(ray)
    return scan_on_cluster(pipe, jobs, options, ray, workers)


def _scan_here(
    pipe: Scanner, jobs: Iterator[Job | Result], options: Options, workers: int
) -> Generator[Result, None, None]:
    stop, crew = stopping.child(), Crew(workers)
    running: set[Future[Result]] = set()
    try:
        while True:
            while len(running) < workers and (job := next(jobs, None)) is not None:
                if isinstance(job, Result):
                    yield job
                else:
                    with stopping.within(stop):
                        running.add(crew.submit(run, pipe, job, options))
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
    finally:
        stop.set()
        wait(running)
        end_idle()
