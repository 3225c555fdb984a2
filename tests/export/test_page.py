import json
import random
import re
import shutil
from contextlib import ExitStack
from dataclasses import asdict, replace

import pytest
from playwright.sync_api import expect

from explicitscan import Report
from explicitscan.categories import DEFAULT_CATEGORIES
from explicitscan.library import read_library, write_overview
from explicitscan.report import SEVERITIES, CategoryRecord, Evidence, Finding, Gap
from explicitscan.reviewing import ReviewServer
from explicitscan.training import Dataset
from tests import toy
from tests.films import ffmpeg, found, make_film
from tests.reports import make_report, make_segment

# Chromium's race, made certain: a page is unknown until `commit()`, and if it asks sooner its storage is a private one.
SLOW_COMMIT = """
    const [shared, listen, databases] = [Object.getOwnPropertyDescriptor(window, "localStorage").get,
        window.addEventListener, indexedDB.databases.bind(indexedDB)];
    let known = false, area;
    const bind = () => (area ??= known ? shared.call(window) : sessionStorage);
    const committed = new Promise((resolve) => (window.commit = resolve)).then(databases).then(() => (known = true));
    indexedDB.databases = () => committed;
    Object.defineProperty(window, "localStorage", { get: bind });
    window.addEventListener = (type, ...rest) => (type === "storage" && bind(), listen.call(window, type, ...rest));
    window.setTimeout = () => {};
"""


