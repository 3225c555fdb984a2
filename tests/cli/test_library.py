import csv
import gc
import json
import shutil
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue

import httpx
import pytest
from PIL import Image

from explicitscan import Report
from explicitscan.library import read_library
from explicitscan.reviewing import ReviewServer
from explicitscan.training import Dataset
from tests.films import found, make_film


@pytest.fixture
def library(run, pipe):
    """Two films and their reports, as a batch leaves them."""
    pipe.scan(make_film(Path("films/Calm/calm.mp4"))).save("reports/Calm/calm.mp4.json")
    pipe.scan(make_film(Path("films/=Rough.mp4"), 8, red=[(0, 2)], blue=[(4, 6)])).save("reports/=Rough.mp4.json")


def review(path="reports/=Rough.mp4.json", **decisions):
    Report.load(path).review(**decisions).save(path)


def skips(path):
    return [line for line in Path(path).read_text().splitlines() if not line.startswith("##")]


def test_artwork_indexes_and_exclusions_are_left_out(run):
    for name in ("Film/film.mp4", "Film/Extras/a.mp4", "Film/film-trailer.mp4", "@eaDir/x.mp4", "Show/Season 1/e.mp4"):
        make_film(Path("in", name), 1)
    artwork = [
        "Film/poster.jpg",
        "Film/film-fanart.jpg",
        "Film/film.jpg",
        "Film/thumbs/1.jpg",
        "Show/season01-poster.jpg",
    ]
    photos = ["Film/holiday.jpg", "Photos/cover.jpg"]
    for path in (Path("in", name) for name in artwork + photos):
        path.parent.mkdir(exist_ok=True)
        Image.new("RGB", (32, 32)).save(path)
    status, out, _ = run("scan", "in", "-o", "out", "--exclude", "extras/", "--exclude", "*-TRAILER.*")
    scanned = {path.relative_to("out").as_posix().removesuffix(".json") for path in Path("out").rglob("*.json")}
    assert (status, scanned) == (0, {"Film/film.mp4", "Show/Season 1/e.mp4", *photos})
    assert "Left out: 8 " in out
    assert "12 files: 8 scanned" in run("scan", "in", "-o", "out", "--all-files")[1]


def test_skip_files_land_beside_the_films_and_follow_a_review(run, library):
    assert run("export", "reports", "-f", "edl", "--target", "PG")[0] == 0
    assert (skips("films/=Rough.edl"), skips("films/Calm/calm.edl")) == (["4.000 6.000 0"], [])
    review(reject=[1], add=[(6, 7, "abuse")])
    run("export", "reports", "-f", "edl", "--target", "PG")
    assert skips("films/=Rough.edl") == ["6.000 7.000 0"]
    assert "0 scanned, 2 unchanged" in run("scan", "films", "-o", "reports", "-f", "edl")[1]
    assert skips("reports/=Rough.edl") == ["0.000 2.000 0", "6.000 7.000 0"]


@pytest.mark.parametrize("ours", [True, False])
def test_a_skip_file_that_someone_wrote_or_edited_is_never_replaced(run, library, ours):
    if ours:
        run("export", "reports", "-f", "edl")
    with Path("films/=Rough.edl").open("a") as file:
        file.write("7.0 7.5 1\n")
    before = Path("films/=Rough.edl").read_text()
    status, _, err = run("export", "reports", "-f", "edl")
    assert status == 1 and "=Rough.edl" in err and Path("films/Calm/calm.edl").exists()
    # The second scan puts the first one's files aside.
    for sensitivity in ("low", "high") if ours else ():
        assert run("scan", "films", "-o", "films", "-f", "edl", "--sensitivity", sensitivity)[0] == 1
    assert Path("films/=Rough.edl").read_text() == before


def test_two_films_never_share_a_skip_file(run):
    make_film(Path("in/film.mkv"), red=[(0, 2)])
    make_film(Path("in/film.mp4"))
    run("scan", "in", "-o", "out")
    assert "film.mp4 would share it" in run("export", "out", "-f", "edl")[2]
    assert len(skips("in/film.edl")) == 1


def test_nothing_is_written_beside_a_film_that_has_changed(run, library):
    make_film(Path("films/Calm/calm.mp4"), red=[(0, 2)])
    assert "has changed since" in run("export", "reports", "-f", "nfo")[2]
    assert not Path("films/Calm/calm.nfo").exists()


