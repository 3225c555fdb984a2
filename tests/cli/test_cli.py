import json
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from explicitscan import Report
from tests.films import make_film

WITH_TOY_MODELS = """
import sys, explicitscan, explicitscan.cli, tests.toy
explicitscan.Pipeline.from_pretrained = lambda *_, **__: tests.toy.pipeline()
sys.exit(explicitscan.cli.main())
"""


def test_scan_prints_a_table_and_writes_json(run, film):
    status, out, err = run("scan", film, "--output", "report.json", "--rating", "bbfc")
    assert (status, err) == (0, "")
    assert "00:00:02.0  00:00:06.0  fight" in out and "Likely a fight." in out and "Rating (BBFC): PG" in out
    assert len(Report.load("report.json").segments) == 2
    assert json.loads(run("scan", film, "--format", "json", "--no-summary")[1])["segments"][0]["summary"] is None


def test_exit_statuses(run, film):
    Path("cut.mp4").write_bytes(film.read_bytes()[:12_000])
    for action in ("review", "block"):
        Path(f"{action}.toml").write_text(f'[[rules]]\naction = "{action}"\ncategories = ["fight"]')
    assert run("scan", "gone.mp4") == (1, "", "explicitscan: error: gone.mp4: No such file or directory.\n")
    assert run("scan", film, "--format", "pdf")[0] == 2
    assert run("scan", "cut.mp4", "-o", "cut.json")[0] == run("export", "cut.json", "-f", "edl")[0] == 3
    assert run("scan", film, "--policy", "review.toml", "-o", "film.json")[0] == 4
    assert run("decide", "film.json", "--policy", "block.toml")[0] == 5
    assert run("scan", make_film(Path("calm.mp4")), "--policy", "block.toml")[0] == 0


def test_names_and_speech_cant_control_the_terminal(run):
    status, out, _ = run("scan", make_film(Path("\x1b[2J.mp4"), cues=[(0, 2, "[red]hurt")]))
    assert status == 0 and "[red]hurt" in out and "\x1b" not in out


def test_a_folder_ends_with_a_summary(run):
    make_film(Path("in/a.mp4"), red=[(0, 2)])
    make_film(Path("in/deep/a.mp4"))
    Path("in/bad.mp4").touch()
    status, out, err = run("scan", "in", "--output", "out")
    assert (status, out.splitlines()[-1]) == (1, "3 files: 2 scanned, 0 unchanged, 1 failed, 1 flagged, 0 incomplete")
    assert "bad.mp4: the file is empty" in err
    assert "0 scanned, 2 unchanged" in run("scan", "in", "--output", "out")[1]


def test_a_batch_of_one_counts_in_numbers(run):
    make_film(Path("in/a.mp4"), red=[(0, 2)])
    assert run("scan", "in")[1].splitlines()[-1] == "1 file: 1 scanned, 0 unchanged, 0 failed, 1 flagged, 0 incomplete"


def test_sensitivity_and_thresholds(run, film):
    _, out, _ = run("scan", film, "-f", "json", "--sensitivity", "LOW", "--threshold", "fight=0,999")
    report = Report.from_dict(json.loads(out))
    assert report.thresholds["fight"] == 0.999 and 0.5 < report.thresholds["riot"] < 0.999
    assert [segment.category for segment in report.segments] == ["explosion"]
    assert run("scan", film, "--threshold", "fight")[0] == 2
    assert "Did you mean 'fight'" in run("scan", film, "--threshold", "fihgt=0.7")[2]


def test_stopping_early_never_softens_a_policy(run):
    Path("p.toml").write_text('[[rules]]\naction = "review"\n[[rules]]\naction = "block"\ncategories = ["shooting"]')
    film = make_film(Path("long.mp4"), 100, red=[(0, 2)], blue=[(90, 94)])
    assert run("scan", film, "--policy", "p.toml", "--stop-at-first")[0] == 5


def test_redact(run, film):
    run("scan", film, "-o", "report.json")
    assert run("redact", "report.json", "-o", "short.mp4", "--cut")[:2] == (0, "Wrote short.mp4: 6.0 s cut.\n")
    assert "Nothing was flagged." in run("scan", "short.mp4")[1]


def test_finetune_then_evaluate(run, clips_csv):
    assert (
        run(
            "finetune", clips_csv, "--output", "tuned", "--fusion", "unified", "--epochs", 4, "--min-age", "swimming=17"
        )[0]
        == 0
    )
    assert "Rating (MPA): R" in run("scan", make_film(Path("blue.mp4"), blue=[(0, 4)]), "--model", "tuned")[1]
    status, out, _ = run("evaluate", clips_csv, "--model", "tuned", "--output", "figures")
    assert status == 0 and "macro 1.000" in out
    assert json.loads(Path("figures/metrics.json").read_text())["categories"]["swimming"]["support"] == 10


@pytest.mark.parametrize(("blow", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_batch_leaves_no_process_and_resumes(run, film, blow, status):
    Path("in").mkdir()
    for index in range(40):
        Path(f"in/{index}.mp4").write_bytes(film.read_bytes())
    command = [sys.executable, "-c", WITH_TOY_MODELS, "scan", Path("in").absolute(), "-o", Path("out").absolute()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], text=True, **pipes) as process:
        assert "fight" in process.stdout.readline()
        children = psutil.Process(process.pid).children()
        process.send_signal(blow)
        assert "Traceback" not in process.communicate()[1] and process.returncode == status
    left = psutil.wait_procs(children, timeout=5)[1]
    assert children and all(child.status() == psutil.STATUS_ZOMBIE for child in left)
    done = len(list(Path("out").glob("*.json")))
    assert f"{40 - done} scanned, {done} unchanged, 0 failed" in run("scan", "in", "-o", "out")[1]
