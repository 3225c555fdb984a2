import pytest

from explicitscan.categories import CategoryRecord, record_of
from explicitscan.rating import judge_severity, rate
from explicitscan.report import SEVERITIES, Evidence, Finding
from tests.reports import make_segment


@pytest.mark.parametrize(
    ("system", "expected"),
    [
        ("MPA", [("G", 0), ("PG", 8), ("PG-13", 13), ("R", 17)]),
        ("US TV", [("TV-G", 0), ("TV-PG", 8), ("TV-PG", 8), ("TV-14", 14)]),
        ("bbfc", [("U", 0), ("PG", 8), ("12", 12), ("15", 15)]),
    ],
)
def test_each_severity_has_its_label(system, expected):
    ratings = [rate([], system), *(rate([make_segment(0, 4, severity=s)], system) for s in SEVERITIES)]
    assert [(rating.label, rating.min_age) for rating in ratings] == expected
    assert "violence and language only" in ratings[0].scope


def labels(segments):
    return [rate(segments, system).label for system in ("mpa", "tv", "bbfc")]


@pytest.mark.parametrize(
    ("tier", "count", "expected"),
    [
        ("mild", 3, ["PG", "TV-PG", "PG"]),
        ("moderate", 3, ["PG", "TV-14", "12"]),
        ("strong", 1, ["PG-13", "TV-MA", "12"]),
        ("strong", 2, ["R", "TV-MA", "15"]),
    ],
)
def test_strong_expletives_are_counted(tier, count, expected):
    words = [make_segment(i, i + 0.3, "profanity", 1.0, tier) for i in range(count)]
    assert labels(words) == expected
    assert rate(words, "tv").descriptors == ["L"]


@pytest.mark.parametrize(
    ("category", "severity", "seconds", "blood", "expected"),
    [
        ("fight", "strong", 70, False, ["R", "TV-14", "15"]),
        ("fight", "strong", 8, True, ["R", "TV-MA", "15"]),
        ("fight", "strong", 10, True, ["R", "TV-MA", "18"]),
        ("fight", "moderate", 10, True, ["PG-13", "TV-PG", "12"]),
        ("threat", "strong", 10, True, ["R", "TV-14", "15"]),
    ],
)
def test_the_highest_labels_need_a_strong_act_with_blood(category, severity, seconds, blood, expected):
    segment = make_segment(0, seconds, category, severity=severity, evidence=Evidence(blood=blood))
    assert labels([segment]) == expected
    assert ("with blood" in rate([segment], "tv").reasons[0]) == ("TV-MA" in expected)


def test_every_category_of_a_segment_counts_and_the_cause_is_named():
    both = make_segment(70, 74, categories={"fight": Finding(0.9, "mild"), "shooting": Finding(0.6, "strong")})
    rating = rate([make_segment(0, 4), both])
    assert (rating.label, rating.segments, rating.reasons) == ("R", [1], ["Strong shooting at 00:01:10."])


def test_a_lone_borderline_segment_is_only_listed():
    lone = make_segment(0, 2, borderline=True)
    assert (rate([lone]).label, rate([lone]).review) == ("G", [0])
    assert rate([lone, make_segment(9, 11, borderline=True)]).label == "PG"


def test_an_incomplete_scan_is_never_clean():
    assert (rate([], complete=False).label, rate([], complete=False).min_age) == ("not rated", None)
    assert str(rate([make_segment(0, 4)], complete=False)) == "at least PG (incomplete scan)"


def test_the_order_of_severity():
    assert judge_severity(record_of("fight"), 2) == "mild"
    assert judge_severity(record_of("fight"), 2, weapon=True) == "moderate"
    assert judge_severity(record_of("fight"), 20, blood=True) == "strong"
    assert judge_severity(record_of("shooting"), 20) == "moderate"
    assert judge_severity(record_of("shooting"), 20, weapon=True) == "strong"
    assert judge_severity(record_of("threat"), 200, weapon=True) == "mild"


@pytest.mark.parametrize(
    ("min_age", "expected"),
    [
        (0, [("G", 0), ("TV-G", 0), ("U", 0)]),
        (13, [("PG-13", 13), ("TV-14", 14), ("15", 15)]),
        (18, [("NC-17", 18), ("TV-MA", 18), ("18", 18)]),
        (21, [("NC-17", 21), ("TV-MA", 21), ("18", 21)]),
    ],
)
def test_a_category_with_an_age_raises_the_rating_to_at_least_that(min_age, expected):
    records = {"knife": CategoryRecord("knife", min_age=min_age)}
    segments = [make_segment(2, 4, "knife", borderline=True)]
    ratings = [rate(segments, system, records=records) for system in ("mpa", "tv", "bbfc")]
    assert [(rating.label, rating.min_age) for rating in ratings] == expected
    assert not min_age or ratings[0].reasons == ["Knife at 00:00:02."]


def test_a_category_without_an_age_is_named_as_found_but_not_rated():
    rating = rate([make_segment(0, 70, "stabbing")])
    assert (str(rating), rating.reasons) == (
        "G (found but not rated: stabbing)",
        ["Found but not rated: stabbing at 00:00:00."],
    )