def test_nfos_go_where_the_player_already_looks(run, library):
    Path("films/Calm/movie.nfo").write_text("<movie><title>Calm</title></movie>")
    Path("films/=Rough.nfo").write_text("<movie><mpaa>R</mpaa></movie>")
    assert "already rated R" in run("export", "reports", "-f", "nfo", "-o", "out", "--rating", "bbfc")[1]
    assert "<title>Calm</title><mpaa>U</mpaa>" in Path("out/Calm/calm.nfo").read_text()
    run("export", "reports", "-f", "nfo")
    assert "<mpaa>G</mpaa>" in Path("films/Calm/movie.nfo").read_text() and not Path("films/Calm/calm.nfo").exists()


def test_the_overview_lists_every_film_and_every_failure(run, library):
    review(reject=[0])
    whole = Path("reports/Calm/calm.mp4.json").read_text()
    Path("reports/cut.mp4.json").write_text(whole[:-20])
    Path("reports/other.json").write_text('{"title": "Not ours"}')
    Path("p.toml").write_text('[[rules]]\naction = "block"\nmin_age = 12')
    assert run("export", "reports", "-f", "html", "--rating", "bbfc", "--policy", "p.toml")[0] == 1
    rows = list(csv.DictReader(Path("reports/overview.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["film"], row["rating"], row["decision"], row["review"]) for row in rows] == [
        ("'=Rough.mp4", "12", "block", "1 of 2 reviewed"),
        ("Calm/calm.mp4", "U", "allow", "nothing flagged"),
        ("cut.mp4", "not rated", "", ""),
    ]
    assert 'href="./Calm/calm.mp4.html"' in Path("reports/overview.html").read_text()
    Path("reports/cut.mp4.json").unlink()
    Path("reports/Calm/calm.mp4.json").write_text(json.dumps(json.loads(whole), indent=2, sort_keys=True), "utf-16")
    assert run("overview", "reports")[0] == 0 and "PG-13" in Path("reports/overview.html").read_text()
    assert run("decide", "reports", "--policy", "p.toml")[1].endswith("reports: 1 allow, 0 review, 1 block\n")


def test_a_film_whose_name_is_not_utf8_is_listed(library):
    report = Report.load("reports/=Rough.mp4.json")
    source = replace(report.source, path="/films/caf\udce9.mp4")
    replace(report, source=source).save("reports/=Rough.mp4.json")
    assert read_library("reports")[0].source == source and gc.isenabled()


def overview(run):
    status = run("overview", "reports")[0]
    return status, list(csv.DictReader(Path("reports/overview.csv").read_text("utf-8-sig").splitlines()))


def listed(run):
    status, rows = overview(run)
    return status, [(row["film"], row["rating"]) for row in rows]


def break_film(name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(b"junk")


def test_a_film_whose_scan_failed_is_a_failure_in_every_command(run):
    make_film(Path("films/calm.mp4"), 1)
    break_film("films/=<b>.mp4")
    Path("p.toml").write_text('[[rules]]\naction = "block"\nmin_age = 12')
    error = run("scan", "films", "-o", "reports")[2].splitlines()[0].removeprefix("explicitscan: error: ")
    status, (row, _) = overview(run)
    assert (status, row["film"], row["rating"], row["min_age"]) == (1, "'=<b>.mp4", "not rated", "")
    assert (row["reasons"], row["path"]) == (f"The scan failed: {error}", str(Path("films/=<b>.mp4").absolute()))
    with ReviewServer("reports") as server:
        served = httpx.get(server.url, trust_env=False, timeout=60).text
    for page in (Path("reports/overview.html").read_text(), served):
        assert "2 films: 1 G · 1 failed to scan" in page and "The scan failed" in page and "=<b>" not in page
    assert served.count('href="films/') == 1
    for command in ("export -f edl", "redact -o clean", "decide --policy p.toml"):
        status, out, err = run(*command.split(), "reports")
        assert status == 1 and error in err and "1 of 2 failed" in err
    assert out.endswith("reports: 1 allow, 0 review, 0 block, 1 failed\n")
    assert [path.name for path in (*Path("films").glob("*.edl"), *Path("clean").iterdir())] == ["calm.edl", "calm.mp4"]


@pytest.mark.parametrize("remedy", ["batch", "alone", "move", "delete"])
def test_a_failure_is_listed_once_until_it_is_put_right(run, remedy):
    for name in ("a", "b"):
        make_film(Path(f"films/{name}.mp4"), 1)
    run("scan", "films", "-o", "reports")
    break_film("films/b.mp4")
    for _ in range(2):
        run("scan", "films", "-o", "reports")
        assert listed(run) == (1, [("a.mp4", "G"), ("b.mp4", "not rated")])
    # It may only be unmounted.
    Path("films").rename("away")
    assert listed(run)[0] == 1
    folder = Path("away") if remedy == "move" else Path("away").rename("films")
    (folder / "b.mp4").unlink()
    if remedy == "delete":
        assert listed(run) == (0, [("a.mp4", "G")])
        return
    make_film(folder / "b.mp4", 1)
    run("scan", *(("films/b.mp4", "-o", "reports/b.mp4.json") if remedy == "alone" else (folder, "-o", "reports")))
    assert listed(run) == (0, [("a.mp4", "G"), ("b.mp4", "G")])


def test_films_of_one_name_fail_and_are_mended_apart(run):
    for folder in "ab":
        break_film(f"{folder}/film.mp4")
        run("scan", folder, "-o", "reports")
    assert [rating for _, rating in listed(run)[1]] == ["not rated"] * 2
    make_film(Path("b/film.mp4"), 1)
    run("scan", "b", "-o", "reports")
    assert {(Path(row["path"]).parent.name, row["rating"]) for row in overview(run)[1]} == {
        ("a", "not rated"),
        ("b", "G"),
    }
    make_film(Path("a/film.mp4"), 1)
    run("scan", "a", "-o", "reports")
    assert [rating for _, rating in listed(run)[1]] == ["G"] * 2


def test_only_a_missing_report_is_a_failed_scan(run):
    make_film(Path("reports/calm.mp4"), 1)
    break_film("reports/torn.mp4")
    for name in ("calm.edl", "calm.mp4.failed.log", "torn.mp4.failed.log"):
        Path("reports", name).write_text("Someone else's")
    for _ in range(2):
        assert "2 files: 0 scanned, 0 unchanged, 2 failed" in run("scan", "reports", "-o", "reports", "-f", "edl")[1]
    assert [rating for _, rating in listed(run)[1]] == ["G", "not rated"]
    assert {path.read_text() for path in Path("reports").glob("*.mp4.failed.log")} == {"Someone else's"}


def test_a_folder_is_redacted_to_a_target_and_checked(run, library):
    status, out, _ = run("redact", "reports", "-o", "clean", "--target", "PG", "--cut")
    assert status == 0 and "A scan of the copy rates it PG." in out
    assert "Rating (MPA): PG\n" in run("scan", "clean/=Rough.mp4")[1] and Path("clean/Calm/calm.mp4").exists()


def test_a_batch_never_discards_verdicts(run, library):
    review(reject=[0], confirm=[1], add=[(7, 8, "riot")])
    out = run("scan", "films", "-o", "reports", "--threshold", "shooting=0.9999")[1]
    assert "No longer matches a segment: confirm shooting at 00:00:04.000" in out
    expected = [("shooting", 4, 6), ("riot", 7, 8)]
    assert found(Report.load("reports/=Rough.mp4.json")) == expected
    # The film is swapped for another, comes back, and is renamed.
    shutil.move("films/=Rough.mp4", "away.mp4")
    make_film(Path("films/=Rough.mp4"), 8, red=[(0, 2)])
    run("scan", "films", "-o", "reports")
    assert not Report.load("reports/=Rough.mp4.json").verdicts
    for name in ("=Rough.mp4", "renamed.mp4"):
        shutil.copy("away.mp4", f"films/{name}")
        run("scan", "films", "-o", "reports")
        assert found(Report.load(f"reports/{name}.json")) == expected


def test_one_rescan_keeps_its_verdicts(run, film):
    run("scan", film, "-o", "r.json")
    review("r.json", reject=[0, 1])
    status, out, err = run("scan", film, "-o", "r.json", "--no-summary")
    assert (status, err) == (0, "") and "2 of 2 reviewed" in out and "Rating (MPA): G" in out


def test_a_library_that_moves_with_its_reports_still_works(run, library):
    review(reject=[0])
    Path("moved").mkdir()
    for name in ("films", "reports"):
        shutil.move(name, "moved")
    assert run("export", "moved/reports", "-f", "edl")[0] == 0 and Path("moved/films/=Rough.edl").exists()
    (example,) = Dataset.load("moved/reports")
    assert (example.source, example.rejected) == (Path("moved/films/=Rough.mp4").absolute(), ("fight",))


def test_review_opens_a_browser_and_ends_with_ctrl_c(run, film, monkeypatch):
    opened, pages = SimpleQueue(), []

    def look_and_stop(server):
        pages.append(httpx.get(opened.get(timeout=60), follow_redirects=True, trust_env=False, timeout=60).text)
        raise KeyboardInterrupt

    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr(ReviewServer, "wait", look_and_stop)
    run("scan", film, "-o", "r.json")
    status, out, _ = run("review", "r.json", "--rating", "bbfc")
    assert status == 0 and "http://127.0.0.1:" in out and "BBFC" in pages[0]
