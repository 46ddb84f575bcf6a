"""What the tabs say of a selection is true."""

import re

import toys
from dashboard import EXAMPLES, button, open_tab, row_text, select
from playwright.sync_api import expect

from sentsift import Bank


def test_the_list_has_the_focus_after_selecting(page, server, bank):
    select(page, server.url)
    expect(row_text(page, 0)).to_be_visible()
    page.keyboard.press("j")
    page.keyboard.press("g")
    expect(page.locator("#marks li")).to_contain_text(toys.texts(bank.select(EXAMPLES, 50))[1])


def test_modes_give_the_rows_that_each_got_and_context_marks_where_a_record_ends(page, encoder, tmp_path):
    lines = toys.sentences("cook", 30)
    Bank.build(toys.write_lines(tmp_path / "few.txt", lines), tmp_path / "bank", encoder=encoder)
    with toys.serving(tmp_path / "bank") as server:
        select(page, server.url, size=20_000)
        page.get_by_label("Find in these rows").fill(lines[5])
        boundaries = ["↑ another record of the file", "↓ another record of the file"]
        expect(page.locator(".passage p")).to_have_text([lines[4], boundaries[0], lines[5], boundaries[1], lines[6]])
        expect(open_tab(page, "Modes").locator(".row-count")).to_have_text(5 * ["30 rows"])
        expect(open_tab(page, "Label")).to_contain_text("This service keeps no labelling projects")


def test_in_a_split_bank_context_stops_where_the_document_does(page, encoder, tmp_path):
    said = toys.sentences("cook", 30)
    documents = [{"text": " ".join(said[start : start + 3])} for start in range(0, 30, 3)]
    Bank.build(toys.write_jsonl(tmp_path / "pages.jsonl", documents), tmp_path / "bank", encoder=encoder, split=True)
    with toys.serving(tmp_path / "bank") as server:
        select(page, server.url)
        page.get_by_label("Find in these rows").fill(said[5])
        expect(page.locator(".passage p")).to_have_text(said[4:6])


def test_the_report_is_on_all_the_rows_that_were_asked_for(page, server, bank):
    select(page, server.url, size=20_000)
    panel = open_tab(page, "Report")
    relevant = bank.report(bank.select(EXAMPLES, 20_000)).figures["relevant"].selection
    expect(panel).to_contain_text("20,000 rows, of which 10,000 were read")
    expect(panel.locator(".figure strong").first).to_have_text(f"{relevant:.0%}")
    assert relevant < 0.65  # The bank has only 12,000 of the two topics.


def test_a_printed_report_is_whole_light_and_within_the_page(page, server, bank, tmp_path):
    def check_in_print():
        expect(page.locator(".chart svg")).to_have_count(4)
        page.emulate_media(media="print", color_scheme="dark")
        page.set_viewport_size({"width": 690, "height": 1000})
        assert page.evaluate("getComputedStyle(document.body).color") == "rgb(28, 35, 48)"
        assert page.evaluate("document.documentElement.scrollWidth") <= 690
        last = page.locator(".report > .card").last.bounding_box()
        assert 2000 < int(last["y"] + last["height"]) <= page.evaluate("document.documentElement.scrollHeight")
        assert len(re.findall(rb"/Type /Page\b", page.pdf())) in (3, 4)
        page.emulate_media(media="screen")

    select(page, server.url)
    open_tab(page, "Report")
    check_in_print()
    page.emulate_media(media="print")
    expect(page.locator("#request")).to_be_hidden()
    bank.report(bank.select(EXAMPLES, 50)).write(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    check_in_print()


def test_the_docs_need_no_internet(browser, server):
    with browser.new_context() as context:
        page = context.new_page()
        elsewhere = []
        context.route(
            lambda url: not url.startswith(server.url),
            lambda route: (elsewhere.append(route.request.url), route.abort()),
        )
        for path in "docs", "redoc":
            page.goto(f"{server.url}/{path}")
            expect(page.get_by_text("Select Rows").first).to_be_attached()
    assert elsewhere == []


def job(number, state="done"):
    summary = {"mode": "blend", "rows": 5, "examples": 2, "labels": {}, "shortfall": None}
    return {
        "id": f"job{number:04}",
        "state": state,
        "mode": "blend",
        "size": 5,
        "created": "2026-01-01T00:00:00Z",
        "finished": "2026-01-01T00:00:01Z" if state == "done" else None,
        "summary": summary | {"warnings": ["Left out 1 example."]} if state == "done" else None,
    }


def test_a_double_click_starts_one_export_which_can_be_loaded_again(page, bank_path):
    with toys.serving(bank_path) as server:
        select(page, server.url, size=7)
        start = button(open_tab(page, "Exports"), "Start an export")
        start.dblclick(delay=150)
        start.press("Enter")
        button(page, "Clear").click()
        button(page, "Load").click(timeout=60_000)
        expect(page.get_by_role("spinbutton", name="Rows")).to_have_value("7")
        (only,) = server.http.get("/v1/exports").json()["exports"]
        expect(page.locator(".job code")).to_have_text(only["id"])


def test_the_list_outlives_a_failed_poll_and_reaches_every_export(page, server):
    jobs = [job(0, "running"), *map(job, range(1, 120))]
    is_down = False

    def answer(route):
        limit, offset = map(int, re.findall(r"=(\d+)", route.request.url))
        route.abort() if is_down else route.fulfill(json={"exports": jobs[offset : offset + limit]})

    page.route("**/v1/exports?*", answer)
    page.goto(server.url)
    panel = open_tab(page, "Exports")
    expect(panel.locator(".job").first).to_contain_text("running")
    is_down = True
    expect(panel.get_by_text("Trying again")).to_be_visible()
    expect(panel.locator(".job")).to_have_count(50)
    jobs[0] = job(0)
    is_down = False
    expect(panel.locator(".job").first).to_contain_text("Left out 1 example.")
    expect(panel.get_by_text("Trying again")).to_be_hidden()

    for last in "job0099", "job0119":
        button(panel, "Older").click()
        expect(panel.locator(".job code").last).to_have_text(last)
    expect(button(panel, "Older")).to_be_disabled()
