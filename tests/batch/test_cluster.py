import os
from pathlib import Path

import psutil
import pytest

from explicitscan import Report
from tests import toy
from tests.films import make_film

pytest.importorskip("ray")


def listening():
    family = {process.pid for process in (psutil.Process(), *psutil.Process().children(recursive=True))}
    return {c.laddr.ip for c in psutil.net_connections("tcp") if c.status == psutil.CONN_LISTEN and c.pid in family}


def test_a_local_cluster_survives_a_killed_worker_and_resumes(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    encoder = toy.Fatal()
    encoder.marker = tmp_path / "alive"
    encoder.marker.touch()
    pipe = toy.pipeline(video_encoder=encoder)
    films = [make_film(tmp_path / f"in/{i}.mp4", 4, red=[(0, 2)], blue=[(2, 4)] * (i == 3)) for i in range(6)]
    (tmp_path / "in/bad.mp4").write_bytes(b"junk")

    running = pipe.scan_many([tmp_path / "in"], output=tmp_path / "out", ray="local")
    results = [next(running)]
    assert listening() and listening() <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    results += running
    assert not encoder.marker.exists() and os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
    assert len(results) == 7 and [result.source.name for result in results if result.error] == ["bad.mp4"]
    assert [Report.load(tmp_path / "out" / f"{film.name}.json") for film in films] == list(map(pipe.scan, films))
    assert all(result.skipped for result in pipe.scan_many(films, output=tmp_path / "out"))
