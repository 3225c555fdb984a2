import numpy as np
import pytest

from explicitscan import Clip, Summarizer
from explicitscan.summarizer import ChunkedSummarizer, GitSummarizer
from tests.films import make_clip
from tests.toy import ColourNamer


def told(captions, kind=ChunkedSummarizer, **options):
    """The summary of a clip whose chunks get these captions."""
    waiting = list(captions)

    class Scripted(kind):
        default_model = "toy"

        def caption(self, pictures, violence):
            assert violence == 0
            return waiting.pop(0)

    return Scripted().summarize(make_clip(int(kind.chunk_seconds) * len(captions)), **options)


@pytest.mark.parametrize(
    ("captions", "expected"),
    [
        (["two men in a car park"], "Two men in a car park."),
        (["A person is working.", "A person is using a machine to cut a piece of metal."], "A person."),
        (["a man in a kitchen with a dog", "a man in a kitchen with a cat"], "A man in a kitchen."),
        (["a dog", "a large building", "a large building on a hill"], "A large building."),
        (["a road", "people dancing in a hall", "people dancing in a hall at night"], "People dancing in a hall."),
        (["In a room, a cat", "in a room, a dog"], "In a room."),
        (["A man is in a car.", "A man is in a boat."], "A man."),
        (["", "a road", " . "], "A road."),
        (["", ""], ""),
    ],
)
def test_chunks_give_one_sentence_without_what_they_disagree_on(captions, expected):
    assert told(captions) == expected


def test_of_different_shots_the_highest_scoring_is_told():
    moments = [(2, 4, 0.4), (8, 10, 0.9)]
    assert told(["a road in a city", "two men in a room"], moments=moments, violent=True) == "Two men."


def test_the_papers_summarizer_tells_chunks_in_turn_without_repeats():
    assert told(["a man runs", "the man runs", "a car burns"], GitSummarizer) == "A man runs. A car burns."


def test_a_long_segment_is_told_by_its_highest_scoring_chunks():
    moments = [(t, t + 2, 0.9 if 60 <= t < 90 else 0.5) for t in range(0, 120, 2)]
    clip = make_clip(120, red=[(0, 60), (90, 120)], blue=[(60, 90)])
    assert ColourNamer().summarize(clip, 0, 120, moments=moments) == "The picture is blue."


def test_a_blank_frame_is_never_captioned():
    class Brightness(Summarizer):
        def caption(self, pictures, violence):
            return f"up to {pictures[0].max()}"

    flash, stripes = np.full((32, 32, 3), 255, np.uint8), np.full((32, 32, 3), 100, np.uint8)
    stripes[::2] = 200
    assert Brightness().summarize(Clip([flash] * 5, 1)) == ""
    assert Brightness().summarize(Clip([stripes, stripes, flash, stripes, stripes], 1)) == "Up to 200."
