from dataclasses import replace

import pytest
from playwright.sync_api import expect

from explicitscan.report import Evidence, Gap
from explicitscan.training import Dataset
from tests.films import ffmpeg, make_film
from tests.reports import make_report, make_segment


def show(page, report, folder):
    report.export("html", folder / "review.html")
    page.goto((folder / "review.html").as_uri())


@pytest.fixture
def report(pipe, tmp_path):
    film = make_film(
        tmp_path / "my #1 film, é.mp4", 20, red=[(2, 6)], blue=[(10, 14)], cues=[(17, 18, "I'll hurt you")]
    )
    return pipe.scan(film)


def test_worst_first_blurred_until_revealed_and_a_click_seeks(page, report, tmp_path):
    show(page, report, tmp_path)
    expect(page.locator("article h3")).to_contain_text(["shooting", "fight", "threat"])
    expect(page.locator("blockquote")).to_have_text("I'll hurt you")
    picture = page.locator("article img").first
    assert "blur" in picture.evaluate("image => getComputedStyle(image).filter")
    page.locator(".thumbs").first.click()
    expect(picture).to_have_css("filter", "none")
    page.locator("article .link").first.click()
    expect(page.locator("video")).to_have_js_property("currentTime", 10)
    expect(page.locator("video")).to_have_js_property("videoWidth", 64)


def test_corrections_by_keyboard_survive_a_reload_and_become_a_dataset(page, report, tmp_path):
    show(page, report, tmp_path)
    for key in "jxjl":
        page.keyboard.press(key)
    page.keyboard.type("riot; abuse\n")
    for key in "jca":
        page.keyboard.press(key)
    for name, value in (("start", "7"), ("end", "9"), ("label", "=smoking")):
        page.fill(f"#add [name={name}]", value)
    page.keyboard.press("Enter")
    expect(page.locator("article")).to_have_count(4)
    # Chromium stores in another process, and on a busy machine a reload at once can get there first.
    page.wait_for_timeout(1000)
    page.reload()
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(tmp_path / "elsewhere" / "review.csv")
    examples = Dataset.from_csv(tmp_path / "elsewhere" / "review.csv")
    expected = [(2, 6, ("riot", "abuse")), (7, 9, ("=smoking",)), (10, 14, ()), (17, 18, ("threat",))]
    assert [(example.start, example.end, example.labels) for example in examples] == expected
    assert [example.rejected for example in examples] == [("fight",), (), ("shooting",), ()]
    assert {str(example.source) for example in examples} == {report.source.path}


@pytest.mark.parametrize("missing", [True, False])
def test_it_works_without_a_playable_video(page, pipe, film, tmp_path, missing):
    source = ffmpeg("-i", film, tmp_path / "film.wmv")
    report = pipe.scan(source)
    if missing:
        source.unlink()
    show(page, report, tmp_path)
    expect(page.locator("#no-video")).to_be_visible()
    page.locator("article", has_text="fight").locator(".link").click()
    expect(page.locator("#position")).to_have_text("00:02.0")
    assert bool(page.locator("article img").count()) != missing


def test_users_text_stays_text(page, tmp_path):
    text = "</script><img src=x onerror=alert(1)>\"'"
    report = make_report([make_segment(0, 2, summary=text, evidence=Evidence(quotes=(text,)))], gaps=[Gap(4, 6, text)])
    show(page, replace(report, source=replace(report.source, path=text.replace("/", ""))), tmp_path)
    expect(page.locator("blockquote")).to_have_text(text)
    expect(page.locator("#gaps")).to_contain_text(text)
    expect(page.locator("#rating")).to_contain_text("at least PG")
    expect(page.locator("img")).to_have_count(0)


@pytest.mark.parametrize("width", [360, 1400])
@pytest.mark.parametrize("count", [0, 3, 500])
def test_it_fits_the_screen(page, tmp_path, count, width):
    page.set_viewport_size({"width": width, "height": 800})
    segments = [make_segment(10 * i, 10 * i + 4, summary="word" * 60) for i in range(count)]
    show(page, make_report(segments, duration=7200), tmp_path)
    expect(page.locator("article")).to_have_count(count)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
