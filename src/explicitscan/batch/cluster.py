"""A batch on a Ray cluster that is already running.

We never start one: a Ray head asks cloud metadata addresses which provider it is on, and no option stops it.
"""

import logging
import math
import os
import tempfile
from collections import Counter, deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from explicitscan.batch.jobs import Job, Options, Result, run
from explicitscan.batch.scanner import Scanner
from explicitscan.errors import ExplicitScanError, MediaError, ModelError
from explicitscan.report import Report

_CORES_A_WORKER = 2
# A worker can die of something other than its file, such as a machine being withdrawn.
_TRIES = 3


class _Worker:
    """One pipeline, rebuilt from its saved files on the worker's own hardware."""

    def __init__(
        self, kind: type[Scanner], files: dict[str, bytes], arguments: dict[str, Any], options: Options
    ) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name, data in files.items():
                Path(folder, name).write_bytes(data)
            self._pipe = kind.from_pretrained(folder, **arguments)
        self._options = options

    def scan(self, source: str, output: str) -> tuple[str, str]:
        """What became of a file, and then either the error's text or where its report is in the shared folder."""
        try:
            result = run(self._pipe, (source, Path(output)), self._options)
        except ModelError as fatal:
            return "fatal", str(fatal)
        return "skipped" if result.skipped else "failed" if result.error else "done", str(result.error or result.output)


def check_address(address: str) -> None:
    """Refuse each way of naming a cluster that would make Ray start one."""
    meant = (os.environ.get("RAY_ADDRESS") or address) if address == "auto" else address
    if meant.strip() in ("", "local"):
        raise ExplicitScanError(
            f"explicitscan doesn't start Ray, so it can't use the address {meant!r}. On one machine, leave out `ray` "
            "and set `workers`. For a cluster, start it yourself and pass its address."
        )


def scan_on_cluster(
    pipe: Scanner, planned: Iterator[Job | Result], options: Options, address: str, workers: int | None
) -> Generator[Result, None, None]:
    jobs: list[Any] = []
    for job in planned:
        if isinstance(job, Result):
            yield job
        else:
            jobs.append(job)
    if not jobs:
        return
    with tempfile.TemporaryDirectory() as folder:
        pipe.save_pretrained(folder)
        files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    # Ray shows each worker only its own GPU, so a device's index means nothing there.
    device = None if pipe.device in (None, "auto") else torch.device(pipe.device).type
    with _connected(address) as ray:
        count, needs = _share_out(ray.cluster_resources(), device, workers, len(jobs))
        recipe = [ray.put(part) for part in (type(pipe), files, pipe.custom_parts() | {"device": device}, options)]
        actor = ray.remote(**needs)(_Worker)
        yield from _work_through(ray, jobs, count, lambda: actor.remote(*recipe))


def _share_out(resources: dict[str, float], device: str | None, workers: int | None, files: int) -> tuple[int, Any]:
    """How many workers to start, and what each asks Ray for."""
    cores, gpus = int(resources.get("CPU", 1)), int(resources.get("GPU", 0)) if device in (None, "cuda") else 0
    if device == "cuda" and not gpus:
        raise ExplicitScanError("The device is cuda, and the Ray cluster has no GPU.")
    count = min(workers or gpus or max(cores // _CORES_A_WORKER, 1), files, cores)
    # Workers that outnumber the GPUs each claim a part of one, so that Ray spreads them. It counts in 10,000ths.
    share = math.floor(10_000 / math.ceil(count / gpus)) / 10_000 if gpus else 0
    return count, {"num_cpus": min(_CORES_A_WORKER, cores // count), "num_gpus": share}


def _work_through(ray: Any, jobs: list[Any], count: int, start_worker: Any) -> Iterator[Result]:
    """Give each worker one file at a time, so that a worker's death can be laid at one file's door."""
    waiting, deaths = deque(range(len(jobs))), Counter[int]()
    idle = [start_worker() for _ in range(count)]
    running: dict[Any, tuple[Any, int]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < count:
                worker, index = idle.pop() if idle else start_worker(), waiting.popleft()
                running[worker.scan.remote(*map(os.path.abspath, jobs[index]))] = worker, index
            (answer,), _ = ray.wait(list(running))
            worker, index = running.pop(answer)
            source = jobs[index][0]
            try:
                state, detail = ray.get(answer)
            except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError) as death:
                if getattr(death, "actor_init_failed", False):
                    raise
                ray.kill(worker)
                deaths[index] += 1
                if deaths[index] < _TRIES:
                    waiting.append(index)
                else:
                    yield Result(source, error=MediaError(f"{source}: its worker died on each of {_TRIES} tries."))
            else:
                idle.append(worker)
                yield _result(source, state, detail)
    finally:
        for worker in (*idle, *(worker for worker, _ in running.values())):
            ray.kill(worker)


def _result(source: str, state: str, detail: str) -> Result:
    if state == "fatal":
        raise ModelError(detail)
    if state == "failed":
        return Result(source, error=MediaError(detail))
    try:
        return Result(source, Report.load(detail), output=Path(detail), skipped=state == "skipped")
    except ExplicitScanError as unread:
        return Result(source, error=ExplicitScanError(f"{unread} Is the output folder shared by every machine?"))


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """Ray, connected. A connection that the caller made is used, and left open."""
    try:
        import ray
    except ImportError as error:
        raise ExplicitScanError("Scanning with Ray needs explicitscan's `ray` extra.") from error
    own = not ray.is_initialized()
    if own:
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise ExplicitScanError(f"Can't reach the Ray cluster at {address}: {error}") from error
    try:
        yield ray
    except ray.exceptions.RayError as error:
        raise ExplicitScanError(f"The Ray job failed, and a rerun will resume it: {error}") from error
    finally:
        if own:
            ray.shutdown()
