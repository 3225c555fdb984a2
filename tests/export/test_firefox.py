"""The whole way in Firefox. Playwright can't drive a stock one, so this uses Mozilla's own driver."""

import os
import subprocess
import time

import pytest
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette

from explicitscan import Report
from explicitscan.export import redact, render
from explicitscan.reviewing import ReviewServer
from tests.films import ffmpeg, found, make_film, program

PATIENCE = 120
# The port is any free one. Without DNS, Firefox fetches nothing for itself.
PREFERENCES = {
    "marionette.port": 0,
    "media.autoplay.default": 0,
    "network.dns.disabled": "true",
}


@pytest.fixture
def firefox(tmp_path):
    (profile := tmp_path / "profile").mkdir()
    (profile / "user.js").write_text("".join(f'user_pref("{name}", {value});\n' for name, value in PREFERENCES.items()))
    command = [program("firefox-esr"), "--headless", "--marionette", "--no-remote", "--profile", profile]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | {"HOME": str(tmp_path)}, **quiet) as process:
        try:
            announced, deadline = profile / "MarionetteActivePort", time.monotonic() + PATIENCE
            while not (announced.exists() and announced.read_text()) and time.monotonic() < deadline:
                time.sleep(0.05)
            driver = Marionette(port=int(announced.read_text()))
            driver.start_session()
            driver.set_window_rect(width=1300, height=900)
            yield driver
            driver.delete_session()
        finally:
            process.terminate()


def test_from_review_to_rescan_export_and_redaction(firefox, pipe, tmp_path):
    def press(keys):
        firefox.actions.sequence("key", "keyboard").send_keys(keys).perform()

    def wait_for(selector, text):
        shown = "return document.querySelector(arguments[0])?.textContent"
        Wait(firefox, PATIENCE).until(lambda _: text in (firefox.execute_script(shown, [selector]) or ""), message=text)

    plain = make_film(tmp_path / "plain.mp4", 8, red=[(0, 2)], blue=[(4, 6)], cues=[(7, 7.5, "I'll hurt you")])
    film = ffmpeg("-i", plain, "-c:v", "copy", "-c:a", "ac3", "-ar", 48_000, tmp_path / "plain.mkv")
    pipe.scan(film).save(path := tmp_path / "film.json")
    with ReviewServer(path) as server:
        firefox.navigate(server.url)
        wait_for("#problem", "AC-3 sound")
        press("jxjl\ue015\ue00c")  # Down, Escape
        wait_for(".badge", "PG")
        press("lri\ue007jcp")  # Enter
        wait_for("#position", "00:07.5")
        firefox.find_element(By.ID, "add").click()
        for name, text in (("start", "0:03"), ("end", "0:03.5")):
            field = firefox.find_element(By.NAME, name)
            field.clear()
            field.send_keys(text)
        firefox.find_element(By.CSS_SELECTOR, "[name=labels] [value=fight]").click()
        firefox.find_element(By.ID, "accept").click()
        wait_for("#status", "3 of 3 reviewed, 1 added")
        wait_for("#saving", "Saved to disk.")
    rescan = pipe.scan(film, summarize=False).with_verdicts_of(Report.load(path))
    assert [category for category, *_ in found(rescan)] == ["riot", "fight", "threat"] and not rescan.unmatched
    assert render(rescan, "edl").splitlines()[2:] == ["3.000 3.500 0", "6.800 7.700 1"]
    assert redact(rescan, tmp_path / "out" / "copy.mkv").blurred == [(0, 2), (3, 3.5)]

    rescan.export("html", tmp_path / "page.html")
    firefox.navigate((tmp_path / "page.html").as_uri())
    press("jjx")
    wait_for("#saving", "only in this browser")
    firefox.refresh()
    wait_for("#segments", "Rejected")
