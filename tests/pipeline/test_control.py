"""Time limits, cancellation, the event loop, isolation, warming up, threads and the log."""

import asyncio
import io
import logging
import os
import signal
import tempfile
import threading
import time

import psutil
import pytest
import torch
from starlette.datastructures import UploadFile

from explicitscan import ExplicitScanError, MediaError, Pipeline, Policy, Report, Rule, Summarizer, VideoEncoder
from explicitscan.errors import IncompleteScanError, ModelError
from tests import toy
from tests.films import ffmpeg, found, make_clip, make_film


@pytest.fixture(scope="module")
def long_film(tmp_path_factory):
    return make_film(tmp_path_factory.mktemp("long") / "long.mp4", 200, red=[(2, 6), (190, 194)])


def at(pipe, second, action):
    """Do something once, when the scan comes to a time. Returns the ends of the windows that are seen."""
    seen, prepare = [], pipe.video_encoder.prepare

    def watch(window):
        seen.append(window.end)
        if window.start == second:
            action()
        return prepare(window)

    pipe.video_encoder.prepare = watch
    return seen


def holders(path):
    processes = [psutil.Process(), *psutil.Process().children()]
    return [process for process in processes if any(file.path == str(path) for file in process.open_files())]


@pytest.mark.parametrize("isolate", [True, False])
def test_a_cancelled_scan_keeps_what_it_found_and_names_the_rest(long_film, isolate, tmp_path):
    pipe, cancel = toy.pipeline(isolate=isolate), threading.Event()
    seen = at(pipe, 100, cancel.set)
    report = pipe.scan(long_film, cancel=cancel)
    gap = next(gap for gap in report.gaps if gap.modality == "all")
    assert found(report) == [("fight", 2, 6)] and max(seen) < 110
    assert (gap.start, gap.end, gap.cause) == (report.timeline.ends[-1], 200, "the scan was cancelled")
    assert not gap.lasting and report.rating.lower_bound and not holders(long_film)
    report.save(tmp_path / "report.json")
    assert Report.load(tmp_path / "report.json") == report


def test_speech_that_was_still_waiting_is_a_gap(pipe):
    cancel = threading.Event()
    at(pipe, 12, lambda: (time.sleep(0.3), cancel.set()))
    report = pipe.scan(make_clip(60, cues=[(10.5, 11.5, "Shit.")]), cancel=cancel)
    assert not report.segments
    assert any(gap.start <= 10.5 and gap.end >= 11.5 for gap in report.gaps)


def test_a_time_limit_ends_a_scan_whose_encoder_is_stuck(pipe, long_film):
    release = threading.Event()
    at(pipe, 0, release.wait)
    try:
        report = pipe.scan(long_film, timeout=1)
    finally:
        release.set()
    assert [(gap.start, gap.cause) for gap in report.gaps] == [(0, "the scan reached its time limit of 1 s")]
    assert not holders(long_film)


@pytest.mark.parametrize("sent", [0, 3000, 9000])
@pytest.mark.parametrize("suffix", [".ts", ".mp4"])
def test_a_time_limit_ends_the_wait_for_a_silent_pipe(pipe, tmp_path, suffix, sent):
    reader, writer = os.pipe()
    os.write(writer, make_film(tmp_path / f"film{suffix}", 20).read_bytes()[:sent])
    with open(reader, "rb") as file:
        report = pipe.scan(file, timeout=0.7)
    os.close(writer)
    assert "time limit" in report.gaps[-1].cause and report.rating.label == "not rated"
    assert Policy([Rule("block")]).decide(report).action == "review"
    report.export("html", tmp_path / "report.html")


def test_a_stream_that_is_cancelled_does_not_end_quietly(pipe, long_film):
    cancel, told = threading.Event(), []
    stream = pipe.stream(long_film, cancel=cancel, on_gap=told.append)
    assert next(stream).start == 2
    cancel.set()
    with pytest.raises(IncompleteScanError, match="cancelled") as raised:
        next(stream)
    assert told == raised.value.gaps and not holders(long_film)


@pytest.mark.parametrize("options", [{"timeout": -1}, {"timeout": "5"}, {"timeout": float("nan")}, {"cancel": True}])
def test_a_bad_limit_is_refused(pipe, film, options):
    with pytest.raises(ExplicitScanError, match=next(iter(options))):
        pipe.scan(film, **options)


def test_awaiting_gives_the_same_answers_and_leaves_the_loop_free(pipe, film):
    expected, looped = pipe.scan(film), threading.Event()
    at(pipe, 4, lambda: looped.wait(30) or pytest.fail("the loop was blocked"))

    async def main():
        asyncio.get_running_loop().call_later(0.2, looped.set)
        return await pipe.ascan(film), [segment async for segment in pipe.astream(film)]

    assert asyncio.run(main()) == (expected, expected.segments)


@pytest.mark.parametrize("streaming", [False, True])
def test_cancelling_the_task_stops_the_work(pipe, long_film, streaming):
    async def work():
        return [x async for x in pipe.astream(long_film)] if streaming else await pipe.ascan(long_film)

    async def main():
        task, loop = asyncio.create_task(work()), asyncio.get_running_loop()
        seen = at(pipe, 40, lambda: (loop.call_soon_threadsafe(task.cancel), time.sleep(0.3)))
        with pytest.raises(asyncio.CancelledError):
            await task
        assert not holders(long_film)
        await asyncio.sleep(0.3)
        return max(seen)

    assert asyncio.run(main()) < 60


def test_a_crashing_decoder_is_an_error_and_the_next_scan_works(pipe, long_film, film):
    at(pipe, 20, lambda: holders(long_film)[-1].send_signal(signal.SIGSEGV))
    with pytest.raises(MediaError, match=r"long\.mp4: the decoder crashed"):
        pipe.scan(long_film)
    assert pipe.scan(film).complete


