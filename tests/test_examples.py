"""Each example, and each Python block of the README and the docs, runs as written."""

import asyncio
import re
import runpy
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from unittest import mock

import httpx
import pytest
from fastapi.testclient import TestClient

from explicitscan import Pipeline
from explicitscan.report import Source
from tests.films import make_film
from tests.reports import make_report, make_segment

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "examples" / "sample.mp4"
PAGES = [path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if "```python\n" in path.read_text()]


@pytest.fixture(autouse=True)
def _loaded_once(default_pipe, monkeypatch, tmp_path):
    """Every default pipeline shares the session's models."""
    load = Pipeline.from_pretrained
    monkeypatch.setattr(
        Pipeline,
        "from_pretrained",
        lambda name=None, **given: load(name, **given) if name else default_pipe.replace(**given),
    )
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def gate(monkeypatch, **settings):
    for name, value in settings.items():
        monkeypatch.setenv(f"GATE_{name}", str(value))
    return runpy.run_path(str(ROOT / "examples" / "upload_gate.py"))["app"]


def test_upload_gate(tmp_path, monkeypatch):
    uploads = SAMPLE.read_bytes(), make_film(tmp_path / "calm.mp4").read_bytes(), b"junk", bytes(5_000_001)
    with TestClient(gate(monkeypatch, MAX_BYTES=5_000_000)) as client:
        flagged, calm, junk, huge = (client.post("/uploads", files={"file": ("my.mp4", data)}) for data in uploads)
    assert (flagged.json()["action"], calm.json()["action"], huge.status_code) == ("review", "allow", 413)
    assert junk.status_code == 422 and junk.json()["detail"].startswith("my.mp4: not a media file")


def test_upload_gate_when_it_is_full_or_out_of_time(monkeypatch):
    full, hurried = (TestClient(gate(monkeypatch, REQUESTS=count, SCAN_SECONDS=0)) for count in (0, 1))
    assert full.post("/uploads", files={"file": b"junk"}).status_code == 503
    answer = hurried.post("/uploads", files={"file": SAMPLE.read_bytes()}).json()
    assert answer["action"] == "review" and "time limit" in answer["reasons"][0]


def test_upload_gate_stops_when_the_client_leaves(monkeypatch, caplog):
    request = httpx.Request("POST", "http://gate/uploads", files={"file": SAMPLE.read_bytes()})
    messages, sent = [{"type": "http.disconnect"}, {"type": "http.request", "body": request.read()}], []
    scope = {"type": "http", "method": "POST", "path": "/uploads", "query_string": b""}
    scope["headers"] = [(name.lower(), value) for name, value in request.headers.raw]

    async def receive():
        return messages.pop()

    async def send(message):
        sent.append(message)

    asyncio.run(gate(monkeypatch)(scope, receive, send))
    assert sent[0]["status"] == 499 and "the scan was cancelled" in caplog.text


def test_decoded_frames(run):
    pytest.importorskip("decord")
    assert run("decoded_frames.py", SAMPLE) == "decord: ['threat', 'explosion', 'profanity']\nNumPy: ['explosion']\n"


def test_category_in_words(run):
    assert re.match("fire from (8|9|10|11) to 12 s", run("category_in_words.py", SAMPLE, "out"))


def test_add_nudity_with_a_stand_in_classifier(run):
    printed = run("add_nudity.py", SAMPLE, "microsoft/resnet-50", "volcano")
    assert re.fullmatch(r"nudity from (8|9|10) to (11|12) s\nNC-17: block\n", printed)


def test_custom_head(run, clips_csv):
    before, after = re.findall(r"macro ([\d.]+)", run("custom_head.py", clips_csv, "out"))
    assert before == after and float(after) > 0.85


def test_a_rejected_segment_is_no_longer_flagged(run):
    report = make_report([make_segment(8, 12, "explosion")], source=Source(str(SAMPLE), None, 16))
    report.review(reject=[0]).save("film.json")
    assert run("correct_and_finetune.py", "out", "film.json").startswith("0 of")
    report = Pipeline.from_pretrained("out").scan(SAMPLE, summarize=False)
    assert [segment.category for segment in report.segments] == ["threat", "profanity"]


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_the_manuals_code(page, clips_csv):
    shutil.copytree(clips_csv.parent, ".", dirs_exist_ok=True)
    shutil.copy(SAMPLE, "film.mp4")
    shutil.copy(ROOT / "examples" / "policy.toml", ".")
    make_film(Path("library/calm.mp4"))
    code = "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))
    names = {"__name__": "manual"}
    with mock.patch("huggingface_hub.HfApi", autospec=True):
        exec(compile(code, page.name, "exec"), names)
    assert len(names) > 2


def test_the_manual_builds_strictly(tmp_path):
    shutil.copytree(ROOT / "docs", "docs")
    shutil.copy(ROOT / "mkdocs.yml", ".")
    subprocess.run([Path(sys.executable).with_name("zensical"), "build", "--strict"], check=True)
    assert "from_pretrained" in Path("site/api/index.html").read_text()


def test_the_wheel_scans_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", ".", ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert "explicitscan/py.typed" in wheel.namelist()
        wheel.extractall()
    code = "import explicitscan.cli as cli; print(cli.__file__); raise SystemExit(cli.main())"
    command = [sys.executable, "-c", code, "scan", SAMPLE, "--no-summary", "--output", "review.html"]
    assert subprocess.run(command, check=True, capture_output=True, text=True).stdout.startswith(str(tmp_path))
    assert "explosion" in Path("review.html").read_text()
