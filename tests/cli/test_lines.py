import json
import subprocess
import sys

import pytest

from tests.films import make_film


@pytest.fixture
def stdin(monkeypatch):
    def pipe_in(path):
        cats.append(subprocess.Popen(["cat", path], stdout=subprocess.PIPE, text=True))
        monkeypatch.setattr(sys, "stdin", cats[-1].stdout)

    cats = []
    yield pipe_in
    for cat in cats:
        cat.communicate()


def test_standard_input_gives_a_line_for_each_segment(run, stdin, film, tmp_path):
    stdin(path := make_film(tmp_path / "a.ts", 12, red=[(2, 6)], loud=[(8, 10)]))
    status, out, _ = run("scan", "-", "--format", "jsonl")
    report = json.loads(run("scan", path, "--format", "json")[1])
    expected = [*({"type": "segment", **segment} for segment in report["segments"]), {"type": "end", "complete": True}]
    assert (status, list(map(json.loads, out.splitlines()))) == (0, expected) and len(expected) == 3
    stdin(film)
    assert "explosion" in run("scan", "-")[1]


def test_the_lines_say_what_was_not_examined(run, film, tmp_path):
    for _ in range(2):
        assert run("scan", film, "--output", "a.jsonl", "--time-limit", 0)[0] == 3
    gap, end = map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    assert "time limit" in gap["cause"] and end == {"type": "end", "complete": False}


@pytest.mark.parametrize("more", [["b.mp4", "-f", "jsonl"], ["-"], ["-f", "jsonl", "--stop-at-first"]])
def test_what_lines_cannot_do_is_refused(run, film, more):
    assert run("scan", film, *more)[0] == 2
