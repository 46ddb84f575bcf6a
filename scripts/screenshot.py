"""Take the README's picture of the dashboard: python scripts/screenshot.py DEMO_FOLDER"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

demo = Path(sys.argv[1])
command = [Path(sys.executable).with_name("sentsift"), "serve", demo / "bank", "--port", "0"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service, sync_playwright() as playwright:
    try:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1280, "height": 680})
        page.goto(re.search(r"http://\S+", service.stdout.readline())[0])
        page.locator("input[type=file]").first.set_input_files(demo / "examples.jsonl")
        page.get_by_text("Filters", exact=True).click()
        page.get_by_role("button", name="Select", exact=True).click()
        for key in "ggj":
            page.get_by_role("grid").press(key)
        expect(page.get_by_text("Found by this example")).to_be_visible()
        page.get_by_role("grid").blur()
        page.screenshot(path=Path(__file__).parent.parent / "docs/dashboard.png")
    finally:
        service.terminate()
