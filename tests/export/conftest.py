import pytest
from playwright.sync_api import expect, sync_playwright

from tests.films import program

# Only a failure waits this long.
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser):
    """A page that fails its test if a script throws, opens a dialog or asks for anything beyond this machine."""
    context, faults = browser.new_context(), []
    local = ("file:", "data:", "blob:", "http://127.0.0.1:")
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("dialog", lambda dialog: faults.append(dialog) or dialog.dismiss())
    context.on("request", lambda request: request.url.startswith(local) or faults.append(request))
    yield context.new_page()
    context.close()
    assert not faults
