import pytest
from hypothesis import given

from explicitscan import ExplicitScanError, Policy, Rule
from explicitscan.report import Finding, Gap
from tests.reports import make_report, make_segment, reports

TOML = """
[[rules]]
action = "block"
categories = ["shooting"]
min_severity = "moderate"

[[rules]]
action = "review"
min_score = 0.8
"""


@pytest.fixture
def policy(tmp_path):
    (tmp_path / "policy.toml").write_text(TOML, "utf-8-sig", newline="\r\n")
    return Policy.load(tmp_path / "policy.toml")


@pytest.mark.parametrize(
    ("segments", "action"),
    [
        ([], "allow"),
        ([make_segment(0, 4, score=0.6)], "allow"),
        ([make_segment(0, 4, score=0.9)], "review"),
        ([make_segment(0, 4, "shooting", 0.6, "mild")], "allow"),
        ([make_segment(0, 4), make_segment(8, 12, "shooting", 0.6, "strong")], "block"),
        (
            [make_segment(0, 4, categories={"fight": Finding(0.9, "mild"), "shooting": Finding(0.6, "moderate")})],
            "block",
        ),
    ],
)
def test_the_strictest_matching_rule_decides(policy, segments, action):
    decision = policy.decide(make_report(segments))
    assert decision.action == action
    assert [reason.split(":")[0] for reason in decision.reasons[:1]] == [action] * (action != "allow")


def test_age():
    report = make_report([make_segment(0, 4, severity="moderate")])
    assert [Policy([Rule("block", min_age=age)]).decide(report).action for age in (13, 14)] == ["block", "allow"]


@given(reports())
def test_an_incomplete_scan_is_never_allowed(report):
    assert (Policy([Rule("block", min_age=99)]).decide(report).action == "allow") == report.complete


def test_an_incomplete_scan_can_be_blocked():
    assert Policy([Rule("review")], incomplete="block").decide(make_report(gaps=[Gap(1, 2, "x")])).action == "block"


def test_a_category_that_was_never_checked_is_never_allowed(policy):
    assert "review: shooting was never checked" in policy.decide(make_report(checked=["fight"])).reasons
    assert Policy([Rule("block", ["smoking"])], custom_categories=["smoking"]).decide(make_report()).action == "review"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TOML.replace("shooting", "shoting"), "Did you mean 'shooting'"),
        (TOML.replace("min_score", "min_scor"), "Did you mean 'min_score'"),
        (TOML.replace("[[rules]]", "[[rule]]"), "Did you mean 'rules'"),
        (TOML.replace("0.8", "80"), "from 0 to 1"),
        (TOML.replace('"block"', '"blok"'), "Did you mean 'block'"),
        ('incomplete = "allow"' + TOML, "incomplete scan"),
        ("", "at least one"),
    ],
)
def test_a_mistake_in_a_policy_is_an_error(tmp_path, text, message):
    (tmp_path / "policy.toml").write_text(text)
    with pytest.raises(ExplicitScanError, match=message):
        Policy.load(tmp_path / "policy.toml")
