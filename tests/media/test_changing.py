"""A source that changes while it is scanned is never complete."""

import hashlib
import io
import os

import pytest

from tests.films import ffmpeg, make_film, srt


def during_the_scan(pipe, action):
    actions, prepare = [action], pipe.video_encoder.prepare

    def interrupt(window):
        if actions:
            actions.pop()()
        return prepare(window)

    pipe.video_encoder.prepare = interrupt


@pytest.fixture(params=["alone", "batch"])
def scan(request, pipe):
    return pipe.scan if request.param == "alone" else lambda source: next(iter(pipe.scan_many([source]))).report


@pytest.mark.parametrize("kind", ["path", "file", "memory"])
def test_a_file_that_is_still_being_written(pipe, scan, film, tmp_path, kind):
    path = ffmpeg("-i", film, "-t", 2, tmp_path / "a.ts")
    start = path.read_bytes()
    memory = io.BytesIO(start)

    def grow():
        with path.open("ab") as file:
            file.write(start)
        memory.seek(0, os.SEEK_END)
        memory.write(start)

    during_the_scan(pipe, grow)
    with path.open("rb") as file:
        report = scan({"path": path, "file": file, "memory": memory}[kind])
    (gap,) = report.gaps
    assert (gap.cause, gap.lasting) == ("the file is still being written", False)
    assert gap.start == pytest.approx(2, abs=0.2)
    assert report.source.sha256 == hashlib.sha256(start).hexdigest()


@pytest.mark.parametrize("how", ["overwritten", "replaced"])
def test_a_file_that_becomes_another(pipe, scan, film, tmp_path, how):
    path = make_film(tmp_path / "a.mp4")
    read = path.read_bytes()
    os.utime(path, (0, 0))

    def change():
        if how == "replaced":
            path.unlink()
        with path.open("r+b" if path.exists() else "wb") as file:
            file.write(film.read_bytes()[: len(read)])

    during_the_scan(pipe, change)
    report = scan(path)
    assert (0, "the file changed during the scan") in [(gap.start, gap.cause) for gap in report.gaps]
    assert report.source.sha256 == hashlib.sha256(read).hexdigest()


def test_a_sidecar_that_changes(pipe, scan, tmp_path):
    path = make_film(tmp_path / "a.mp4", cues=[(0, 1, "Hello.")])
    before = pipe.scan(path)
    during_the_scan(pipe, lambda: path.with_suffix(".srt").write_text(srt([(0, 1, "I will hurt you.")])))
    report = scan(path)
    assert [gap.cause for gap in report.gaps] == ["a subtitle file changed during the scan"]
    assert report.source.content_hash == before.source.content_hash


def test_a_file_that_is_only_moved_is_complete(pipe, tmp_path):
    path = make_film(tmp_path / "a.mp4")
    during_the_scan(pipe, lambda: path.rename(tmp_path / "b.mp4"))
    assert pipe.scan(path).complete
