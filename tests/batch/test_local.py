import shutil
import signal
from unittest import mock

import psutil
import pytest

from explicitscan import MediaError, Report
from tests.films import found, make_clip, make_film, srt


def decoders():
    return [child for child in psutil.Process().children() if "explicitscan.media.isolated.decoder" in child.cmdline()]


@pytest.fixture
def library(tmp_path):
    for index, name in enumerate(("a/film.mp4", "b/film.mp4", "b/film.mkv")):
        make_film(tmp_path / "library" / name, 6, red=[(2 * index, 2 * index + 2)])
    return tmp_path / "library"


def test_each_source_gets_the_same_report_as_alone_or_its_error(pipe, film, tmp_path):
    good = [film, film.read_bytes(), film.read_bytes()[:12_000], make_clip(4, red=[(0, 2)])]
    results = list(pipe.scan_many([tmp_path / "gone.mp4", b"junk", 7, *good]))
    assert [type(result.error) for result in results if not result.report] == [MediaError] * 3
    assert not decoders()
    assert [next(r.report for r in results if r.source is source) for source in good] == list(map(pipe.scan, good))


def test_files_of_one_name_never_collide(pipe, library, tmp_path):
    for sources in ([library], [library / "a/film.mp4", library / "b/film.mp4"]):
        results = list(pipe.scan_many(sources, output=tmp_path / f"out{len(sources)}", format="vtt"))
        assert all(Report.load(result.output).source.path == str(result.source) for result in results)
        assert all(result.output.with_suffix(".vtt").exists() for result in results)


def test_a_rerun_skips_only_what_is_unchanged(pipe, library, tmp_path):
    def rescanned(pipe=pipe, **options):
        results = pipe.scan_many([library], output=tmp_path / "out", **options)
        return sorted(str(result.source.relative_to(library)) for result in results if not result.skipped)

    everything = rescanned()
    assert (len(everything), rescanned()) == (3, [])
    make_film(library / "a/film.mp4", 6)
    assert rescanned() == ["a/film.mp4"]
    (library / "a/film.en.srt").write_text(srt([(0, 1, "Hello")]))
    assert rescanned() == ["a/film.mp4"]
    (tmp_path / "out/b/film.mkv.json").write_text("{")
    assert rescanned() == ["b/film.mkv"]
    assert rescanned(summarize=False) == everything
    assert rescanned(pipe.replace(rating="bbfc"), summarize=False) == []
    assert Report.load(tmp_path / "out/b/film.mkv.json").rating.system == "bbfc"
    assert rescanned(pipe.replace(rating="bbfc", sensitivity="low"), summarize=False) == everything


def test_an_old_report_never_vouches_for_a_file_that_now_fails(pipe, library, tmp_path):
    list(pipe.scan_many([library], output=tmp_path / "out"))
    (library / "a/film.mp4").write_bytes(b"junk")
    assert sum(bool(result.error) for result in pipe.scan_many([library], output=tmp_path / "out")) == 1
    assert not (tmp_path / "out/a/film.mp4.json").exists()


@pytest.mark.parametrize(("blow", "cause"), [(signal.SIGKILL, "crashed"), (signal.SIGSTOP, "gave no answer")])
def test_a_decoder_that_crashes_or_hangs_costs_one_file(pipe, film, tmp_path, blow, cause):
    list(pipe.scan_many([]))  # No decoder is left from another test.
    blows, prepare = [blow], pipe.video_encoder.prepare

    def strike(window):
        if blows:
            decoders()[0].send_signal(blows.pop())
        return prepare(window)

    pipe.video_encoder.prepare = strike
    first, second = pipe.scan_many([shutil.copy(film, tmp_path), film], workers=1, timeout=4)
    assert f"film.mp4: the decoder {cause}" in str(first.error)
    assert found(second.report) == [("fight", 2, 6), ("explosion", 8, 10)]


def test_leaving_the_loop_stops_every_decoder(pipe, film):
    for _ in pipe.scan_many([film] * 1000):
        assert decoders()
        break
    assert not decoders()


def test_a_lasting_gap_is_not_scanned_again_and_damage_is(pipe, library, tmp_path):
    (library / "a/film.sup").write_bytes(b"PG")
    (library / "b/film.mp4").write_bytes((library / "b/film.mp4").read_bytes()[:-3000])
    assert sum(not r.report.complete for r in pipe.scan_many([library], output=tmp_path / "out", format="vtt")) == 2
    again = list(pipe.scan_many([library], output=tmp_path / "out", format="vtt"))
    assert [r.source for r in again if not r.skipped] == [library / "b/film.mp4"]
    assert not any(result.error for result in again)


def scan_into(pipe, source, output):
    (result,) = pipe.scan_many([source], output=output, format="csv")
    return result


def test_a_report_outlives_its_film(pipe, library, tmp_path):
    first = scan_into(pipe, library / "a", tmp_path / "out")
    shutil.rmtree(library / "a")
    second = scan_into(pipe, library / "b/film.mp4", tmp_path / "out")
    assert [Report.load(result.output) for result in (first, second)] == [first.report, second.report]
    assert scan_into(pipe, library / "b/film.mp4", tmp_path / "out").skipped


def test_a_film_that_moved_keeps_its_reports_name(pipe, library, tmp_path):
    first = scan_into(pipe, library / "a", tmp_path / "out")
    assert scan_into(pipe, (library / "a").rename(library / "c"), tmp_path / "out").output == first.output


@pytest.mark.parametrize("links", [True, False])
def test_two_batches_at_once_keep_both_reports(pipe, library, tmp_path, monkeypatch, links):
    if not links:
        monkeypatch.setattr("os.link", mock.Mock(side_effect=PermissionError))
    results, prepare = [], pipe.video_encoder.prepare

    def overtake(window):
        pipe.video_encoder.prepare = prepare
        results.append(scan_into(pipe, library / "b/film.mp4", tmp_path / "out"))
        return prepare(window)

    pipe.video_encoder.prepare = overtake
    results.append(scan_into(pipe, library / "a/film.mp4", tmp_path / "out"))
    assert [found(Report.load(result.output)) for result in results] == [[("fight", 2, 4)], [("fight", 0, 2)]]
    assert all(str(result.source) in result.output.with_suffix(".csv").read_text() for result in results)


def test_films_that_take_turns_at_one_path_all_keep_a_report(pipe, library, tmp_path):
    for film in sorted(library.glob("*/*")):
        scan_into(pipe, shutil.copy(film, tmp_path / "disc.mp4"), tmp_path / "out")
    assert sorted(found(Report.load(path))[0][1] for path in (tmp_path / "out").glob("*.json*")) == [0, 2, 4]


def test_someone_elses_json_is_left_alone(pipe, library):
    (library / "a/film.mp4.json").write_text('{"title": "Holiday"}')
    assert found(Report.load(scan_into(pipe, library / "a", library / "a").output)) == [("fight", 0, 2)]
    assert (library / "a/film.mp4.json").read_text() == '{"title": "Holiday"}'
