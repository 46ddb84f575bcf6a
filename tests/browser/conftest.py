"""A real browser from PATH: Chromium, or Firefox if SENTSIFT_TEST_BROWSER is "firefox".

Firefox 153 needs Playwright 1.60. It cannot then pretend a colour scheme or print, and a test cannot read its clipboard
or its downloads, so the tests that do those fail there.
"""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

IS_FIREFOX = os.environ.get("SENTSIFT_TEST_BROWSER") == "firefox"
NAMES = ["firefox", "firefox-esr"] if IS_FIREFOX else ["chromium", "chromium-browser", "google-chrome"]
OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PERMISSIONS = [] if IS_FIREFOX else ["clipboard-read", "clipboard-write"]

expect.set_options(timeout=30_000)


# Not for the whole session: Playwright keeps an event loop running, beside which other tests could start none.
@pytest.fixture(scope="module")
def browser():
    installed = [shutil.which(name) for name in NAMES if shutil.which(name)]
    if not installed:
        pytest.skip(f"there is no {NAMES[0]} on PATH")
    with sync_playwright() as playwright:
        if IS_FIREFOX:  # This channel drives an ordinary Firefox, and not Playwright's own build.
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=installed[0])
        else:
            yield playwright.chromium.launch(executable_path=installed[0], args=OFFLINE_FLAGS)


@pytest.fixture
def new_page(browser):
    """Open a page that shares nothing with any other. A script's error, or a breach of its policy, fails the test."""
    faults = []

    def note_message(message):
        # The browser logs this for every answer with an error's status, and some tests provoke those.
        if "Failed to load resource" not in message.text:
            faults.append(message.text)

    def open_page():
        context = browser.new_context(permissions=PERMISSIONS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", note_message)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()
