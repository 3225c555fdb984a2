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


def found(text, language, words=WORDS):
    return [swear.word for swear in words.find(Utterance(0, 2, text, "subtitle", language))]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("es", "¡Joder! Eres un hijo de puta.", ["joder", "hijo de puta"]),
        ("fr", "Putain, l'enculé a tout pris.", ["putain", "enculé"]),
        ("de", "So eine Scheiße, du ARSCHLOCH.", ["scheisse", "arschloch"]),
        ("pt", "Foda-se, que m*rda.", ["foda", "m*rda"]),
        ("it", "Che cazzo fai? Vaffanculo!", ["cazzo", "vaffanculo"]),
        ("nl", "Wat een klootzak ben jij.", ["klootzak"]),
        ("de", "Fuck, das ist nicht gut.", ["fuck"]),
    ],
)
def test_each_language_has_its_list(language, text, expected):
    assert found(text, language) == found(text, None) == expected


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Das Buch ist dick und das Zimmer ist hell."),
        ("de", "Er hat ein Ass auf dem Damm gefunden."),
        ("en", "Take a bite, and weigh the pros and cons."),
        ("es", "Quiero café con leche y un cono, Kike."),
        ("fr", "On pique-nique au bout du cul-de-sac."),
        ("sv", "Nu är filmen slut, och vi går hem."),
    ],
)
def test_an_innocent_word_is_no_hit_for_being_rude_elsewhere(language, text):
    assert found(text, language) == found(text, None) == WORDS.locate(text) == []


def test_a_translation_counts_only_where_the_original_has_no_list():
    spanish, polish = (Utterance(0, 2, "Vaya.", language=code, translation="Oh, shit.") for code in ("es", "pl"))
    assert WORDS.find(spanish) == [] and [swear.word for swear in WORDS.find(polish)] == ["shit"]


def test_a_list_without_languages_applies_to_all_and_vouches_for_english():
    words = Profanity({"mild": ["mist"]})
    assert found("So ein Mist.", "de", words) == ["mist"] and words.languages == {"en"}


def test_a_language_can_be_added_and_survives_a_report(tmp_path):
    (tmp_path / "words.toml").write_text('mild = ["darn"]\n[pl]\nstrong = ["kurw*"]', "utf-8")
    words = Profanity(Profanity.load(tmp_path / "words.toml").custom_words)
    assert words.languages == {"en", "pl"} and Profanity(WORDS.words).custom_words is None
    assert found("Darn, kurwa.", "pl", words) == ["kurwa"] and found("Darn, kurwa.", "en", words) == ["darn"]


@pytest.mark.parametrize(
    "words", [{"Polish": {"mild": ["x"]}}, {"pl": {"strng": ["x"]}}, {"pl": ["x"]}, {"mild": ["x"], "en": {"mild": []}}]
)
def test_a_malformed_table_is_refused(words):
    with pytest.raises(ExplicitScanError):
        Profanity(words)
