"""axe-core finds nothing serious in any view, and the keyboard reaches every control."""

import toys
from axe_playwright_python.sync_playwright import Axe
from dashboard import EXAMPLES, button, choose_file, drop_file, open_tab, row_text, select
from playwright.sync_api import expect

ONLY_COLOURS = {"runOnly": ["color-contrast"]}
UNREACHED_CONTROLS = """() => {
    const controls = document.querySelectorAll("button, input, select, textarea, summary");
    // The list and the tabs are each one stop, with keys of their own.
    const isStop = (control) => control.checkVisibility() && !control.disabled && !control.matches(".mark, [role=tab]");
    const unreached = [...controls].filter((control) => isStop(control) && !window.reached.has(control));
    return unreached.map((control) => control.outerHTML);
}"""


def serious_findings(page, **options):
    violations = Axe().run(page, options={"resultTypes": ["violations"], **options}).response["violations"]
    return [
        (violation["id"], node["html"])
        for violation in violations
        for node in violation["nodes"]
        if violation["impact"] in ("serious", "critical")
    ]


def check(page):
    """Only the colours differ in the dark."""
    page.emulate_media(color_scheme="light")
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    assert serious_findings(page) == []
    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    assert serious_findings(page, **ONLY_COLOURS) == []


def check_keyboard(page):
    page.evaluate("window.reached = new Set(); addEventListener('focusin', (event) => reached.add(event.target))")
    page.locator("#save-work").focus()
    for _ in range(80):
        page.keyboard.press("Tab")
    assert page.evaluate(UNREACHED_CONTROLS) == []


def test_every_view_in_the_light_and_in_the_dark(page, bank_path, tmp_path):
    assert page.viewport_size == {"width": 1280, "height": 720}
    with toys.serving(bank_path, "--projects", tmp_path, "--teacher", "ngram") as server:
        server.http.post("/v1/exports", json={"examples": EXAMPLES, "size": 5})
        names = dict.fromkeys(toys.WORDS["cook"][:12], "")
        server.http.put("/v1/labelling/many", json={"label_names": names})
        server.http.put("/v1/labelling/few", json={"examples": EXAMPLES})

        select(page, server.url)
        page.get_by_role("button", name="Mark as good").first.click()
        page.get_by_role("button", name="Mark as bad").nth(1).click()
        page.get_by_text("Filters", exact=True).click()
        page.get_by_label("Fewest words").fill("5")
        choose_file(page, "test.txt", b"Cookba cookde cookfi.\n", "#test-set")
        expect(row_text(page, 0)).to_be_visible()
        for tab, drawn in {
            "Rows": ".boundary",
            "Bank": ".sentences li",
            "Modes": ".mode",
            "Report": ".chart svg",
            "Exports": ".tag.done",
            "Code": "pre",
            "Label": ".projects",
        }.items():
            expect(open_tab(page, tab).locator(drawn).first).to_be_visible()
            check(page)
        for project in "many", "few":
            button(page, project).click()
            expect(page.locator(".estimate").first).to_be_visible()
            page.locator(".files summary").click()
            expect(page.locator(".question mark")).to_be_visible()
            check(page)
            check_keyboard(page)
            button(page, "All projects").click()
        open_tab(page, "Rows")
        check_keyboard(page)
        drop_file(page, "main", "a.txt", "A text.")
        check(page)
