"""Ray runs only inside a network namespace that has loopback alone. See `sealed_cluster.py`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from explicitscan import ExplicitScanError
from tests.films import program

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    pytest.importorskip("ray")
    # Every process inside ends with the first.
    seal = [program("unshare"), "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if subprocess.run([*seal, "true"], capture_output=True).returncode:
        pytest.skip("a network namespace can't be made here")
    folder = tmp_path_factory.mktemp("cluster")
    command = [*seal, sys.executable, "-m", "tests.batch.sealed_cluster", folder]
    paths = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    subprocess.run(command, env=os.environ | {"PYTHONPATH": paths}, check=True, timeout=400)
    return json.loads((folder / "outcome.json").read_text())


def test_no_process_asks_for_any_other_host(outcome):
    assert outcome["watched_the_head"] and outcome["hosts"] == []


def test_a_killed_worker_is_replaced_and_a_file_that_always_kills_is_given_up(outcome):
    assert outcome["reports_equal_a_lone_scan"] and outcome["resumed"]
    assert sorted(outcome["errors"]) == ["bad.mp4", "deadly.mp4"]
    assert "its worker died on each of 3 tries" in outcome["errors"]["deadly.mp4"]


def test_workers_that_outnumber_the_gpus_are_spread_and_the_device_reaches_them(outcome):
    assert outcome["gpus"] == {"None": ["0", "0", "1"], "cpu": [""]}


@pytest.mark.parametrize(("address", "variable"), [("local", ""), ("", ""), ("auto", "local")])
def test_an_address_that_would_start_a_cluster_is_refused(pipe, film, tmp_path, monkeypatch, address, variable):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setenv("RAY_ADDRESS", variable)
    with pytest.raises(ExplicitScanError, match=r"doesn't start Ray.*`workers`"):
        pipe.scan_many([film], output=tmp_path, ray=address)
