import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explicitscan import ExplicitScanError
from explicitscan.report import Gap
from tests.reports import make_report, make_segment

PG = make_report([make_segment(2, 4)])
OURS = r"\s*<mpaa>PG</mpaa><!--[^>]*-->"
CLEAN = '<?xml version="1.0"?>\n<movie>\n  <title>Amélie</title>\n  <actor><mpaa>x</mpaa></actor>\n</movie>\n'


def rated(path, data, report=PG):
    path.write_bytes(data)
    report.export("nfo", path)
    return path.read_bytes()


def test_a_new_nfo_has_the_rating_and_follows_a_review(tmp_path):
    assert ElementTree.fromstring(rated(tmp_path / "a.nfo", b"")).findtext("mpaa") == "PG"
    PG.review(reject=[0]).export("nfo", tmp_path / "a.nfo")
    assert [element.text for element in ElementTree.parse(tmp_path / "a.nfo").findall("mpaa")] == ["G"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN, "cp1252"),
        (CLEAN, "utf-16"),
        ("\ufeff" + CLEAN, "utf-16-be"),
        (CLEAN.replace("Amélie", "七人の侍"), "shift_jis"),
        (CLEAN + "https://example.org/title?id=1&lang=fr\n", "utf-8"),
        ("\n\n" + CLEAN.replace("Amélie", "Tom & Jerry<![CDATA[</movie>]]>") + "\x1a", "utf-8"),
        (CLEAN.replace("<title>", "<!-- <mpaa>R</mpaa> --><title>"), "utf-8"),
        (CLEAN.replace("movie", "episodedetails") * 2, "utf-8"),
    ],
)
def test_everything_else_in_an_nfo_is_kept(tmp_path, text, encoding):
    written = rated(tmp_path / "a.nfo", text.encode(encoding))
    assert re.sub(OURS, "", written.decode(encoding)).encode(encoding) == text.encode(encoding)
    assert len(re.findall(f"</actor>{OURS}\\s+</", written.decode(encoding))) == text.count("<actor>")
    assert rated(tmp_path / "a.nfo", written) == written


@pytest.mark.parametrize(
    "text", ["<movie/>", "<movie><mpaa/></movie>", "<movie><a/><mpaa> </mpaa></movie>", "<movie><a/></movie>"]
)
def test_an_empty_place_is_filled(tmp_path, text):
    assert [x.text for x in ElementTree.fromstring(rated(tmp_path / "a.nfo", text.encode())).iter("mpaa")] == ["PG"]


def test_an_address_stays_after_the_xml(tmp_path):
    written = rated(tmp_path / "a.nfo", b"\xef\xbb\xbfhttps://example.org/tt1\r\n")
    assert written.startswith(b"\xef\xbb\xbf<?xml") and written.endswith(b"</movie>\nhttps://example.org/tt1\r\n")


def test_anyone_elses_rating_stays(tmp_path):
    corrected = rated(tmp_path / "a.nfo", b"").replace(b">PG<", b">R<")
    for data in (corrected, b"<movie><mpaa>Rated R</mpaa></movie>"):
        assert rated(tmp_path / "a.nfo", data) == data


@pytest.mark.parametrize(
    ("report", "data", "message"),
    [
        (PG, b"<movie>\n<title>Cut short", "line 2 is not valid XML"),
        (PG, b"Ripped by someone.", "it has no <movie>"),
        (make_report(gaps=[Gap(0, 1, "it is damaged")]), b"<movie/>", "lower bound.*it is damaged"),
        (make_report(checked=["fight"]), b"", "shooting was not checked"),
        (replace(PG, source=replace(PG.source, path="/tv/Show S01E02.mkv")), b"", "like an episode"),
    ],
)
def test_a_refusal_names_the_cause_and_changes_nothing(tmp_path, report, data, message):
    with pytest.raises(ExplicitScanError, match=message):
        rated(tmp_path / "a.nfo", data, report)
    assert (tmp_path / "a.nfo").read_bytes() == data


@given(
    st.lists(st.sampled_from(["<movie>", "</movie>", "<a/>", "<b>", "</b>", "<!--", "-->", "&", "é", " ", ">", "/>"]))
)
def test_any_text_only_gains_the_rating_or_is_refused(tmp_path_factory, pieces):
    path, text = tmp_path_factory.getbasetemp() / "any.nfo", f"<movie>{''.join(pieces)}</movie>"
    try:
        written = rated(path, text.encode()).decode()
    except ExplicitScanError:
        assert path.read_bytes() == text.encode()
    else:
        assert "<mpaa>PG" in written and re.sub(OURS, "", written).replace(" ", "") == text.replace(" ", "")