def show(page, report, folder):
    report.export("html", folder / "review.html")
    page.goto((folder / "review.html").as_uri())


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def save(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    return Report.load(path)


def add(page, start, end, label):
    page.click("#add")
    page.fill("[name=start]", start)
    page.fill("[name=end]", end)
    page.select_option("[name=labels]", label)
    page.click("#accept")


def wait_until_stored(page, folder, pattern):
    """Chromium stores in another process, and a reload can get there first. Another tab sees only what is stored."""
    (folder / "blank.html").touch()
    with page.context.new_page() as other:
        other.goto((folder / "blank.html").as_uri())
        # Asking any sooner can give a storage that stays empty.
        other.evaluate("indexedDB.databases()")
        other.wait_for_function("p => Object.values(localStorage).some(x => x.match(p))", arg=pattern, polling=20)


def expect_stop_at(page, position):
    expect(page.locator("#position")).to_have_text(position)
    expect(page.locator("video")).to_have_js_property("paused", True)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """A fight from 2 to 4 s, shooting from 10 to 12 s and a threat from 17 to 17.5 s."""
    path = tmp_path_factory.mktemp("page") / "my #1 film, é.mp4"
    return toy.pipeline().scan(make_film(path, 20, red=[(2, 4)], blue=[(10, 12)], cues=[(17, 17.5, "I'll hurt you")]))


@pytest.fixture
def serve(page, tmp_path):
    with ExitStack() as stack:

        def serve(report):
            report.save(tmp_path / "report.json")
            page.goto(stack.enter_context(ReviewServer(tmp_path / "report.json")).url)
            return tmp_path / "report.json"

        yield serve
        page.goto("about:blank")


def test_it_opens_blurred_and_plays_one_segment_at_a_time(page, report, tmp_path):
    show(page, report, tmp_path)
    expect(page.locator("article b")).to_contain_text(["shooting", "fight", "threat"])
    page.locator("article", has_text="threat").click()
    expect_stop_at(page, "00:17.5")
    expect(page.locator("blockquote")).to_have_text("I'll hurt you")
    press(page, "k")
    expect(page.locator("video")).to_have_js_property("currentTime", 2)
    for blurred in (page.locator("video"), page.locator("#details img").first):
        assert "blur" in blurred.evaluate("element => getComputedStyle(element).filter")
    press(page, "v p")
    for revealed in (page.locator("video"), page.locator("#details img").first):
        expect(revealed).to_have_css("filter", "none")
    expect_stop_at(page, "00:04.0")


def test_a_review_in_a_page_that_has_moved_with_its_film(page, report, tmp_path):
    (before := tmp_path / "before").mkdir()
    source = replace(report.source, path=shutil.copy(report.source.path, before))
    replace(report, source=source).export("html", before / "review.html")
    page.goto((before.rename(tmp_path / "after") / "review.html").as_uri())
    expect(page.locator("video")).to_have_js_property("videoWidth", 64)
    expect(page.locator(".badge")).to_have_text("PG-13")
    press(page, "j x j l f i Escape")
    expect(page.locator("#status")).to_have_text("1 of 3 reviewed")
    expect(page.locator(".badge")).to_have_text("PG")
    press(page, "l r i Enter j c")
    add(page, "7", "0:09", "abuse")
    reviewed = save(page, tmp_path / "downloads" / "reviewed.json")
    expected = report.review(reject=[1], relabel={0: "riot"}, confirm=[2], add=[(7, 9, "abuse")])
    assert (reviewed.segments, reviewed.verdicts, reviewed.rating) == (
        expected.segments,
        expected.verdicts,
        expected.rating,
    )
    # Other programs read the file as it is.
    document = json.loads((tmp_path / "downloads" / "reviewed.json").read_text())
    assert [(s["category"], s["summary"]) for s in document["segments"]] == [
        (s.category, s.summary) for s in expected.segments
    ]
    assert (document["rating"]["label"], document["rating"]["segments"]) == ("PG-13", expected.rating.segments)
    assert {example.source.parent for example in Dataset.load(tmp_path / "downloads")} == {tmp_path / "after"}


def test_adding_retiming_and_deleting(page, tmp_path):
    show(page, make_report(duration=7200), tmp_path)
    add(page, "12:30", "12:45", "fight")
    add(page, "1:00:00", "59:00", "riot")
    expect(page.locator("#mistake")).to_contain_text("must come after")
    page.fill("[name=end]", "1:00:02,5")
    page.click("#accept")
    expect(page.locator("article b")).to_have_text(
        ["12:30.0–12:45.0 fight (moderate)", "01:00:00.0–01:00:02.5 riot (mild)"]
    )
    press(page, "u z k l")
    page.fill("[name=end]", "12:32")
    page.click("#invent summary")
    page.fill("[name=invented]", "Drug use")
    page.select_option("[name=age]", label="R")
    page.click("#accept")
    expect(page.locator(".badge")).to_have_text("R")
    press(page, "j Delete")
    reviewed = save(page, tmp_path / "reviewed.json")
    assert (found(reviewed), reviewed.rating.label) == ([("drug_use", 750, 752)], "R")


@pytest.mark.parametrize("served", [False, True])
def test_two_tabs_add_up(page, serve, tmp_path, served):
    report = make_report([make_segment(10 * i, 10 * i + 4) for i in range(4)])
    path = serve(report) if served else show(page, report, tmp_path)
    other = page.context.new_page()
    other.goto(page.url)
    press(page, "j x j c j x")
    other.locator("article").last.click()
    press(other, "x")
    for tab in (page, other):
        expect(tab.locator("#status")).to_have_text("4 of 4 reviewed")
    page.reload()
    expect(page.locator("#status")).to_have_text("4 of 4 reviewed")
    assert found(Report.load(path) if served else save(page, tmp_path / "r.json")) == [("fight", 10, 14)]


def test_a_tab_that_starts_before_its_storage_is_ready_loses_nothing(page, tmp_path):
    show(page, make_report([make_segment(2, 4), make_segment(10, 14)]), tmp_path)
    press(page, "j x")
    early = page.context.new_page()
    early.add_init_script(SLOW_COMMIT)
    early.goto(page.url)
    press(early, "j j c")
    early.evaluate("commit()")
    for tab in (early, page):
        expect(tab.locator("#status")).to_have_text("2 of 2 reviewed")
    expect(early.locator("#saving")).to_contain_text("only in this browser")
    expect(early.locator("#current")).to_contain_text("00:10.0")


@pytest.mark.parametrize("refused", [["indexedDB"], ["indexedDB", "localStorage"]])
def test_a_browser_that_refuses_storage_still_saves_a_report(page, tmp_path, refused):
    for name in refused:
        page.add_init_script(f"Object.defineProperty(window, '{name}', {{ get() {{ throw new Error('No') }} }})")
    show(page, make_report([make_segment(2, 4)]), tmp_path)
    press(page, "j x")
    expect(page.locator("#saving")).to_contain_text("can't keep" if "localStorage" in refused else "only in this")
    assert not save(page, tmp_path / "r.json").segments


def test_a_page_of_a_rescan_says_which_verdicts_no_longer_match(page, tmp_path):
    show(page, make_report([make_segment(2, 4), make_segment(10, 14)]), tmp_path)
    press(page, "j x j x")
    wait_until_stored(page, tmp_path, "index.:1")
    show(page, make_report([make_segment(0, 1, "riot"), make_segment(2, 4), make_segment(10, 14, "abuse")]), tmp_path)
    expect(page.locator("#status")).to_have_text("1 of 3 reviewed")
    expect(page.locator("#unmatched")).to_contain_text("fight at 00:10.0")
    assert found(save(page, tmp_path / "r.json")) == [("riot", 0, 1), ("abuse", 10, 14)]


def test_a_verdict_that_cant_be_saved_says_so_and_waits(page, serve):
    path = serve(make_report([make_segment(2, 4)]))
    away = path.rename(path.with_suffix(".away"))
    press(page, "j x")
    expect(page.locator("#saving")).to_contain_text("Not saved")
    away.rename(path)
    page.evaluate("window.dispatchEvent(new Event('focus'))")
    expect(page.locator("#saving")).to_have_text("Saved to disk.")
    assert not Report.load(path).segments


@pytest.mark.parametrize("system", ["mpa", "tv", "bbfc"])
def test_the_pages_rating_is_pythons(page, tmp_path, system):
    records = {"knife": CategoryRecord("knife", min_age=14), "smoke": CategoryRecord("smoke")}
    names, chance = [*DEFAULT_CATEGORIES, "profanity", "profanity", *records], random.Random(system)
    fields = {"checked": [*DEFAULT_CATEGORIES, *records], "records": records, "system": system}
    fields["gaps"] = [Gap(0, 1, "damaged")] * (system == "bbfc")

    def segment():
        findings = {
            name: Finding(0.9, chance.choice(SEVERITIES)) for name in chance.sample(names, chance.choice([1, 1, 2]))
        }
        name, length = next(iter(findings)), chance.choice([1, 9.9, 10, 59, 60])
        # A listed word has no threshold to be near.
        borderline = "profanity" not in findings and chance.random() < 0.5
        more = {"evidence": Evidence(blood=chance.random() < 0.3), "borderline": borderline}
        return make_segment(0, length, name, severity=findings[name].severity, categories=findings, **more)

    cases = [make_report([segment() for _ in range(chance.randrange(5))], **fields) for _ in range(300)]
    show(page, make_report(**fields), tmp_path)
    rate = """cases => JSON.parse(cases).map(segments => {
        const { text, causes, doubtful } = rules.rate(segments);
        return [text, ...[causes, doubtful].map(found => [...new Set(found.map(x => segments.indexOf(x.segment)))])];
    })"""
    shown = page.evaluate(rate, json.dumps([list(map(asdict, case.segments)) for case in cases]))
    assert shown == [[str(replace(c.rating, unrated=[])), c.rating.segments, c.rating.review] for c in cases]


@pytest.mark.parametrize("width", [360, 1400])
def test_working_through_500_segments(page, tmp_path, width):
    page.set_viewport_size({"width": width, "height": 740})
    segments = [
        make_segment(14 * i, 14 * i + 4, ("fight", "riot")[i % 2], 0.5 + i / 1000, summary="word" * 60)
        for i in range(500)
    ]
    show(page, make_report(segments, duration=14_000), tmp_path)
    size = page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]")
    assert size[0] <= width and size[1] < 1600
    page.select_option("#order", "time")
    page.select_option("#category", "riot")
    page.select_option("#state", "unreviewed")
    page.locator("article").nth(200).click()
    for together in (page.locator("#stage"), page.locator("#reject")):
        expect(together).to_be_in_viewport(ratio=1)
    press(page, "x n")
    expect(page.locator("#current")).to_contain_text("01:34:02.0")
    expect(page.locator("article")).to_have_count(249)
    expect(page.locator("#marks [data-state=reject]")).to_have_count(1)
    wait_until_stored(page, tmp_path, "#403")
    page.reload()
    expect(page.locator("article[aria-selected=true]")).to_contain_text("01:34:02.0")
    # A click on the timeline selects what is there, and where there is nothing, X has nothing to change.
    marks = page.locator("#marks")
    marks.click(position={"x": marks.bounding_box()["width"] * 0.25, "y": 8})
    expect(page.locator("#current")).to_contain_text(re.compile(r"^5[789]:"))
    marks.click(position={"x": marks.bounding_box()["width"] * 0.9, "y": 8})
    press(page, "x")
    expect(page.locator("#status")).to_have_text("1 of 500 reviewed")


