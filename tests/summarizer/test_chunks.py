from tests.films import make_clip
from tests.toy import ColourNamer


def test_chunks_are_joined_in_order_without_repeats():
    clip = make_clip(24, red=[(0, 12), (18, 24)], blue=[(12, 18)])
    assert ColourNamer().summarize(clip) == "The picture is red. The picture is blue."


def test_a_long_segment_is_told_by_its_highest_scoring_chunks():
    moments = [(t, t + 2, 0.9 if 60 <= t < 90 else 0.5) for t in range(0, 120, 2)]
    clip = make_clip(120, red=[(0, 60), (90, 120)], blue=[(60, 90)])
    assert ColourNamer().summarize(clip, 0, 120, moments=moments) == "The picture is blue."
