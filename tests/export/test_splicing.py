"""A copy is encoded again only around its edits, and still holds nothing that was flagged."""

import base64
import random
from dataclasses import replace
from functools import cache
from itertools import pairwise
from operator import itemgetter

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explicitscan.export import redact
from explicitscan.rewriting.splicing.stretches import Role, find_stretches
from tests import toy
from tests.export.probing import decoded, is_blurred
from tests.export.splices import (
    FLAGGED,
    SECONDS,
    TICK,
    complaints,
    is_flagged,
    loud_times,
    make_source,
    packets_of,
    timed_frames,
)
from tests.films import ffmpeg
from tests.reports import make_segment

LIGHT = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50):max-cll=1000,400"
HDR = {"pix_fmt": "yuv420p10le", "color_primaries": 9, "color_trc": 16, "colorspace": 9}
# Each source's extension, codec, codec's settings and further options, and its copy's extension.
FILMS = {
    "h264": ("mp4", "libx264", "", {}, "mp4"),
    "h264 uneven": ("mkv", "libx264", "", {"uneven": True, "sound": ("ac3", "5.1(side)")}, "mp4"),
    "h264 baseline turned": ("mov", "libx264", "bframes=0:cabac=0:8x8dct=0:weightp=0", {"turn": 90}, "mov"),
    "h264 deep": ("mkv", "libx264", "b-pyramid=0:slices=2", {"pix_fmt": "yuv422p10le", "sound": ("aac", "5.1")}, "mkv"),
    "hevc open": ("mp4", "libx265", "", {"sound": ("eac3", "stereo")}, "mp4"),
    "hevc closed uneven": ("mp4", "libx265", "open-gop=0:radl=2:min-keyint=25", {"uneven": True}, "mkv"),
    "hevc hdr layers": ("mkv", "libx265", f"{LIGHT}:temporal-layers=3:repeat-headers=1", HDR, "mov"),
    "vp9": ("mkv", "libvpx-vp9", "", {}, "mp4"),
}


@pytest.fixture(scope="module")
def film_of(tmp_path_factory):
    @cache
    def make(name):
        suffix, codec, settings, options, _ = FILMS[name]
        return make_source(tmp_path_factory.mktemp("film") / f"film.{suffix}", codec, settings, **options)

    return make


@cache
def scan(film):
    return toy.pipeline().scan(film, summarize=False)


def redacted(film, path, ranges=FLAGGED, cut=False):
    return redact(replace(scan(film), segments=[make_segment(*span) for span in ranges], gaps=[]), path, cut=cut).path


def removed_before(time, ranges):
    return sum(min(time, end) - start for start, end in ranges if start < time)


def pixels(frame):
    return b"".join(
        np.frombuffer(plane, np.uint8)
        .reshape(plane.height, -1)[:, : plane.width * (frame.format.components[0].bits + 7 >> 3)]
        .tobytes()
        for plane in frame.planes
    )


def rgb(frame):
    return frame.to_ndarray(format="rgb24", threads=1).astype(int)


def check_picture(film, copy, ranges=FLAGGED, cut=False):
    """Check every frame's time and content, and return the source's times of those that are not the very same."""
    expected = [(time, frame) for time, frame in timed_frames(film) if not (cut and is_flagged(time, ranges))]
    found = timed_frames(copy)
    assert len(found) == len(expected) == len(decoded(copy)) == len(packets_of(copy, "video"))
    changed = []
    for (time, before), (shown, after) in zip(expected, found, strict=True):
        assert shown == pytest.approx(time - cut * removed_before(time, ranges), abs=0.0011)
        if pixels(before) != pixels(after):
            changed.append(time)
            # A frame that stays on screen until a flagged range begins may be blurred too.
            near = not cut and any(is_flagged(time + lead, ranges) for lead in (0.04, 0.08))
            image = rgb(after)
            blurred, error = not cut and is_blurred(image), abs(rgb(before) - image).mean()
            assert blurred if is_flagged(time, ranges) else (near and blurred) or error < 6, (time, error)
        else:
            assert not is_flagged(time, ranges)
    return changed


@pytest.mark.parametrize("cut", [False, True], ids=["blur", "cut"])
@pytest.mark.parametrize("name", FILMS)
def test_only_the_stretches_around_edits_are_encoded_again(film_of, tmp_path, name, cut):
    film = film_of(name)
    copy = redacted(film, tmp_path / f"copy.{FILMS[name][-1]}", cut=cut)
    keys = [time for time, frame in timed_frames(film) if frame.key_frame] + [SECONDS]
    groups = [(max(t for t in keys if t <= start), min(t for t in keys if t >= end)) for start, end in FLAGGED]
    assert all(is_flagged(time, groups) for time in check_picture(film, copy, cut=cut))
    assert complaints(copy) == ""

    audible, loud = loud_times(copy)
    tick = TICK - cut * removed_before(TICK, FLAGGED)
    assert loud[0] == pytest.approx(tick, abs=0.017 if cut else 0.001) and audible[0] > tick - 0.05
    assert packets_of(copy, "audio")[-70:] == packets_of(film, "audio")[-70:]

    def looks(path):
        frames = decoded(path)
        names = ("rotation", "colorspace", "color_trc", "color_primaries")
        lights = {bytes(frame.side_data.get("MASTERING_DISPLAY_METADATA") or b"") for frame in frames}
        return {(frame.format.name, *(getattr(frame, name) for name in names)) for frame in frames}, lights

    assert looks(copy) == looks(film)


