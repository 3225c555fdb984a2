import io
from dataclasses import asdict, replace

import av
import httpx
import numpy as np
import pytest

from explicitscan import ExplicitScanError, Report
from explicitscan.reviewing import ReviewServer
from tests.films import ffmpeg, found


@pytest.fixture
def saved(pipe, film, tmp_path):
    pipe.scan(film).save(tmp_path / "film.json")
    return tmp_path / "film.json"


@pytest.fixture
def client(saved):
    with ReviewServer(saved) as server, httpx.Client(trust_env=False, timeout=60) as client:
        client.server, client.base_url = server, server.url + client.get(server.url).headers["location"]
        client.headers["origin"] = f"http://127.0.0.1:{client.base_url.port}"
        yield client


def send(client, report, **decisions):
    put = list(map(asdict, report.review(**decisions).verdicts))
    return client.post("verdicts", json={"sha256": report.source.sha256, "changes": [{"put": put}]})


def test_only_that_browser_gets_only_those_files(client, film):
    origin, launch = client.headers["origin"], client.server.launch_url
    part = client.get("film", headers={"range": "bytes=10-19"})
    assert (part.status_code, part.content) == (206, film.read_bytes()[10:20])
    refused = [
        client.get(f"{origin}/"),
        client.get(f"{origin}/wrong/"),
        client.get("film", headers={"host": "example.org"}),
        client.post("verdicts", headers={"origin": "http://example.org"}),
    ]
    assert [response.status_code for response in refused] == [403] * 4
    assert client.get("film.json").status_code == client.get(f"{client.server.url}films/0/").status_code == 404
    assert [client.get(launch).status_code for _ in "12"] == [307, 403]


def test_a_report_cant_make_it_serve_other_files(client, saved, tmp_path):
    (tmp_path / "notes.txt").write_text("private")
    report = Report.load(saved)
    replace(report, source=replace(report.source, path=str(tmp_path / "notes.txt"))).save(saved)
    assert "not a media file" in client.get("").text and client.get("film").status_code == 409


def test_bad_changes_are_refused_and_lose_nothing(client, saved):
    report = Report.load(saved)
    send(client, report, reject=[0])
    backwards = {"start": 5, "end": 1, "categories": {"fight": "mild"}}
    assert client.post("verdicts", content="{").status_code == 400
    assert (
        "ends before"
        in client.post("verdicts", json={"sha256": report.source.sha256, "changes": [{"put": [backwards]}]}).text
    )
    assert (
        "different content" in send(client, replace(report, source=replace(report.source, sha256="0")), reject=[1]).text
    )
    assert Report.load(saved) == report.review(reject=[0])


def test_a_verdict_from_before_a_rescan_finds_its_segment(client, saved, pipe, film):
    before = Report.load(saved)
    pipe.replace(thresholds={"fight": 0.9999}).scan(film).save(saved)
    send(client, before, reject=[1])
    assert found(Report.load(saved)) == [] == Report.load(saved).unmatched


@pytest.mark.parametrize("name", ["film.mkv", "film.ts", "film.avi"])
def test_a_preview_shows_the_range_asked_for(client, saved, pipe, film, tmp_path, name):
    pipe.scan(ffmpeg("-i", film, "-c:v", "mpeg2video", "-r", 25, "-c:a", "ac3", "-ar", 48_000, tmp_path / name)).save(
        saved
    )
    data = client.get("preview", params={"start": 5, "end": 9}).content
    with av.open(io.BytesIO(data)) as preview:
        red = [frame.to_ndarray(format="rgb24")[..., 0].mean() > 150 for frame in preview.decode(video=0)]
    with av.open(io.BytesIO(data)) as preview:
        loud = [frame.time for frame in preview.decode(audio=0) if np.abs(frame.to_ndarray()).max() > 0.3]
    assert (len(red), sum(red) / 25, loud[0]) == pytest.approx((100, 1, 3), abs=0.2)
    assert client.get("thumbnail", params={"at": 5}).content.startswith(b"\xff\xd8")
    assert client.get("preview", params={"start": 0, "end": "nan"}).status_code == 400


def test_what_cant_be_reviewed_is_an_error_at_once(tmp_path):
    with pytest.raises(ExplicitScanError, match="holds no reports"), ReviewServer(tmp_path):
        pass
