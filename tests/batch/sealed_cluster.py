"""Starts a Ray head as the manual says, scans on it, and writes what happened. It refuses to run with a network."""

import fcntl
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from explicitscan import Report
from tests import toy
from tests.films import make_film

# Every Python process imports this, and writes down each host that it looks up.
_WATCH = """
import os, sys
def note(text):
    with open(os.environ["HOSTS_LOG"], "a") as log:
        print(text, file=log)
def watch(event, arguments):
    if event == "http.client.connect":
        note(f"host {arguments[1]}")
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        note(f"host {arguments[0]}")
note(f"process {' '.join(sys.orig_argv)}")
sys.addaudithook(watch)
"""


class Watched(toy.Colours):
    """Records which GPU its worker was given. Blue kills a worker once, and blue with red kills it always."""

    folder: Path

    def prepare(self, item):
        colours = super().prepare(item)
        (self.folder / "workers" / str(os.getpid())).write_text(os.environ.get("CUDA_VISIBLE_DEVICES", ""))
        red, green, blue = colours[0]
        if os.getpid() != 1 and blue > green + 0.2 and (red > green + 0.2 or not (self.folder / "died").exists()):
            (self.folder / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return colours


def seal():
    assert os.getpid() == 1 and [name for _, name in socket.if_nameindex()] == ["lo"]
    with socket.socket() as handle:
        fcntl.ioctl(handle, 0x8914, struct.pack("16sH14x", b"lo", 0x1))  # SIOCSIFFLAGS, IFF_UP


def start_head(folder, temporary):
    (folder / "sitecustomize.py").write_text(_WATCH)
    (folder / "ray_bootstrap_config.yaml").write_text("{}\n")
    os.environ |= {
        "HOME": str(folder),
        "RAY_USAGE_STATS_REPORT_URL": "",
        "HOSTS_LOG": str(folder / "hosts.log"),
        "PYTHONPATH": f"{folder}{os.pathsep}{os.environ['PYTHONPATH']}",
        # With no other interface, Ray must be told to stay on loopback.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    options = f"--head --port 6379 --disable-usage-stats --num-cpus 3 --num-gpus 2 --temp-dir {temporary}"
    for command in ("get-auth-token --generate", f"start {options} --object-store-memory 100000000"):
        subprocess.run([Path(sys.executable).with_name("ray"), *command.split()], check=True, stdout=subprocess.DEVNULL)


def scan(folder):
    encoder = Watched()
    encoder.folder = folder
    (folder / "workers").mkdir()
    films = [make_film(folder / f"in/{i}.mp4", 4, red=[(0, 2)], blue=[(2, 4)] * (i == 3)) for i in range(4)]
    make_film(folder / "in/deadly.mp4", 2, red=[(0, 2)], blue=[(0, 2)])
    (folder / "in/bad.mp4").write_bytes(b"junk")

    def run(sources, output, workers, device=None):
        for path in (folder / "workers").iterdir():
            path.unlink()
        pipe = toy.pipeline(video_encoder=encoder, device=device)
        results = list(pipe.scan_many(sources, output=folder / output, ray="127.0.0.1:6379", workers=workers))
        return results, sorted(path.read_text() for path in (folder / "workers").iterdir())

    gpus = {str(device): run(films[:3], str(device), count, device)[1] for device, count in ((None, 3), ("cpu", 1))}
    results, _ = run([folder / "in"], "out", 1)
    pipe = toy.pipeline(video_encoder=encoder)
    reports = [Report.load(folder / "out" / f"{film.name}.json") for film in films]
    return {
        "gpus": gpus,
        "errors": {Path(result.source).name: str(result.error) for result in results if result.error},
        "reports_equal_a_lone_scan": reports == list(map(pipe.scan, films)),
        "resumed": all(result.skipped for result in pipe.scan_many(films, output=folder / "out")),
    }


def main(folder):
    seal()
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        start_head(folder, temporary)
        outcome = scan(folder)
        time.sleep(0.5)
    log = (folder / "hosts.log").read_text().splitlines()
    hosts = {line.removeprefix("host ") for line in log if line.startswith("host ")}
    outcome["hosts"] = sorted(hosts - {"127.0.0.1", "localhost", "::1", "None", socket.gethostname()})
    outcome["watched_the_head"] = any("dashboard.py" in line for line in log)
    (folder / "outcome.json").write_text(json.dumps(outcome))


if __name__ == "__main__":
    # Workers import the encoder by its module's real name.
    from tests.batch import sealed_cluster

    sealed_cluster.main(Path(sys.argv[1]))