def test_a_time_limit_ends_a_hanging_decoder(pipe, long_film):
    hung = []
    at(pipe, 20, lambda: (hung.append(holders(long_film)[-1]), hung[0].suspend()))
    report = pipe.scan(long_film, timeout=3)
    assert found(report) == [("fight", 2, 6)] and not report.complete and not hung[0].is_running()


def test_stopping_at_the_first_waits_for_a_slow_decoder(pipe, long_film):
    def delay():
        (decoder := holders(long_film)[-1]).suspend()
        threading.Timer(1.5, decoder.resume).start()

    at(pipe, 6, delay)
    report = pipe.scan(long_film, stop_at_first=True)
    assert report.segments[0].evidence.scene and report.source.sha256


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mkv", "-pix_fmt yuv420p10le -color_trc arib-std-b67 -colorspace bt2020nc"),
        ("a.mov", "-c:v mjpeg -vf scale=70:50,setsar=2"),
        ("a.gif", ""),
        ("a.avi", "-c:v rawvideo -pix_fmt bgr24 -flipped_raw_rgb 1"),
        ("a.bmp", "-frames:v 1"),
        ("a.ts", "-flags +ildct+ilme -ac 2"),
    ],
)
def test_isolation_changes_no_pixel(film, tmp_path, name, options):
    path, reports, pictures = ffmpeg("-i", film, *options.split(), tmp_path / name), [], []
    for isolate in (True, False):
        pipe, seen = toy.pipeline(isolate=isolate), []
        prepare = pipe.video_encoder.prepare
        pipe.video_encoder.prepare = lambda w, seen=seen, prepare=prepare: seen.extend(w.frames) or prepare(w)
        reports.append(pipe.scan(path))
        pictures.append([(frame.time, frame.rgb().tobytes(), frame.gray.tobytes()) for frame in seen])
    assert reports[0] == reports[1] and pictures[0] == pictures[1] and pictures[0]


def test_a_descriptor_is_read_by_the_process_that_owns_it(pipe, film):
    with open(film, "rb") as file:
        assert pipe.scan(f"/dev/fd/{file.fileno()}").segments == pipe.scan(film).segments


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_scans_with_threads_and_decoders_of_its_own(pipe, film):
    expected = pipe.scan(film)
    if not (child := os.fork()):
        try:
            os._exit(pipe.scan(film, timeout=60) != expected)
        finally:
            os._exit(2)
    assert pipe.scan(film) == expected and os.waitpid(child, 0)[1] == 0


def test_errors_name_an_upload(pipe):
    with tempfile.SpooledTemporaryFile() as file:
        file.write(b"junk")
        for source, options, name in (
            (UploadFile(file, filename="holiday\n.mp4"), {}, "holiday .mp4"),
            (file, {"name": "mine.mp4"}, "mine.mp4"),
            (file, {}, "the upload"),
        ):
            with pytest.raises(MediaError, match=f"^{name}: not a media file"):
                pipe.scan(source, **options)


def test_the_log_has_gaps_and_times_and_no_words(pipe, tmp_path, caplog):
    path = make_film(tmp_path / "a.mp4", 12, cues=[(0, 1, "I will hurt Zebedee, shit.")])
    path.write_bytes(path.read_bytes()[:-3000])
    with caplog.at_level(logging.DEBUG, "explicitscan"):
        assert len(pipe.scan(path).segments) == 2
    assert any(x.levelname == "WARNING" and "cut short" in x.message for x in caplog.records)
    assert {"total", "decoding", "video", "audio", "text", "scoring"} <= set(caplog.records[-1].timings)
    assert "Zebedee" not in caplog.text and "shit" not in caplog.text


def test_warming_up_shows_a_missing_model(tmp_path):

    pipe = toy.pipeline(summarizer=Summarizer(str(tmp_path)))
    assert pipe.warm_up(summarize=False) is pipe
    with pytest.raises(ModelError, match=tmp_path.name):
        pipe.warm_up()


def test_nothing_loads_after_warming_up_and_threads_change_no_answer(sample, caplog):
    with caplog.at_level(logging.INFO, "explicitscan"):
        pipe = Pipeline.from_pretrained(threads=2).warm_up(summarize=False)
        assert f"Loaded {VideoEncoder.default_model} ({pipe.video_encoder.compute})" in caplog.text
        caplog.clear()
        report = pipe.scan(io.BytesIO(sample.read_bytes()), summarize=False)
    assert report.segments and "Loaded" not in caplog.text
    assert report == pipe.replace(threads=1).scan(sample.read_bytes(), summarize=False)


def test_a_limit_on_threads_holds_across_scans_and_changes_no_setting(film):
    class Counting(toy.Colours):
        concurrent, busy, most = True, 0, 0

        def prepare(self, item):
            self.busy += 1
            self.most = max(self.most, self.busy)
            time.sleep(0.01)
            self.busy -= 1
            return super().prepare(item)

    before, pipe = torch.get_num_threads(), toy.pipeline(video_encoder=Counting(), threads=1)
    results = list(pipe.replace(sensitivity="normal").scan_many([film] * 3, workers=3))
    assert [result.report for result in results] == [toy.pipeline(video_encoder=Counting()).scan(film)] * 3
    assert (pipe.video_encoder.most, torch.get_num_threads()) == (1, before)
    with pytest.raises(ExplicitScanError, match="threads"):
        pipe.replace(threads=0)


def test_an_encoders_error_reaches_the_caller(pipe, long_film):
    at(pipe, 20, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        pipe.scan(long_film)
    assert not holders(long_film)
