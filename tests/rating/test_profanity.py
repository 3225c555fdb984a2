import pytest
from hypothesis import given
from hypothesis import strategies as st

from explicitscan import ExplicitScanError
from explicitscan.rating import Profanity
from explicitscan.report import Utterance, Word

WORDS = Profanity()


def tiers(text, words=WORDS):
    return sorted(swear.tier for swear in words.find(Utterance(0, 2, text, "subtitle")))


@pytest.mark.parametrize(
    "text",
    ["Scunthorpe", "a classic assassin", "Hello, Shell!", "shiitake cocktail", "Moby Dick", "he'll pass", "Dickens"],
)
def test_innocent_words_are_left_alone(text):
    assert tiers(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("DAMN it, this is bullshit.", ["mild", "moderate"]),
        ("Un-fucking-believable", ["strong"]),
        ("What the f***?", ["strong"]),
        ("sh*t", ["moderate"]),
        ("bloody hell", ["mild"]),
    ],
)
def test_swearing_is_found_in_tiers(text, expected):
    assert tiers(text) == expected


def test_a_heard_word_has_its_own_times():
    said = Utterance(1, 3, "Oh shit no", words=(Word(1, 1.4, "Oh"), Word(1.5, 1.9, "shit,"), Word(2, 3, "no")))
    assert [(swear.start, swear.end, swear.word) for swear in WORDS.find(said)] == [(1.5, 1.9, "shit")]


def test_words_are_located_among_the_texts_own_characters():
    text = "Straße ﬁne, cafe\u0301: ＳＨＩＴ! Bloody\nhell, f***ing Moby Dick."
    assert [text[found.start : found.end] for found in WORDS.locate(text)] == ["ＳＨＩＴ", "Bloody\nhell", "f***ing"]


def test_the_list_can_be_edited(tmp_path):
    (tmp_path / "words.toml").write_text('strong = ["smeg*"]', "utf-8-sig")
    assert tiers("Damn smeghead", Profanity.load(tmp_path / "words.toml")) == ["strong"]
    with pytest.raises(ExplicitScanError, match="Did you mean 'strong'"):
        Profanity({"strng": ["x"]})


@given(st.text(), st.text())
def test_no_text_around_a_word_hides_it(before, after):
    assert "strong" in tiers(f"{before} fuck {after}")
