import pytest
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from explicitscan.networks.wording import Wording

WORDS = "a man woman and in of the room suit front standing dancing fighting red old car".split()  # noqa: SIM905
VOCABULARY = ["?", "<end>", ".", ",", *(f"▁{word}" for word in WORDS)]


def written(script):
    """The phrase of a captioner whose next word has these chances after each text. What is left goes to the rest."""
    tokenizer = Tokenizer(models.WordLevel({token: i for i, token in enumerate(VOCABULARY)}, "?"))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()

    def predict(tokens):
        said = ({"": {"a": 0.9}, "a": {"man": 0.2}} | script)[tokenizer.decode(tokens)]
        chances = torch.full((len(VOCABULARY) + 1000,), (1 - sum(said.values())) / 1000)
        for word, chance in said.items():
            chances[VOCABULARY.index(word if word in ".," else f"▁{word}")] = chance
        return chances.log()

    return Wording(tokenizer, "<end>").phrase(predict)


def place(before, word, chance):
    return {f"{before} in": {"a": 0.9}, f"{before} in a": {word: chance}, f"{before} in a {word}": {".": 0.9}}


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ({"a man": {"dancing": 0.45, "fighting": 0.44, ".": 0.1}, "a man dancing": {".": 0.9}}, "a man dancing"),
        ({"a man": {"fighting": 0.45, "dancing": 0.44, ".": 0.1}, "a man fighting": {",": 0.9}}, "a man fighting"),
        ({"a man": {"fighting": 0.2, "in": 0.1}} | place("a man", "room", 0.6), "a man in a room"),
        ({"a man": {"standing": 0.8, "in": 0.1}} | place("a man", "suit", 0.2), "a man"),
        ({"a man": {"and": 0.6, ".": 0.1}, "a man and": {"woman": 0.2, "in": 0.1}}, "a man"),
        ({"a": {"red": 0.4, "car": 0.2}, "a car": {".": 0.9}}, "a car"),
        ({"a": {"red": 0.7, "car": 0.2}, "a red": {"car": 0.9}, "a red car": {".": 0.9}}, "a red car"),
    ],
)
def test_only_words_that_the_captioner_is_sure_of_follow_the_subject(script, expected):
    assert written(script) == expected
