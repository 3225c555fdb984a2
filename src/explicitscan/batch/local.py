"""A batch on one machine."""

import os
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from queue import SimpleQueue

import torch
from threadpoolctl import ThreadpoolController

from explicitscan.batch.isolation import DecoderProcess
from explicitscan.batch.jobs import Job, Options, Result, plan, run
from explicitscan.batch.outputs import reviews_in
from explicitscan.batch.scanner import Scanner
from explicitscan.errors import ExplicitScanError
from explicitscan.export.formats import check_format
from explicitscan.files import StrPath
from explicitscan.library.selection import Selection
from explicitscan.media import MediaSource
from explicitscan.policy import Policy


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
    timeout: float = 120.0,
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
        workers: How many files to scan at once. By default one for each core, up to 8; with Ray, one for every two.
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
        return _scan_here(pipe, jobs, options, workers or min(torch.get_num_threads(), 8))
    if output is None:
        raise ExplicitScanError("A scan with Ray needs an output folder that every machine can write to.")
    from explicitscan.batch.cluster import check_address, scan_on_cluster

    check_address(ray)
    return scan_on_cluster(pipe, jobs, options, ray, workers)


def _scan_here(
    pipe: Scanner, jobs: Iterator[Job | Result], options: Options, workers: int
) -> Generator[Result, None, None]:
    decoders = [DecoderProcess(options.timeout) for _ in range(workers)]
    idle: SimpleQueue[DecoderProcess] = SimpleQueue()
    for decoder in decoders:
        idle.put(decoder)

    cores, openmp = torch.get_num_threads(), ThreadpoolController().select(user_api="openmp")

    def work(job: Job, company: int) -> Result:
        decoder = idle.get()
        try:
            # Each file gets its share of the cores. Unlike torch's own switch, OpenMP's affects no other thread.
            with openmp.limit(limits=max(1, cores // company)):
                return run(pipe, decoder, job, options)
        finally:
            idle.put(decoder)

    # torch resets a thread's OpenMP count on first use, so that must come before the limit.
    pool = ThreadPoolExecutor(workers, "explicitscan", torch.get_num_threads)
    running: set[Future[Result]] = set()
    try:
        while True:
            starting: list[Job] = []
            while len(running) + len(starting) < workers and (job := next(jobs, None)) is not None:
                if isinstance(job, Result):
                    yield job
                else:
                    starting.append(job)
            running |= {pool.submit(work, job, len(running) + len(starting)) for job in starting}
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
    finally:
        for decoder in decoders:
            decoder.interrupt()
        pool.shutdown(cancel_futures=True)
        for decoder in decoders:
            decoder.close()
