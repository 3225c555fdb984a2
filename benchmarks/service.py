"""The upload example under load, on loopback: python -m benchmarks.service"""

import asyncio
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import psutil

from benchmarks.footage import Footage
from benchmarks.interfaces import EXAMPLES
from benchmarks.timing import timed
from explicitscan import MediaError, Pipeline, Policy
from recipes.build import arguments
from recipes.shared_data import read_table

UPLOADS, AT_ONCE = 200, 8
# One in ten is damaged, and one in ten is a long film whose sender leaves after this many seconds.
_LEAVES_AFTER = 0.5


def use_of(process: psutil.Process) -> tuple[float, int]:
    """The resident MiB and the open files of a process and its children."""
    family = [process, *process.children()]
    return sum(x.memory_info().rss for x in family) / 2**20, sum(x.num_fds() for x in family)


def uploads(footage: Footage, folder: Path) -> list[Path | None]:
    """None stands for one that is abandoned."""
    rng = np.random.default_rng(0)
    rows = [row for kind in ("video", "audio") for row in read_table(footage.data, kind) if row.source != "long"]
    sources = [EXAMPLES / "sample.mp4", *(Path(rows[i].item) for i in rng.permutation(len(rows)))]
    paths: list[Path | None] = []
    for index, source in enumerate(sources[:UPLOADS]):
        data = source.read_bytes()
        if index % 10 == 3:
            third = len(data) // 3
            data = (data[: 2 * third], data[:third] + rng.bytes(third) + data[2 * third :], b"junk")[index % 3]
        (path := folder / f"{index}{source.suffix}").write_bytes(data)
        paths.append(None if index % 10 == 7 else path)
    return paths


@contextmanager
def serving() -> Iterator[tuple[str, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", "uvicorn", "upload_gate:app", "--fd", str(listener.fileno())]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=EXAMPLES, pass_fds=[listener.fileno()], **quiet) as server:
            try:
                address = f"http://127.0.0.1:{listener.getsockname()[1]}"
                httpx.get(f"{address}/docs", timeout=120, trust_env=False)
                yield address, psutil.Process(server.pid)
            finally:
                server.terminate()


async def send_all(address: str, paths: list[Path | None], long: bytes, server: psutil.Process) -> dict[Path, object]:
    answers, turns = {}, asyncio.Semaphore(AT_ONCE)

    async def send(index: int, path: Path | None) -> None:
        async with turns:
            if path:
                reply = await client.post("/uploads", files={"file": (path.name, path.read_bytes())})
                answers[path] = reply.json()
            else:
                with suppress(TimeoutError):
                    await asyncio.wait_for(client.post("/uploads", files={"file": long}), _LEAVES_AFTER)
        if index % 50 == 49:
            with suppress(psutil.Error):
                print("After {} uploads: {:.0f} MiB, {} open files".format(index + 1, *use_of(server)), flush=True)

    async with httpx.AsyncClient(base_url=address, timeout=600, trust_env=False) as client:
        await asyncio.gather(*(send(index, path) for index, path in enumerate(paths)))
    return answers


def lone_answer(pipe: Pipeline, policy: Policy, path: Path) -> object:
    try:
        report = pipe.scan(path.read_bytes(), summarize=False, stop_at_first=policy, name=path.name)
    except MediaError as error:
        return {"detail": str(error)}
    decision = policy.decide(report)
    return {"action": decision.action, "reasons": decision.reasons, "rating": str(report.rating)}


def main(footage: Footage, folder: Path) -> None:
    paths, long = uploads(footage, folder), footage.action().read_bytes()
    with serving() as (address, server):
        print("At the start: {:.0f} MiB, {} open files".format(*use_of(server)))
        start = time.perf_counter()
        answers = asyncio.run(send_all(address, paths, long, server))
        served = time.perf_counter() - start
        print("Twice more, to see whether memory has settled:")
        for _ in range(2):
            asyncio.run(send_all(address, paths, long, server))
        time.sleep(1)
        print(f"A second later it uses {server.cpu_percent(1):.0f}% of a core")
        print("At the end: {:.0f} MiB, {} open files".format(*use_of(server)))
    pipe, policy = Pipeline.from_pretrained().warm_up(summarize=False), Policy.load(EXAMPLES / "policy.toml")
    batch = timed(lambda: list(pipe.scan_many(answers, summarize=False, stop_at_first=policy)))
    same = sum(answer == lone_answer(pipe, policy, path) for path, answer in answers.items())
    errors = sum("detail" in answer for answer in answers.values())
    print(f"{same} of {len(answers)} answers equal a lone scan's, and {errors} are errors.")
    print(f"Served in {served:.1f} s, against {batch:.1f} s for a batch of those: {batch / served:.0%}")


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        main(Footage(options.data, options.work), Path(temporary))
