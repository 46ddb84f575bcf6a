"""From a key press in the dashboard's Label tab to the next row, beside the search that the page hides.

It serves the million sentences and Banking77's training texts on 127.0.0.1, and needs Chromium on PATH.
"""

import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import httpx
from find_all import banking_bank, examples_of, labels_by_id, reported_intents
from playwright.sync_api import Page, sync_playwright
from workbench import Workbench, command_line, header, row

KEYS_A_SECOND = [2, 5, 10]
PRESSES = 100
OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
STOPWATCH = """() => {
    window.presses = [];
    const box = document.querySelector(".question-text");
    // The page's own listener was added first, so a row that it had in hand is there by now.
    addEventListener("keydown", async (event) => {
        const press = { waited: !box.dataset.row };
        presses.push(press);
        do await new Promise(requestAnimationFrame); while (!box.dataset.row);
        press.milliseconds = performance.now() - event.timeStamp;
    });
}"""
SEARCH_TIMES = """() => performance.getEntriesByType("resource")
    .filter((entry) => entry.name.endsWith("/next")).map((entry) => entry.duration)"""


@contextmanager
def serving(bench: Workbench) -> Iterator[str]:
    with TemporaryDirectory() as scratch:
        folders = "--projects", f"{scratch}/projects", "--exports", f"{scratch}/exports"
        command = command_line("serve", banking_bank(bench).backend.store.folder, "--port", 0, *folders)
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as service:
            try:
                yield re.search(r"http://\S+", service.stdout.readline())[0]
            finally:
                service.terminate()


def press_keys(page: Page, truth: dict[int, str], keys_a_second: int, has_many_labels: bool) -> None:
    """With many labels it takes the suggestion, which is the quickest that anyone could go."""
    started = time.perf_counter()
    for press in range(PRESSES):
        page.wait_for_timeout(1000 * max(0, started + press / keys_a_second - time.perf_counter()))
        row_id = int(page.locator(".question-text:not([data-row=''])").get_attribute("data-row"))
        if has_many_labels:
            page.keyboard.press("Enter")
        else:
            page.keyboard.press("1" if row_id in truth else "0")
    page.wait_for_function("() => presses.every((press) => press.milliseconds)")


def main() -> None:
    bench = Workbench(__doc__)
    labels = labels_by_id(bench)
    header("Labels", "Keys a second", "Presses that waited", "Median ms", "99th percentile", "A search, median ms")
    with serving(bench) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE_FLAGS)
        for intents, paces in (reported_intents(bench)[:1], KEYS_A_SECOND), (sorted(set(labels.values())), [2, 5]):
            examples = [{"text": text, "label": name} for name in intents for text in examples_of(bench, name, 5, 0)]
            truth = {row_id: label for row_id, label in labels.items() if label in intents}
            for pace in paces:
                name = f"labels-{len(intents)}-pace-{pace}"
                httpx.put(f"{url}/v1/labelling/{name}", json={"examples": examples}, timeout=60).raise_for_status()
                with browser.new_page() as page:
                    page.goto(f"{url}/#label/{name}")
                    page.locator(".question-text > p").wait_for()
                    page.evaluate("performance.setResourceTimingBufferSize(10_000)")
                    page.evaluate(STOPWATCH)
                    press_keys(page, truth, pace, has_many_labels=len(intents) > 1)
                    presses = page.evaluate("presses")
                    search = median(page.evaluate(SEARCH_TIMES))
                times = [press["milliseconds"] for press in presses]
                waited = f"{sum(press['waited'] for press in presses)} of {len(presses)}"
                slowest = quantiles(times, n=100, method="inclusive")[-1]
                row(len(intents), pace, waited, f"{median(times):.0f}", f"{slowest:.0f}", f"{search:.0f}")


if __name__ == "__main__":
    main()
