"""Pipes and feeds. Time is made to pass by hand, so that no test depends on the machine's speed."""

import os
import socket
import threading
import time
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from explicitscan import Feed, MediaError
from explicitscan.errors import IncompleteScanError
from explicitscan.media.damage.integrity import IntegrityCheck
from explicitscan.media.live import fragments
from explicitscan.results import Utterance, Word
from tests import toy
from tests.films import RATE, SAMPLES, ffmpeg, found, make_clip, make_film, pictures, srt, tone

FRAGMENTED = "-movflags frag_keyframe+empty_moov"


@contextmanager
def piped(data, hold=None):
    """A pipe that delivers `data`, and stays open until `hold` is set."""
    reader, writer = os.pipe()

    def write():
        with suppress(BrokenPipeError), open(writer, "wb") as file:
            file.write(data)
            file.flush()
            if hold:
                hold.wait()

    threading.Thread(target=write, daemon=True).start()
    with open(reader, "rb") as file:
        yield file


def spans(segments, ongoing=False):
    return [(x.category, round(x.start, 1), round(x.end, 1)) for x in segments if x.ongoing == ongoing]


@pytest.mark.parametrize("isolate", [True, False])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.ts", "-c copy"),
        ("a.mkv", "-c copy"),
        ("a.flv", "-c copy"),
        ("a.nut", "-c:v rawvideo -c:a pcm_s16le"),
        ("a.mp4", f"-c copy {FRAGMENTED}"),
        ("a.mpg", "-r 25 -ar 48000"),
        ("a.ogg", "-vn"),
        ("a.wav", ""),
        ("a.aac", ""),
        ("a.h264", ""),
        ("a.y4m", ""),
    ],
)
def test_a_pipe_answers_before_it_ends_and_as_its_file_does(tmp_path, name, options, isolate):
    source = make_film(tmp_path / "source.mkv", 30, red=[(2, 6), (28, 30)], loud=[(8, 10)])
    path, pipe = ffmpeg("-i", source, *options.split(), tmp_path / name), toy.pipeline(isolate=isolate)
    expected, hold = pipe.scan(path), threading.Event()
    with piped(path.read_bytes(), hold) as file:
        stream = pipe.stream(file, timeout=20)
        first = next(stream)
        hold.set()
        assert [first, *stream] == expected.segments
    with piped(path.read_bytes()) as file:
        assert pipe.scan(file) == replace(expected, source=replace(expected.source, path=None))


@pytest.mark.parametrize(
    "options",
    [
        FRAGMENTED,
        f"{FRAGMENTED}+default_base_moof+separate_moof",
        "-movflags frag_keyframe",
        "-movflags frag_every_frame+delay_moov",
        "-movflags dash+delay_moov+negative_cts_offsets -frag_duration 700000",
        "-f ismv -frag_duration 700000",
    ],
)
def test_fragments_are_read_in_parts_with_nothing_lost(tmp_path, monkeypatch, options):
    source = make_film(tmp_path / "source.mkv", 30, red=[(2, 6), (20, 24)], loud=[(8, 10), (26, 28)])
    encoding = ["-c:v", "libx264", "-g", "20", "-c:a", "aac", *options.split()]
    data, pipe = ffmpeg("-i", source, *encoding, tmp_path / "a.mp4").read_bytes(), toy.pipeline(isolate=False)
    with piped(data) as file:
        expected = pipe.scan(file)
    parts, follow = [], IntegrityCheck.follow
    monkeypatch.setattr(IntegrityCheck, "follow", lambda *given: parts.append(follow(*given)))
    monkeypatch.setattr(fragments, "PART_PACKETS", 100)
    with piped(data) as file:
        report = pipe.scan(file)
    assert len(parts) > 3 and report.complete and report.source.sha256 == expected.source.sha256
    assert spans(report.segments) == spans(expected.segments) and len(report.segments) == 4
    last_media = data.rindex(b"mdat") + 6
    for harmed in (data[:last_media], data + source.read_bytes()):
        with piped(harmed) as file:
            assert not pipe.scan(file).complete


