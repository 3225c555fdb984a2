from hypothesis import given
from hypothesis import strategies as st

from explicitscan.times import merge, subtract, timestamp

ranges = st.lists(st.tuples(st.integers(0, 60), st.integers(1, 15)).map(lambda x: (x[0], x[0] + x[1])), max_size=8)


def covered(spans):
    return {second for start, end in spans for second in range(start, end)}


@given(ranges)
def test_merged_ranges_cover_the_same_time_and_never_touch(spans):
    merged = merge(spans)
    assert covered(merged) == covered(spans)
    assert all(merged[i][1] < merged[i + 1][0] for i in range(len(merged) - 1))


@given(ranges, ranges)
def test_subtracting_is_the_difference_of_sets(spans, holes):
    assert covered(subtract(spans, holes)) == covered(spans) - covered(holes)


@given(st.floats(0, 500_000))
def test_a_timestamp_reads_back_to_the_millisecond(seconds):
    hours, minutes, rest = map(float, timestamp(seconds).split(":"))
    assert minutes < 60 and rest < 60
    assert abs(hours * 3600 + minutes * 60 + rest - seconds) < 0.00051