@pytest.mark.parametrize("seed", range(8))
def test_any_edits_leave_every_other_frame_in_its_place(film_of, tmp_path, seed):
    choose = random.Random(seed)
    edges = sorted(choose.sample(range(1, 200), 6))
    # The very first and last frames, and whole groups, are where mistakes would be.
    edges = [[0, *edges[1:]], [*edges[:-1], 200], edges, [25, 50, 74, 75, 100, 101]][seed // 2]
    ranges = [(start / 25, end / 25) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    film, cut = film_of(["h264", "hevc open"][seed % 2]), choose.random() < 0.5
    copy = redacted(film, tmp_path / f"copy.{choose.choice(['mp4', 'mkv'])}", ranges, cut)
    check_picture(film, copy, ranges, cut)
    assert complaints(copy) == ""


@pytest.mark.parametrize("name", ["h264", "hevc open"])
def test_a_copy_can_be_entered_at_any_key_frame_and_spliced_again(film_of, tmp_path, name):
    copy = redacted(film_of(name), tmp_path / "copy.mp4")
    expected = {time: pixels(frame) for time, frame in timed_frames(copy)}
    with av.open(copy) as container:
        for time in (5.0, 0.5, 2.0, 3.5, 5.5, 6.5):
            container.seek(round(time * av.time_base))
            frames = [frame for frame, _ in zip(container.decode(video=0), range(30), strict=False)]
            assert frames[0].time <= time and all(pixels(frame) == expected[frame.time] for frame in frames)
    again = redacted(copy, tmp_path / "again.mp4", [(2.4, 2.6)], cut=True)
    assert all(2 <= time < 3.1 for time in check_picture(copy, again, [(2.4, 2.6)], cut=True))


def test_open_groups_of_h264_are_copied_only_up_to_the_first_edit(tmp_path):
    film = make_source(tmp_path / "film.mp4", "libx264", "open-gop=1")
    copy = redacted(film, tmp_path / "copy.mp4", FLAGGED[1:])
    assert check_picture(film, copy, FLAGGED[1:])[0] > 4 and complaints(copy) == ""


def test_parameter_sets_that_were_defined_in_a_replaced_stretch_still_apply(tmp_path):
    # x264 puts the quality that it was asked for in its picture parameter set.
    parts = [make_source(tmp_path / f"{crf}.ts", "libx264", f"crf={crf}") for crf in (18, 24)]
    first, second = (packets_of(part, "video") for part in parts)
    with av.open(parts[0]) as source, av.open(film := tmp_path / "film.mkv", "w") as output:
        stream, start = output.add_stream_from_template(source.streams.video[0]), source.streams.video[0].start_time
        for index, old in enumerate(packet for packet in source.demux(video=0) if packet.size):
            data = (first if index < 50 else second)[index]
            packet = av.Packet(data[data.index(b"\0\0\1\x65") :] if index > 50 and old.is_keyframe else data)
            packet.stream, packet.time_base, packet.is_keyframe = stream, old.time_base, old.is_keyframe
            packet.pts, packet.dts, packet.duration = old.pts - start, old.dts - start, old.duration
            output.mux(packet)
    assert all(1 <= time < 3 or 4 <= time < 6 for time in check_picture(film, redacted(film, tmp_path / "copy.mkv")))


def test_frames_whose_times_lie_are_encoded_whole(film_of, tmp_path):
    film = ffmpeg("-i", film_of("h264"), "-an", "-c", "copy", "-bsf:v", "setts=ts=N*0.04/TB", tmp_path / "film.mp4")
    copy = redacted(film, tmp_path / "copy.mp4", [(1.3, 2.4), (4.4, 5.5)])
    assert not set(packets_of(film, "video")) & set(packets_of(copy, "video"))
    assert all(is_blurred(image) for image in map(rgb, decoded(copy)) if (image[..., 0] - image[..., 1]).mean() > 40)


@pytest.mark.parametrize("fault", ["noise=drop=between(n\\,20\\,30)", "noise=amount=between(n\\,80\\,82)"])
def test_sound_with_a_break_is_encoded_whole(film_of, tmp_path, fault):
    film = ffmpeg("-i", film_of("h264"), "-c", "copy", "-bsf:a", fault, tmp_path / "film.mkv")
    copy = redacted(film, tmp_path / "copy.mkv")
    assert packets_of(copy, "audio")[-70:] != packets_of(film, "audio")[-70:]
    assert packets_of(copy, "video")[-40:] == packets_of(film, "video")[-40:]


def test_what_an_edit_list_hides_is_not_spliced_in(film_of, tmp_path):
    film = ffmpeg("-ss", 2.4, "-i", film_of("h264"), "-c", "copy", tmp_path / "film.mp4")
    copy = redacted(film, tmp_path / "copy.mp4", [(2.2, 2.92)], cut=True)
    assert len(decoded(film)) == 150 and len(decoded(copy)) == 140 - 18
    loud = [any(abs(frame.to_ndarray()).max() > 0.1 for frame in decoded(path, "audio")[:60]) for path in (film, copy)]
    assert loud == [True, False]


def test_many_cuts_never_let_the_sound_drift(film_of, tmp_path):
    ranges = [(0.2 * step, 0.2 * step + 0.03) for step in range(33)] + FLAGGED
    copy = redact(
        replace(scan(film := film_of("h264")), segments=[make_segment(*span) for span in ranges]),
        tmp_path / "copy.mp4",
        cut=True,
    )
    assert loud_times(copy.path)[1][0] == pytest.approx(TICK - removed_before(TICK, copy.cut), abs=0.011)
    assert packets_of(copy.path, "audio")[-60:] == packets_of(film, "audio")[-60:]


_PLAY = """async ([data, times]) => {
    const video = document.createElement("video"), canvas = new OffscreenCanvas(96, 64).getContext("2d");
    const once = name => new Promise((done, fail) => {
        video.addEventListener(name, done, {once: true});
        video.onerror = () => fail(new Error(video.error.message));
    });
    const bytes = Uint8Array.from(atob(data), letter => letter.charCodeAt(0));
    Object.assign(video, {src: URL.createObjectURL(new Blob([bytes])), muted: true});
    await once("loadeddata");
    const images = [];
    for (const time of times) {
        const shown = new Promise(done => video.requestVideoFrameCallback(done));
        video.currentTime = time;
        await Promise.all([once("seeked"), shown]);
        canvas.drawImage(video, 0, 0);
        images.push([...canvas.getImageData(0, 0, 96, 64).data.filter((_, index) => index % 4 == 1)]);
    }
    Object.assign(video, {currentTime: 0, playbackRate: 16});
    await Promise.all([video.play(), once("ended")]);
    const sound = (await new OfflineAudioContext(1, 1, 48000).decodeAudioData(bytes.buffer)).getChannelData(0);
    return [images, video.duration, sound.findIndex(sample => Math.abs(sample) > 0.3) / 48000];
}"""


@pytest.mark.parametrize(
    ("name", "suffix", "cut"), [("h264", "mp4", True), ("h264", "mkv", False), ("vp9", "webm", True)]
)
def test_chromium_plays_and_seeks_across_the_joins(film_of, page, tmp_path, name, suffix, cut):
    copy = redacted(film_of(name), tmp_path / f"copy.{suffix}", cut=cut)
    frames = itemgetter(105, 10, 50, 80, 40, 160)(timed_frames(copy))
    arguments = [base64.b64encode(copy.read_bytes()).decode(), [time + 0.02 for time, _ in frames]]
    images, duration, tick = page.evaluate(_PLAY, arguments)
    for image, (_, frame) in zip(images, frames, strict=True):
        assert abs(np.reshape(image, (64, 96)) - rgb(frame)[..., 1]).mean() < 3
    assert (duration, tick) == pytest.approx(np.array([8, TICK]) - cut * removed_before(8, FLAGGED), abs=0.035)


@st.composite
def tracks(draw):
    """Each packet's rank and role, and the ranks that it depends on, in a track of anchors with frames between them."""
    packets, rank = [(0, Role.ENTRY, [])], 0
    for between, role in draw(st.lists(st.tuples(st.integers(0, 3), st.sampled_from(list(Role)[:3])), max_size=20)):
        previous, rank = rank, rank + between + 1
        packets.append((rank, role, [previous] if role == Role.PLAIN else []))
        kind = Role.LEADING if role == Role.ENTRY else Role.PLAIN
        packets += [(inner, kind, [previous, rank]) for inner in draw(st.permutations(range(previous + 1, rank)))]
    return packets, sorted(draw(st.sets(st.integers(0, rank), max_size=4)))


@given(tracks(), st.booleans())
def test_no_copied_frame_depends_on_a_replaced_one(track, whole_groups):
    packets, changed = track
    ranks, roles, needs = zip(*packets, strict=True)
    stretches = find_stretches(ranks, roles, changed, whole_groups=whole_groups)
    replaced = {rank for stretch in stretches for rank in stretch.ranks}
    assert replaced >= set(changed) and all(a.ranks.stop < b.ranks.start for a, b in pairwise(stretches))
    assert all(rank in replaced or replaced.isdisjoint(needed) for rank, _, needed in packets)
    for stretch in stretches:
        read = {ranks[index] for index in stretch.reads}
        assert all(read >= {rank, *needs[ranks.index(rank)]} for rank in stretch.ranks)
        assert sorted(ranks[: stretch.ranks.start]) == list(range(stretch.ranks.start))
        assert stretch.ranks.stop == (len(ranks) if stretch.entry is None else ranks[stretch.entry])
