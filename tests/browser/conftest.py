"""A real Chromium, from PATH."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM_NAMES = ["chromium", "chromium-browser", "google-chrome"]
OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

expect.set_options(timeout=30_000)


# Not for the whole session: Playwright keeps an event loop running, beside which other tests could start none.
@pytest.fixture(scope="module")
def browser():
    installed = [shutil.which(name) for name in CHROMIUM_NAMES if shutil.which(name)]
    if not installed:
        pytest.skip("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed[0], args=OFFLINE_FLAGS)


@pytest.fixture
def page(browser):
    """A script's error, or a breach of the content security policy, fails the test."""
    faults = []

    def note_message(message):
        # The browser logs this for every answer with an error's status, and some tests provoke those.
        if "Failed to load resource" not in message.text:
            faults.append(message.text)

    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", note_message)
        yield page
    assert faults == []
