"""Whatever the file, no stream of its copy holds a flagged word, frame or sound."""

import random
import re

import av
import numpy as np
import pysubs2
import pytest
from scipy.io import wavfile

from explicitscan.export import redact
from tests.export.probing import captions, decoded, is_blurred, make_captioned, sound_of
from tests.films import SAMPLES, ffmpeg, pictures, srt, tone

SECONDS = 10
SWEARING = ["Fuck, the fucking bus", "It's fuckin' late", "BULLSHIT!", "Oh <i>shit</i>", "You bastard", "f***ing hell"]
FLAGGED = re.compile(rb"fuck|f\*\*\*ing|shit|bastard|hurt you", re.IGNORECASE)
# Each container's codecs for picture, sound and subtitles.
SOURCES = {
    "mkv": (["libx264", "libx265", "mpeg2video"], ["aac", "flac", "libvorbis"], ["srt", "ass"]),
    "mp4": (["libx264", "libx265"], ["aac"], ["mov_text"]),
    "mov": (["libx264", "mpeg2video"], ["pcm_s16le"], ["mov_text"]),
    "ts": (["libx264", "libx265", "mpeg2video"], ["mp2"], []),
}


def generate(folder, choose):
    """A film that may hold a toy fight, a toy explosion, a threat and swearing, and whether subtitles are inside it."""

    def maybe(*items):
        return list(items) if choose.random() < 0.6 else []

    def event():
        start = choose.choice([0, 8])
        return maybe((start, start + 2))

    def cues():
        rude = [(start, start + 0.6, choose.choice(SWEARING)) for start in choose.sample([0.5, 2.2, 7.1, 8.4], 2)]
        return srt(sorted([(4.6, 5.2, "Good morning."), *maybe(*rude), *maybe((9.2, 9.8, "I will hurt you."))]))

    suffix = choose.choice(list(SOURCES))
    picture, sound, subtitles = (choose.choice(codecs or [None]) for codecs in SOURCES[suffix])
    caption = choose.choice(["", "OH SHIT"])
    inputs = [make_captioned(folder / "picture.mkv", pictures(SECONDS, red=event()), picture, caption)]
    for track in range(choose.randint(1, 2)):
        inputs.append(folder / f"sound{track}.wav")
        wavfile.write(inputs[-1], SAMPLES, tone(SECONDS, [(start + 0.2, end - 0.2) for start, end in event()]))
    embedded = choose.randint(0, 2) if subtitles else 0
    for track in range(embedded):
        inputs.append(folder / f"cues{track}.srt")
        inputs[-1].write_text(cues())
    for name in maybe("film.srt") + maybe(choose.choice(["film.en.vtt", "film.de.forced.ass"])):
        pysubs2.SSAFile.from_string(cues()).save(folder / name)
    chapters = (f"[CHAPTER]\nTIMEBASE=1/1\nSTART={t}\nEND={t + 5}\ntitle={choose.choice(SWEARING)}\n" for t in (0, 5))
    (folder / "tags.txt").write_text(f";FFMETADATA1\ntitle=Shit happens\ncomment=You bastard\n{''.join(chapters)}")
    options = [part for path in (*inputs, folder / "tags.txt") for part in ("-i", path)]
    options += [part for index in range(len(inputs)) for part in ("-map", index)]
    options += ["-map_metadata", len(inputs), "-c:v", "copy", "-c:a", sound, "-c:s", subtitles or "copy"]
    options += ["-metadata:s", "title=The fucking track", "-metadata:s", "handler_name=Shit"]
    return ffmpeg(*options, folder / f"film.{suffix}"), embedded


@pytest.mark.parametrize("seed", range(24))
def test_a_copy_holds_nothing_that_was_flagged(pipe, tmp_path, seed):
    choose = random.Random(seed)
    source, embedded = generate(tmp_path, choose)
    suffix = choose.choice(["mkv", "mp4", "mov", "webm", *([] if embedded else ["ts", "avi"])])
    done = redact(pipe.scan(source, summarize=False), tmp_path / "out" / f"copy.{suffix}", cut=choose.random() < 0.4)

    # None of these containers compresses or encodes its text.
    assert [path.name for path in done.path.parent.iterdir() if FLAGGED.search(path.read_bytes())] == []
    assert captions(done.path) == ""
    images = [frame.to_ndarray(format="rgb24").astype(int) for frame in decoded(done.path)]
    assert all(is_blurred(image) for image in images if (image[..., 0] - image[..., 1]).mean() > 40)
    with av.open(source) as before, av.open(done.path) as after:
        assert len(after.streams.audio) == (tracks := len(before.streams.audio))
        assert len(after.streams.subtitles) == embedded
    assert all(np.abs(sound_of(done.path, track)).max() < 0.2 for track in range(tracks))

    # Hiding everything would pass all of that.
    again = pipe.scan(done.path, summarize=False)
    assert again.complete and not all(map(is_blurred, images)) and np.abs(sound_of(done.path)).max() > 0.03
    assert again.source.duration == pytest.approx(SECONDS - sum(end - start for start, end in done.cut), abs=0.4)
    has_subtitles = embedded or len(list(done.path.parent.iterdir())) > 1
    assert {cue.text for cue in again.transcript} >= ({"Good morning."} if has_subtitles else set())