@pytest.mark.parametrize(
    ("name", "options", "notice"),
    [
        ("hevc.mp4", ["-c:v", "libx265", "-x265-params", "log-level=none:pools=1"], "HEVC picture"),
        ("ac3.mkv", ["-c:v", "copy", "-c:a", "ac3", "-ar", 48_000], "AC-3 sound"),
    ],
)
def test_a_film_that_the_browser_cant_play(page, serve, pipe, tmp_path, name, options, notice):
    report = pipe.scan(ffmpeg("-i", make_film(tmp_path / "film.mp4"), *options, tmp_path / name))
    report = replace(report, segments=[make_segment(2, 2.5)])
    show(page, report, tmp_path)
    if page.evaluate("Object.values(data.film.types).every(type => player.video.canPlayType(type))"):
        pytest.skip("this browser plays it")
    expect(page.locator("#no-video")).to_contain_text(re.compile(f"{notice}.*explicitscan review"))
    serve(report)
    expect(page.locator("#no-video")).to_contain_text(notice)
    page.click("article")
    expect_stop_at(page, "00:02.5")
    expect(page.locator("video")).to_have_js_property("videoWidth", 64)
    expect(page.locator("#details img").first).to_have_js_property("naturalWidth", 64)


def test_the_intact_parts_of_a_truncated_film_still_play(page, pipe, tmp_path):
    film = make_film(tmp_path / "film.mp4", 30, cues=[(1, 1.5, "I'll hurt you")])
    film.write_bytes(film.read_bytes()[: film.stat().st_size // 2])
    show(page, report := pipe.scan(film), tmp_path)
    page.evaluate("time => player.play(time)", report.gaps[0].start - 0.3)
    expect(page.locator("#no-video")).to_contain_text("still play")
    page.click("article")
    expect_stop_at(page, "00:01.5")
    expect(page.locator("video")).to_be_visible()


def test_users_text_stays_text(page, tmp_path):
    text = "</script><img src=x onerror=alert(1)>\"'"
    report = make_report([make_segment(0, 2, summary=text, evidence=Evidence(quotes=(text,)))], gaps=[Gap(4, 6, text)])
    report = replace(report, source=replace(report.source, path=text.replace("/", "")))
    show(page, report.review(add=[(8, 9, text)], new_categories=[text]), tmp_path)
    press(page, "j j")
    expect(page.locator("blockquote")).to_have_text(text)
    expect(page.locator("#gaps")).to_contain_text(text)
    expect(page.locator("#rating")).to_contain_text("at least PG")
    expect(page.locator("#no-video")).to_contain_text("not found")
    expect(page.locator("img")).to_have_count(0)
    report.save(tmp_path / f"{report.source.path}.json")
    write_overview(read_library(tmp_path), tmp_path / "overview.html")
    page.goto((tmp_path / "overview.html").as_uri())
    expect(page.locator("tbody")).to_contain_text(text)
    expect(page.locator("img")).to_have_count(0)


def test_from_the_overview_to_a_review_and_back(page, report, tmp_path):
    report.save(tmp_path / "rough.json")
    make_report(gaps=[Gap(0, 1, "damaged")]).save(tmp_path / "torn.json")
    with ReviewServer(tmp_path) as server:
        page.goto(server.launch_url)
        page.click("text=rough")
        expect(page.locator("article")).to_have_count(3)
        press(page, "j x")
        expect(page.locator("#saving")).to_have_text("Saved to disk.")
        page.click("text=Library")
        page.wait_for_url(server.url)
        page.select_option("#age", label="Known to be PG or lower")
        expect(page.locator("tbody tr:visible")).to_have_text(re.compile(r"rough\s+PG\s.*1 of 3 reviewed", re.DOTALL))
