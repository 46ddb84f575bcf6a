"""Take the README's picture of the dashboard."""

import argparse
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

PICTURE = Path(__file__).parent.parent / "docs/dashboard.png"
NO_BACKGROUND_TRAFFIC = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
MARK_GOOD_KEY = "g"
NEXT_ROW_KEY = "j"


@contextmanager
def serving(bank: Path) -> Iterator[str]:
    """Serve a bank on a free port until the block ends, and give the dashboard's address."""
    command = [Path(sys.executable).with_name("sentsift"), "serve", bank, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
        try:
            yield re.search(r"http://\S+", service.stdout.readline())[0]
        finally:
            service.terminate()


def select_and_mark(page: Page, examples_file: Path) -> None:
    """Bring the dashboard to what the picture shows: the examples as read, two marked rows and one in full."""
    page.locator("#examples input[type=file]").set_input_files(examples_file)
    expect(page.locator(".preview")).to_be_visible()
    page.get_by_role("button", name="Select", exact=True).click()
    grid = page.get_by_role("grid")
    for key in MARK_GOOD_KEY, MARK_GOOD_KEY, NEXT_ROW_KEY:
        grid.press(key)
    expect(page.get_by_text("Found by this example")).to_be_visible()
    grid.blur()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("demo", type=Path, help="a folder that `sentsift demo` made")
    demo = parser.parse_args().demo
    with serving(demo / "bank") as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=NO_BACKGROUND_TRAFFIC)
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(url)
        select_and_mark(page, demo / "examples.jsonl")
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
