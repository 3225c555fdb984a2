import numpy as np
import pytest

from explicitscan import Clip, TextEncoder
from explicitscan.media import open_media
from explicitscan.rating import Profanity
from tests import toy
from tests.films import SAMPLES, tone

GERMAN = ["Wo ist denn der Schlüssel?", "Ich habe ihn auf den Tisch gelegt.", "Hell!", "So eine Scheiße."]
POLISH = ["Nie wiem, gdzie są klucze.", "Położyłem je wczoraj na stole.", "Dziękuję bardzo."]


def subtitled(*texts, together=False):
    cues = [(0 if together else 6 * i, 1 if together else 6 * i + 1, text) for i, text in enumerate(texts)]
    return Clip(audio=np.zeros(6000 * len(texts)), sample_rate=1000, subtitles=cues)


def test_a_short_cue_takes_the_language_of_the_others(pipe):
    report = pipe.scan(subtitled(*GERMAN, *(f"Wir sehen uns in {n} Minuten." for n in range(30))), summarize=False)
    assert {said.language for said in report.transcript} == {"de"} and report.complete
    assert [(segment.evidence.word, segment.start) for segment in report.segments] == [("scheisse", 18)]


def test_subtitles_in_a_language_without_a_list_are_one_gap(pipe):
    report = pipe.scan(subtitled("Good morning to you all.", *POLISH), summarize=False)
    (gap,) = report.gaps
    assert (gap.start, gap.end, gap.modality, gap.lasting) == (6, 19, "language", True) and "'pl'" in gap.cause


def test_a_language_is_no_gap_with_a_list_of_ones_own_or_in_a_scan_for_threats_alone(pipe, tmp_path):
    (tmp_path / "words.toml").write_text('mild = ["damn"]\n[pl]\nmild = ["cholera"]\n')
    for other in (pipe.replace(profanity=Profanity.load(tmp_path / "words.toml")), pipe.replace(categories=["threat"])):
        assert other.scan(subtitled(*POLISH), summarize=False).complete


def test_names_and_noises_in_english_subtitles_are_no_gap(pipe):
    cues = ["Where did you leave the keys?", "Mr. Kowalski!", "Aaaargh!", "♪ La la la ♪", "1984", "Damn."]
    report = pipe.scan(subtitled(*cues), summarize=False)
    assert report.complete and [segment.evidence.word for segment in report.segments] == ["damn"]


def test_one_oath_in_two_languages_counts_once(pipe):
    report = pipe.scan(
        subtitled("Fuck, that was close.", "Joder, ha faltado muy poco.", together=True), summarize=False
    )
    assert [segment.severity for segment in report.segments] == ["strong"]


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        ("I will hurt you.", "mild"),
        ("I will hurt you, and then I will kill you.", "moderate"),
        ("We will hurt you and torture him.", "strong"),
    ],
)
def test_a_threats_severity_follows_what_is_said(pipe, text, severity):
    (threat,) = pipe.scan(subtitled(text), summarize=False).segments
    assert threat.severity == threat.categories["threat"].severity == severity


def test_threats_are_judged_in_their_own_language(default_pipe):
    lines = ["Te voy a matar si vuelves aquí.", "Mañana te voy a llamar por teléfono."]
    lines += ["Ich werde dich heute Nacht töten.", "Diese Hitze ist wirklich unerträglich."]
    report = default_pipe.scan(subtitled(*lines), summarize=False)
    assert [(s.category, s.severity, *s.evidence.quotes) for s in report.segments] == [
        ("threat", "moderate", line) for line in lines[::2]
    ]


def test_only_the_default_text_model_has_a_bridge():
    assert TextEncoder().multilingual
    assert not TextEncoder("distilbert/distilbert-base-uncased").multilingual
    assert not TextEncoder(tokens="pieces").multilingual


def test_cues_are_encoded_once_each_and_in_large_batches():
    class Counting(toy.Keywords):
        def run(self, prepared, memory):
            batches.extend([len(prepared)] if prepared else [])
            return super().run(prepared, memory)

    batches = []
    texts = [f"This is line number {i // 2} of the film." for i in range(300)]
    report = toy.pipeline(text_encoder=Counting()).scan(subtitled(*texts), summarize=False)
    assert len(report.transcript) == 300 and sum(batches) == 150 and len(batches) < 12


def test_a_clip_keeps_its_channels_beside_the_mix():
    left, right = tone(1, [(0, 1)]), np.zeros(SAMPLES, np.float32)
    with open_media(Clip(audio=np.stack([left, right]), sample_rate=SAMPLES)) as media:
        blocks = list(media.sound(0))
    assert np.allclose(np.hstack([block.channels for block in blocks]), [left, right])
    assert np.allclose(np.concatenate([block.samples for block in blocks]), left / 2)
