import gc
import hashlib
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from benchmarks.speech import speak
from explicitscan import Clip, ExplicitScanError, MediaError, Policy, Report, Rule
from explicitscan.categories import DEFAULT_CATEGORIES
from tests.films import RATE, SAMPLES, found, make_clip, make_film, pictures


def test_a_report_records_its_scan_and_reloads_equal(pipe, film, tmp_path, capfd):
    report = pipe.scan(film)
    fight, explosion = report.segments
    assert fight.evidence.picture > 0.9 and fight.evidence.sound < 0.01 and fight.evidence.speech is None
    assert explosion.evidence.sound > 0.9 and "explosion is heard" in explosion.summary
    assert (report.rating.label, report.checked) == ("PG", list(DEFAULT_CATEGORIES))
    assert (report.source.path, report.source.frame_rate) == (str(film), 10)
    assert report.source.sha256 == hashlib.sha256(film.read_bytes()).hexdigest()
    assert report.timeline.starts.tolist() == [0, 2, 4, 6, 8, 10]
    assert report.score("fight") == fight.score and report.score("riot") < 0.01
    report.save(tmp_path / "report.json")
    assert Report.load(tmp_path / "report.json") == report
    assert pipe.scan(film, summarize=False).segments[0].summary is None
    assert capfd.readouterr() == ("", "")


def test_overlapping_acts_are_one_segment_and_speech_has_its_own(pipe):
    cues = [(4.5, 5.5, "I will hurt you."), (6, 7, "Nice day."), (8.2, 9, "Damn.")]
    report = pipe.scan(make_clip(20, red=[(2, 8)], blue=[(6, 10)], loud=[(8, 12)], cues=cues))
    assert found(report) == [("explosion", 2, 12), ("threat", 4.5, 5.5), ("profanity", 8.2, 9)]
    assert set(report.segments[0].categories) == {"fight", "shooting", "explosion"}
    assert report.segments[1].summary == 'Likely a threat. Someone says: "I will hurt you."'
    assert report.score("profanity") == 1


def test_a_repeated_subtitle_counts_once(pipe):
    report = pipe.scan(make_clip(8, cues=[(1, 3, "Oh, fuck."), (1.1, 3, "OH FUCK!"), (1, 3, "Fuck, no way")]))
    assert ([s.category for s in report.segments], report.rating.label) == (["profanity"], "PG-13")


def test_severity_ignores_the_score(pipe):
    scuffle, gunfire = pipe.scan(make_clip(30, red=[(0, 2)], blue=[(10, 28)])).segments
    assert scuffle.score == pytest.approx(gunfire.score, abs=0.01)
    assert (scuffle.severity, gunfire.severity) == ("mild", "moderate")


def test_choosing_categories(pipe, film):
    report = pipe.replace(categories=["explosion"]).scan(film)
    assert (found(report), report.checked) == ([("explosion", 8, 10)], ["explosion"])
    assert "Not checked: fight" in report.rating.scope
    with pytest.raises(ExplicitScanError, match="Did you mean 'fight'"):
        pipe.replace(categories=["fights"])


def test_progress_reaches_the_end(pipe, film):
    calls = []
    pipe.scan(film, progress=lambda done, total: calls.append((done, total)))
    assert calls[-1] == pytest.approx((12, 12), abs=0.1)


def test_a_stream_yields_early_and_leaving_it_releases_everything(pipe, tmp_path):
    path = make_film(tmp_path / "long.mp4", 200, red=[(2, 6), (190, 194)])
    assert list(pipe.stream(path)) == pipe.scan(path).segments
    seen, prepare = [], pipe.video_encoder.prepare
    pipe.video_encoder.prepare = lambda window: seen.append(window.end) or prepare(window)
    process = psutil.Process()
    before = process.num_fds(), process.num_threads()
    for segment in pipe.stream(path):
        assert (segment.category, segment.start) == ("fight", 2)
        break
    assert max(seen) < 60
    assert process.num_fds() <= before[0]
    # The system counts a thread for a moment after it has been joined.
    deadline = time.monotonic() + 5
    while process.num_threads() > before[1] and time.monotonic() < deadline:
        time.sleep(0.01)
    assert process.num_threads() <= before[1]


def test_a_stream_of_a_damaged_file_does_not_end_quietly(pipe, film):
    stream = pipe.stream(film.read_bytes()[: film.stat().st_size * 2 // 3])
    assert next(stream).category == "fight"
    with pytest.raises(MediaError, match="could not be examined"):
        list(stream)


def test_speech_that_waits_for_company_does_not_hold_back_a_finding(pipe):
    sound = np.zeros(100 * SAMPLES, np.float32)
    line = speak("We have to get everyone across the bridge.") / 8
    sound[SAMPLES : SAMPLES + len(line)] = line
    heard = []
    pipe.transcriber.recognize = lambda voices: heard.extend(voices) or []
    report = pipe.scan(Clip(pictures(100, red=[(2, 6)]), RATE, sound, SAMPLES), summarize=False, stop_at_first=True)
    assert found(report)[0][:2] == ("fight", 2) and len(heard) == 1
    assert report.gaps[0].start < 10


def test_stop_at_first_stops_at_violence_and_not_at_swearing(pipe):
    cues = [(1, 2, "Shit.")]
    report = pipe.scan(make_clip(200, red=[(60, 64), (180, 184)], cues=cues), stop_at_first=True)
    (gap,) = report.gaps
    assert found(report) == [("profanity", 1, 2), ("fight", 60, min(gap.start, 64))]
    assert 62 <= gap.start == report.timeline.ends[-1] < 100 and gap.end == 200
    assert pipe.scan(make_clip(100, cues=cues), stop_at_first=True).complete


def test_stopping_for_a_policy_gives_the_answer_of_a_full_scan(pipe):
    policy = Policy([Rule("review", ["threat"]), Rule("block", ["shooting"])])
    cues = [(2, 3, "I will hurt you.")]
    blocked, reviewed = make_clip(200, blue=[(90, 94)], cues=cues), make_clip(200, cues=cues)
    report = pipe.scan(blocked, stop_at_first=policy)
    assert policy.decide(report).action == "block" and 90 < report.gaps[0].start < 130
    assert pipe.scan(reviewed, stop_at_first=policy).complete
    assert not pipe.scan(reviewed, stop_at_first=Policy([Rule("review")])).complete
    # Stopping would itself be blocked here, where reading on only asks for review.
    assert pipe.scan(reviewed, stop_at_first=Policy([Rule("review")], incomplete="block")).complete


def test_threads_share_a_pipeline(pipe, tmp_path):
    films = [make_film(tmp_path / f"{i}.mp4", 10, red=[(2 * i, 2 * i + 2)]) for i in range(4)] * 3
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(pipe.scan, films)) == list(map(pipe.scan, films))


def test_memory_and_open_files_stay_flat_over_500_scans(pipe, tmp_path):
    path, process = make_film(tmp_path / "short.mp4", 1, red=[(0, 1)]), psutil.Process()

    def use_after(scans):
        for _ in range(scans):
            pipe.scan(path)
        gc.collect()
        return process.memory_info().rss, process.num_fds()

    early, late = use_after(50), use_after(500)
    assert late[0] - early[0] < 30e6 and late[1] <= early[1]


def test_the_act_that_lasts_names_a_segment_whatever_a_brief_one_scores(pipe):
    (segment,) = pipe.scan(make_clip(16, blue=[(2, 14)], loud=[(6, 8)]), summarize=False).segments
    assert segment.category == "shooting" and segment.score <= segment.categories["explosion"].score