def test_a_socket_is_read_as_it_arrives_and_a_reset_is_a_gap(pipe, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as sender:
        receiver = server.accept()[0]
        sender.sendall(make_film(tmp_path / "a.ts", 20, red=[(2, 6)]).read_bytes())
        with receiver, receiver.makefile("rb") as file:
            stream = pipe.stream(file, timeout=20)
            assert next(stream).category == "fight"
            sender.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, b"\1\0\0\0\0\0\0\0")
            sender.close()
            with pytest.raises(IncompleteScanError, match="reset"):
                list(stream)


@pytest.mark.parametrize("suffix", [".ts", ".mkv"])
@pytest.mark.parametrize("harm", ["cut", "hole", "appended"])
def test_damage_in_a_pipe_is_a_gap(pipe, tmp_path, suffix, harm):
    data = make_film(tmp_path / f"a{suffix}", 20).read_bytes()
    third, other = len(data) // 3, make_film(tmp_path / "other.mp4", 4, red=[(0, 4)]).read_bytes()
    harmed = {"cut": data[: 2 * third + 1], "hole": data[:third] + bytes(third // 2) + data[-third:]}
    with piped(harmed.get(harm, data + other)) as file:
        assert not pipe.scan(file).complete


def test_a_pipes_subtitles_are_read_as_they_come(pipe, film, tmp_path):
    (tmp_path / "a.srt").write_text(srt([(1, 2, "I will hurt you."), (10.5, 12, "Shit.")]))
    path = ffmpeg("-i", film, "-i", tmp_path / "a.srt", "-c", "copy", tmp_path / "a.mkv")
    with piped(path.read_bytes()) as file:
        assert pipe.scan(file).segments == pipe.scan(path.read_bytes()).segments
    assert len(pipe.scan(path.read_bytes()).segments) == 4


def test_a_stream_that_ends_early_holds_nothing_up(pipe, tmp_path):
    path = make_film(tmp_path / "a.mkv", 300, red=[(140, 144)], sound=tone(4))
    with piped(path.read_bytes(), hold := threading.Event()) as file:
        assert next(pipe.stream(file, timeout=30)).start == 140
        hold.set()


def test_sound_that_runs_fast_keeps_to_its_timestamps(pipe, tmp_path):
    source = make_film(tmp_path / "source.mkv", 602, loud=[(594, 596)])
    path = ffmpeg("-i", source, "-c", "copy", "-bsf:a", "setts=ts=TS*0.996", tmp_path / "a.mkv")
    with piped(path.read_bytes()) as file:
        assert found(pipe.scan(file, summarize=False))[0][1] <= 592


def test_stopping_at_the_first_leaves_an_endless_pipe(pipe, tmp_path):
    with piped(make_film(tmp_path / "a.ts", 20, red=[(2, 6)]).read_bytes(), hold := threading.Event()) as file:
        report = pipe.scan(file, stop_at_first=True, timeout=30)
        hold.set()
    assert "first violent segment" in report.gaps[0].cause and report.source.sha256 is None


def test_a_long_stream_finds_what_a_scan_does(pipe):
    clip = make_clip(700, red=[(236, 246), (470, 500)], loud=[(480, 482)], cues=[(239, 243, "I will hurt you, shit.")])
    assert sorted(pipe.stream(clip), key=lambda x: (x.start, x.end)) == pipe.scan(clip).segments


class Camera:
    """Adds to a feed, on a clock that moves only as it does."""

    def __init__(self, monkeypatch, seconds, **events):
        self.now, self.feed = 0.0, Feed(RATE, SAMPLES)
        monkeypatch.setattr("explicitscan.media.live.backlog.clock", SimpleNamespace(monotonic=lambda: self.now))
        self._frames, self._sound = pictures(seconds, events.get("red", ())), tone(seconds, events.get("loud", ()))

    def play(self, start, end):
        for index in range(round(start * RATE), round(end * RATE)):
            self.now += 1 / RATE
            self.feed.add_frame(self._frames[index], index / RATE)
            self.feed.add_audio(self._sound[index * SAMPLES // RATE :][: SAMPLES // RATE], index / RATE)


@pytest.fixture
def watch(pipe):
    """Streams a feed on another thread. `seen` counts the windows with sound."""
    state = SimpleNamespace(segments=[], gaps=[], error=None, seen=0)
    prepare = pipe.audio_encoder.prepare

    def until(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    def count(samples):
        state.seen += 1
        return prepare(samples)

    def start(feed, **options):
        def run():
            try:
                for segment in pipe.stream(feed, on_gap=state.gaps.append, **options):
                    state.segments.append(segment)
            except IncompleteScanError as error:
                state.error = error

        state.thread = threading.Thread(target=run, daemon=True)
        state.thread.start()
        until(lambda: feed._opened.is_set())

    pipe.audio_encoder.prepare = count
    state.start, state.until = start, until
    return state


def test_a_live_event_is_told_as_it_begins_and_as_it_ends(monkeypatch, watch):
    camera = Camera(monkeypatch, 30, red=[(4, 14)])
    watch.start(camera.feed)
    for start, end, count in ((0, 4.3, 0), (4.3, 6.3, 1), (6.3, 10.3, 1), (10.3, 14.3, 1), (14.3, 16.3, 2)):
        camera.play(start, end)
        watch.until(lambda end=end, count=count: watch.seen == end // 2 and len(watch.segments) == count)
    camera.feed.close()
    watch.thread.join()
    assert (spans(watch.segments, ongoing=True), spans(watch.segments)) == ([("fight", 4, 6)], [("fight", 4, 14)])
    assert watch.segments[1].evidence.scene == "the picture is red" and not watch.error


def test_a_live_picture_never_waits_for_speech(monkeypatch, watch, pipe):

    release, camera = threading.Event(), Camera(monkeypatch, 16, red=[(6, 8)])
    monkeypatch.setattr("explicitscan.speech.voice.VoiceScorer.score", _voice_in_the_second_window())
    pipe.transcriber.recognize = lambda voices: [Utterance(2, 3, "I will hurt you.")] * release.wait()
    watch.start(camera.feed)
    for second in range(0, 12, 2):
        camera.play(max(second - 1.7, 0), second + 0.3)
        watch.until(lambda second=second: watch.seen == second // 2)
    watch.until(lambda: spans(watch.segments))
    camera.feed.close()
    release.set()
    watch.thread.join()
    assert spans(watch.segments) == [("fight", 6, 8), ("threat", 2, 3)]


@pytest.mark.parametrize("delay", [0.2, 0.7, 1.3, 2.1, 2.9, 3.5])
def test_live_talk_that_never_pauses_is_told_soon_and_once(monkeypatch, watch, pipe, delay):
    sentences = [
        "Good morning to you all.",
        "I will hurt you if you stay.",
        "Oh shit here they are.",
        "We say hello now.",
    ]
    script, start = [], delay
    for sentence in [*sentences, sentences[0] * 3]:
        script.append([Word(start + i * 0.4, start + (i + 1) * 0.4, x) for i, x in enumerate(sentence.split())])
        start = script[-1][-1].end

    def recognize(voices):
        """As a real one, it spells as much of a word as it hears."""
        first, last = voices[0].time, voices[-1].end
        heard = ([x for x in words if first - 0.2 < x.start < last] for words in script)
        heard = [[x if x.end <= last else Word(x.start, last, x.text[:4]) for x in words] for words in heard if words]
        texts = [" ".join(x.text for x in words) for words in heard]
        return [
            Utterance(x[0].start, x[-1].end, y, language="en", words=tuple(x))
            for x, y in zip(heard, texts, strict=True)
        ]

    camera, pipe.transcriber.recognize = Camera(monkeypatch, 24), recognize
    monkeypatch.setattr("explicitscan.speech.voice.VoiceScorer.score", lambda _, x: [1.0] * (len(x) // 512))
    # Hearing takes no time here, and is collected with the next window.
    at_once = SimpleNamespace(submit=lambda task, *given: (done := Future()).set_result(task(*given)) or done)
    monkeypatch.setattr("explicitscan.speech.dialogue.Crew", lambda: at_once)
    watch.start(camera.feed)
    for second in range(0, int(script[2][-1].end + 8), 2):
        camera.play(max(second - 1.7, 0), second + 0.3)
        watch.until(lambda second=second: watch.seen == second // 2)
    watch.until(lambda: len(spans(watch.segments)) >= 2)
    camera.feed.close()
    watch.thread.join()
    told = sorted(spans(watch.segments), key=lambda span: span[1])
    assert [span[:2] for span in told] == [("threat", round(delay + 2, 1)), ("profanity", round(delay + 5.2, 1))]
    assert not watch.error


def _voice_in_the_second_window():
    calls = iter([0.0, 1.0])
    return lambda _, samples: [next(calls, 0.0) if samples.any() else 0.0] * (len(samples) // 512)


def test_a_stall_ends_the_event_in_hand_and_is_a_gap(monkeypatch, watch):
    camera = Camera(monkeypatch, 50, red=[(4, 6), (44, 46)])
    watch.start(camera.feed)
    camera.play(0, 6)
    watch.until(lambda: watch.seen == 2)
    camera.now += 34
    watch.until(lambda: spans(watch.segments) and watch.gaps)
    camera.play(40, 45)
    watch.until(lambda: watch.seen == 5)
    camera.play(45, 50)
    camera.feed.close()
    watch.thread.join()
    assert spans(watch.segments) == [("fight", 4, 6), ("fight", 44, 46)]
    assert [(round(x.start), x.end, x.cause) for x in watch.error.gaps] == [(6, 40, "the feed stalled")]


def test_what_a_live_scan_cannot_keep_up_with_is_a_gap(monkeypatch, watch, pipe):
    camera, release, prepare = (
        Camera(monkeypatch, 66, red=[(30, 32), (62, 64)]),
        threading.Event(),
        toy.Colours().prepare,
    )
    pipe.video_encoder.prepare = lambda window: release.wait() and prepare(window)
    watch.start(camera.feed)
    camera.play(0, 60)
    release.set()
    watch.until(lambda: watch.gaps)
    camera.feed.close()
    watch.thread.join()
    assert not watch.segments
    assert any(x.start < 30 and x.end > 32 and "fell behind" in x.cause for x in watch.error.gaps)


def test_a_feed_that_is_not_live_loses_nothing(pipe):
    clip, feed = make_clip(300, red=[(2, 6), (290, 294)], loud=[(150, 152)]), Feed(RATE, SAMPLES)

    def push():
        buffer = np.empty_like(clip.frames[0])
        with feed:
            for index, frame in enumerate(clip.frames):
                buffer[:] = frame
                feed.add_frame(buffer)
                feed.add_audio(clip.audio[index * SAMPLES // RATE :][: SAMPLES // RATE])

    threading.Thread(target=push).start()
    report = pipe.scan(feed)
    assert report.complete and report.segments == pipe.scan(clip).segments and report.source.duration == 300
    with pytest.raises(MediaError, match="only once"):
        pipe.scan(feed)


def test_a_feed_whose_sender_fails_is_incomplete(pipe):
    with suppress(OSError), Feed(sample_rate=SAMPLES) as feed:
        feed.add_audio(tone(4, [(0, 2)]))
        feed.add_subtitle(2, 3, "Shit.")
        raise OSError
    report = pipe.scan(feed)
    assert found(report) == [("explosion", 0, 2), ("profanity", 2, 3)] and "sender failed" in report.gaps[0].cause


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda: Feed(), "needs an fps"),
        (lambda: Feed(0), "must be positive"),
        (lambda: Feed(10).add_audio(tone(1)), "no sound"),
        (lambda: Feed(10).add_frame(np.zeros(5)), "height, width"),
        (lambda: [(feed := Feed(10)).add_frame(pictures(1)[0], 5), feed.add_frame(pictures(1)[0], 4)], "never go back"),
        (lambda: [(feed := Feed(10)).close(), feed.add_frame(pictures(1)[0])], "closed"),
    ],
)
def test_a_misused_feed_names_the_cause(misuse, cause):
    with pytest.raises(MediaError, match=cause):
        misuse()
