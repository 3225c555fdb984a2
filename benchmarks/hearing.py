"""What is heard and what is lost: python -m benchmarks.hearing [scripted] [reference] [harmless] [french]

The rules in `speech/` were chosen on the `tuning` lines and the even-numbered clips. This uses the others.
"""

import argparse
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.scenes import LEVELS, Scene, scenes
from explicitscan import Clip, Pipeline, Report, Transcriber
from explicitscan.hub.backbones import fetch
from explicitscan.media import SAMPLE_RATE
from explicitscan.rating import Profanity
from recipes.shared_data import DEFAULT_DATA, Row, read_table
from recipes.singing import is_held_out
from recipes.sound_effects import read_sound

_WORDS = Profanity()
_SLACK = 0.5
# A source's clips are joined into reels of this many, with silence between, which fills Whisper's 30 s.
_REEL, _BETWEEN = 12, 2 * SAMPLE_RATE
_LONGEST_CLIP = 90 * SAMPLE_RATE


def _scan(pipe: Pipeline, sound: np.ndarray) -> Report:
    return pipe.scan(Clip(audio=sound, sample_rate=SAMPLE_RATE), summarize=False)


def _tiers(text: str) -> Counter[str]:
    return Counter(mention.tier for mention in _WORDS.locate(text, "en"))


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[a-z']+", text.lower()))


def scripted(pipe: Pipeline, chosen: Sequence[Scene]) -> None:
    """A swear word is found if a hit of its tier lies within its line. Any other hit is false."""
    found, wanted, other = Counter[object](), Counter[object](), Counter[str]()
    started = time.process_time()
    for scene in chosen:
        report = _scan(pipe, scene.sound)
        other.update({"false hits": len(report.segments), "gaps": len(report.gaps)})
        for line in scene.script:
            inside = [x for x in report.segments if line.start - _SLACK < (x.start + x.end) / 2 < line.end + _SLACK]
            hits = (Counter(x.severity for x in inside) & _tiers(line.text)).total()
            other["false hits"] -= hits
            for key in ("all", f"{scene.level} dB", line.style):
                found[key] += hits
                wanted[key] += _tiers(line.text).total()
            if line.style == "repeated":
                said = " ".join(x.text for x in report.transcript if line.end - 2 < x.end < line.end + _SLACK)
                found["after repeats"] += bool(re.search(r"kill you", said, re.IGNORECASE))
                wanted["after repeats"] += 1
        script = _words(" ".join(line.text for line in scene.script))
        found["any word"] += (script & _words(" ".join(x.text for x in report.transcript))).total()
        wanted["any word"] += script.total()
    for key in sorted(wanted, key=str):
        print(f"{key}: {found[key]} of {wanted[key]}")
    print(dict(other), f"{time.process_time() - started:.0f} s of processor time")


def reference(transcriber: Transcriber, chosen: Sequence[Scene]) -> None:
    """The same weights in transformers, on whole scenes, in English and without word times."""
    import transformers

    transformers.logging.set_verbosity_error()
    processor = transformers.AutoProcessor.from_pretrained(fetch(transcriber.model))
    model = transformers.WhisperForConditionalGeneration.from_pretrained(fetch(transcriber.model))

    def theirs(sound: np.ndarray) -> str:
        options = {"truncation": False, "padding": "longest", "return_attention_mask": True, "return_tensors": "pt"}
        inputs = processor(sound, sampling_rate=SAMPLE_RATE, **options)
        tokens = model.generate(**inputs, language="en", return_timestamps=True)
        return processor.decode(tokens[0], skip_special_tokens=True)

    def ours(sound: np.ndarray) -> str:
        return " ".join(x.text for x in transcriber.transcribe(Clip(audio=sound, sample_rate=SAMPLE_RATE)))

    for transcribe in (ours, theirs):
        counts, started = Counter[str](), time.process_time()
        for scene in chosen:
            script, heard = " ".join(line.text for line in scene.script), transcribe(scene.sound)
            for name, count in (("words", _words), ("swear words", _tiers)):
                counts.update({name: count(script).total(), f"{name} lost": (count(script) - count(heard)).total()})
            counts["swear words added"] += (_tiers(heard) - _tiers(script)).total()
        print(transcribe.__name__, dict(counts), f"{time.process_time() - started:.0f} s of processor time")


def real(pipe: Pipeline, data: Path, sources: Sequence[str], wanted: Callable[[Row], bool] = is_held_out) -> None:
    """How many of each source's clips have words, gaps and hits. The hits are printed, to be judged by reading."""
    rows = [row for table in ("video", "audio") for row in read_table(data, table) if wanted(row)]
    for source in sources:
        sounds = (read_sound(row.item)[:_LONGEST_CLIP] for row in rows if row.source == source)
        sounds = [sound for sound in sounds if len(sound) and np.abs(sound).max() > 1e-3]
        counts, started = Counter[str](), time.process_time()
        for first in range(0, len(sounds), _REEL):
            clips = [np.pad(sound, (0, _BETWEEN)) for sound in sounds[first : first + _REEL]]
            report, ends = _scan(pipe, np.concatenate(clips)), np.cumsum(list(map(len, clips))) / SAMPLE_RATE
            spans = [("words", x) for x in report.transcript] + [(f"in {x.language}", x) for x in report.transcript]
            spans += [(f"{x.modality} gap", x) for x in report.gaps] + [(x.category, x) for x in report.segments]
            counts.update(name for name, _ in {(name, ends.searchsorted((x.start + x.end) / 2)) for name, x in spans})
            for segment in report.segments:
                print(f"    {segment.category}: {segment.evidence.word or ''} {segment.evidence.quotes}")
        seconds = sum(map(len, sounds)) / SAMPLE_RATE
        print(f"{source}: {len(sounds)} clips, {seconds:.0f} s, in {time.process_time() - started:.0f} s", dict(counts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["scripted", "reference", "harmless", "french"])
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    parser.add_argument("--levels", type=int, nargs="+", default=LEVELS, choices=LEVELS)
    parser.add_argument("--model", help="a Whisper for everything")
    parser.add_argument("--larger", help="a Whisper for the doubtful stretches")
    options = parser.parse_args()
    transcriber = Transcriber(options.model, larger=options.larger)
    spoken = Pipeline.from_pretrained(categories=["threat", "profanity"], transcriber=transcriber)
    test = [scene for scene in scenes(options.data, "test") if scene.level in options.levels]
    if "scripted" in options.parts:
        scripted(spoken.replace(categories=["profanity"]), test)
    if "reference" in options.parts:
        reference(transcriber, [scene for scene in test if scene.level == 10][:4])
    if "harmless" in options.parts:
        real(spoken, options.data, ["everyday", "activities", "salsa", "crowds", "esc10"])
    if "french" in options.parts:
        real(spoken, options.data, ["french"])
