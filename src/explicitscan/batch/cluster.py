"""A batch on a Ray cluster."""

import logging
import os
import tempfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from explicitscan.batch.isolation import DecoderProcess
from explicitscan.batch.jobs import Job, Options, Result, run
from explicitscan.errors import ExplicitScanError, MediaError, ModelError
from explicitscan.pipeline import Pipeline, storage
from explicitscan.report import Report

_FILES_A_TASK = 4
_CORES_A_WORKER = 2


class _Worker:
    """One pipeline, rebuilt from its saved files on the worker's own hardware."""

    def __init__(self, files: dict[str, bytes], custom: dict[str, Any], options: Options) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name, data in files.items():
                Path(folder, name).write_bytes(data)
            self._pipe = Pipeline.from_pretrained(folder, **custom)
        self._decoder, self._options = DecoderProcess(options.timeout), options

    def __call__(self, batch: dict[str, np.ndarray]) -> dict[str, list[Any]]:
        # Paths travel as hex, since Arrow can't hold a name that isn't UTF-8.
        source, output = (os.fsdecode(bytes.fromhex(batch[key][0])) for key in ("source", "output"))
        try:
            result = run(self._pipe, self._decoder, (source, Path(output)), self._options)
            state, error = "skipped" if result.skipped else "failed" if result.error else "done", result.error
        except ModelError as fatal:
            state, error = "fatal", fatal
        return {
            "index": [batch["index"][0]],
            "state": [state],
            "error": [str(error).encode("utf-8", "replace").decode()],
        }


def scan_on_cluster(
    pipe: Pipeline, planned: Iterator[Job | Result], options: Options, address: str, workers: int | None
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
    rows = [
        {"index": index, "source": _hex(source), "output": _hex(output)} for index, (source, output) in enumerate(jobs)
    ]
    with _connected(address) as ray:
        resources = ray.cluster_resources()
        cores, gpus = int(resources.get("CPU", 1)), int(resources.get("GPU", 0))
        count = min(workers or gpus or max(cores // _CORES_A_WORKER, 1), len(jobs))
        dataset = ray.data.from_items(rows, override_num_blocks=max(count, len(rows) // _FILES_A_TASK))
        dataset.context.enable_progress_bars = False
        scanned = dataset.map_batches(
            _Worker,
            fn_constructor_args=(files, storage.custom_parts(pipe), options),
            batch_size=1,
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=count, initial_size=count),
            num_cpus=max(min(_CORES_A_WORKER, cores // count), 1),
            num_gpus=int(gpus >= count),
        )
        for row in scanned.iter_rows():
            source, output = jobs[row["index"]]
            yield _result(source, output, row["state"], row["error"])


def _hex(path: str | Path) -> str:
    return os.fsencode(os.path.abspath(path)).hex()


def _result(source: str, output: Path, state: str, error: str) -> Result:
    if state == "fatal":
        raise ModelError(error)
    if state == "failed":
        return Result(source, error=MediaError(error))
    try:
        return Result(source, Report.load(output), output=output, skipped=state == "skipped")
    except ExplicitScanError as unread:
        return Result(source, error=ExplicitScanError(f"{unread} Is the output folder shared by every machine?"))


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """Ray, connected and with its usage statistics off. A connection that the caller made is used, and left open."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
        import ray.data
    except ImportError as error:
        raise ExplicitScanError("Scanning with Ray needs explicitscan's `ray` extra.") from error
    if ray.is_initialized():
        yield ray
        return
    try:
        with _on_loopback() if address == "local" else nullcontext():
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, include_dashboard=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise ExplicitScanError(f"Can't reach the Ray cluster at {address}: {error}") from error
    try:
        yield ray
    except ray.exceptions.RayError as error:
        raise ExplicitScanError(f"The Ray job failed, and a rerun will resume it: {error}") from error
    finally:
        ray.shutdown()


@contextmanager
def _on_loopback() -> Iterator[None]:
    """Ray runs any code that reaches its ports, and listens on a public address unless clusters are off."""
    from ray._private import ray_constants

    name, enabled = ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR, ray_constants.ENABLE_RAY_CLUSTER
    before = os.environ.get(name)
    os.environ[name], ray_constants.ENABLE_RAY_CLUSTER = "0", False
    try:
        yield
    finally:
        del os.environ[name]
        os.environ.update({} if before is None else {name: before})
        ray_constants.ENABLE_RAY_CLUSTER = enabled
