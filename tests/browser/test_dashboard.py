"""The dashboard, used in a browser as a reader would use it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import toys
from dashboard import EXAMPLES, PASTED, button, choose_file, drop_file, export, open_tab, row_text, select, sent_request
from playwright.sync_api import expect

from sentsift import Bank, Selection

MARKUP = '<img src=x onerror="alert(1)"><b>bold<b>'


def test_paste_select_mark_select_again_export_and_download(page, bank, bank_path, tmp_path):
    with toys.serving(bank_path) as server:
        select(page, server.url)
        first = toys.texts(bank.select(EXAMPLES, 50))
        expect(row_text(page, 0)).to_have_text(first[0])
        page.get_by_role("button", name="Mark as good").nth(1).click()
        page.get_by_role("button", name="Mark as bad").nth(0).click()
        page.get_by_role("button", name="Select again with 2 marks").click()
        second = bank.select(EXAMPLES, 50, like=first[1], unlike=first[0])
        for place in range(5):
            expect(row_text(page, place)).to_have_text(toys.texts(second)[place])
        assert export(page, tmp_path).equals(second.table)
        with page.expect_download() as download:
            page.get_by_role("button", name="Manifest").click()
        assert toys.ids(Selection.replay(download.value.path(), bank_path)) == toys.ids(second)
        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Delete").click()
        expect(page.get_by_text("No exports yet")).to_be_visible()


def test_it_opens_on_the_sources_and_a_sample_to_try(page, server):
    answer = page.goto(server.url)
    assert "default-src 'none'" in answer.headers["content-security-policy"]
    expect(page.locator(".source-list li")).to_have_count(4)
    expect(open_tab(page, "Rows")).to_contain_text("Nothing is selected yet")
    open_tab(page, "Bank").get_by_role("button", name="Try sail").click()
    expect(page.locator("#row-0 .meta")).to_contain_text("sail")
    page.get_by_label("Examples", exact=True).fill("My own text.")
    page.once("dialog", lambda dialog: dialog.dismiss())
    with page.expect_event("dialog"):
        open_tab(page, "Bank").get_by_role("button", name="Try farm").click()
    expect(page.get_by_label("Examples", exact=True)).to_have_value("My own text.")
    hosts = page.evaluate("performance.getEntriesByType('resource').map((entry) => new URL(entry.name).origin)")
    assert set(hosts) == {server.url}


def test_ten_thousand_rows_are_read_and_marked_by_keyboard(page, server, bank, corpus_texts):
    page.goto(server.url)
    page.get_by_label("Examples", exact=True).fill(PASTED)
    page.get_by_role("spinbutton", name="Rows").fill("12000")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status").first).to_contain_text("This is a preview. Export for all 12,000 rows.")
    last = bank.select(EXAMPLES, 10_000).table.to_pylist()[-1]
    page.get_by_role("grid").press("End")
    expect(row_text(page, 9999)).to_be_in_viewport()
    assert page.get_by_role("row").count() < 30
    expect(page.locator(".passage p:not(.boundary)")).to_have_text(corpus_texts[last["id"] - 1 : last["id"] + 2])
    expect(page.locator(".detail blockquote")).to_contain_text(last["query_label"])
    page.keyboard.press("b")
    expect(page.locator("#marks li")).to_contain_text(last["text"])
    page.keyboard.press("Control+Enter")
    expect(row_text(page, 0)).to_be_visible()
    expect(page.get_by_role("grid")).to_be_focused()
    page.get_by_role("button", name="sail 5,000").press("Enter")
    expect(page.get_by_role("grid")).to_have_attribute("aria-rowcount", "5000")
    page.get_by_role("tab", name="Rows").press("End")
    expect(page.get_by_role("tab", name="Code")).to_be_focused()


def test_a_dropped_file_filters_and_a_teacher_reach_the_request(page, server):
    page.goto(server.url)
    table = "said;topic;who\n" + "".join(f"{row['text']};{row['label']};Ann\n" for row in EXAMPLES)
    drop_file(page, "#examples", "a.csv", table)
    expect(page.locator("#about-examples")).to_have_text("20 examples, 2 labels: cook, sail")
    expect(page.get_by_label("Teacher")).to_be_visible()
    expect(page.get_by_label("Reranker")).to_be_disabled()
    expect(page.get_by_text("This service offers no reranker.")).to_be_visible()
    page.get_by_text("Filters", exact=True).click()
    choose_file(page, "test.txt", b"A test text.\n", "#test-set")
    page.get_by_label("Fewest words").fill("9")
    page.get_by_label("Teacher").select_option("topics")
    page.get_by_role("checkbox", name="farm").uncheck()
    body = sent_request(page)
    assert [Path(name).name for name in body.pop("skip_source")] == ["farm.txt"]
    assert body == {
        "examples": EXAMPLES,
        "size": 1000,
        "min_words": 9,
        "teacher": "topics",
        "exclude": ["A test text."],
    }
    expect(page.locator("#row-0")).to_contain_text("% sure")


def test_modes_stand_beside_random_and_the_report_is_the_librarys(page, server, bank):
    select(page, server.url, size=200)
    modes = open_tab(page, "Modes")
    for mode, perplexity in bank.select(EXAMPLES, 200, mode="auto").summary.auto.perplexities.items():
        expect(modes.get_by_role("region", name=mode)).to_contain_text(f"{perplexity:,.0f}perplexity")
    modes.get_by_role("button", name="Use all-average").click()
    expect(page.get_by_role("status").first).to_contain_text("200 rows by all-average")
    report = bank.report(bank.select(EXAMPLES, 200, mode="all-average"))
    panel = open_tab(page, "Report")
    expect(panel.locator(".findings li")).to_have_text(report.findings)
    expect(panel.locator("circle.selection")).to_have_count(200)
    panel.get_by_role("img", name="Relevance to the task").press("ArrowLeft")
    points = [*report.map.bank, *report.map.selection, *report.map.examples]
    expect(panel.locator(".reading")).to_have_text(sorted(points, key=lambda point: point.x)[-1].text)


def test_the_modes_on_offer_are_whichever_the_service_lists(page, server):
    service = server.http.get("/v1/service").json()
    unlisted = service["modes"].pop(1)
    service["modes"][0]["description"] = "In the service's own words."
    page.route("**/v1/service", lambda route: route.fulfill(json=service))
    select(page, server.url)
    expect(page.locator("#mode option")).to_have_text([mode["name"] for mode in service["modes"]])
    expect(page.locator("#about-mode")).to_have_text("In the service's own words.")
    columns = open_tab(page, "Modes")
    expect(columns.get_by_role("region", name=service["default_mode"])).to_be_visible()
    expect(columns.get_by_role("region", name=unlisted["name"])).to_have_count(0)


def test_errors_say_what_to_do_and_can_be_tried_again(page, server):
    select(page, server.url, pasted=" ")
    expect(page.get_by_role("alert")).to_contain_text("There are no examples yet")
    select(page, server.url, size=0)
    expect(page.get_by_role("alert")).to_have_text("Rows must be a whole number, 1 or more.")
    select(page, server.url, pasted="qqq zzz")
    expect(page.get_by_role("alert")).to_contain_text("example")
    page.route("**/v1/select*", lambda route: route.abort(), times=1)
    select(page, server.url)
    expect(page.get_by_role("alert")).to_contain_text("The service does not answer")
    page.get_by_text("Filters", exact=True).click()
    page.get_by_label("Fewest words").fill("9")
    page.get_by_label("Most words").fill("5")
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("alert")).to_contain_text("“Fewest words” is above “Most words”")
    page.get_by_label("Most words").fill("")
    page.get_by_role("button", name="Try again").click()
    page.get_by_role("button", name="Mark as good").first.click()
    page.once("dialog", lambda dialog: dialog.accept())
    choose_file(page, "other.txt", b"Another task.")
    expect(page.locator("#marks")).to_be_hidden()


def test_with_a_key_it_asks_once_and_the_copied_code_runs(page, bank, bank_path, tmp_path):
    key = "open-sesame-0123456789"
    odd = {"text": 'it\'s "$(touch bad)" `a` \\ 好 cookba END', "label": "-cook"}
    with toys.serving(bank_path, "--api-key", key) as server:
        page.goto(server.url)
        page.get_by_label("API key", exact=True).fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_text("That key was refused")).to_be_visible()
        page.get_by_label("API key", exact=True).fill(key)
        page.keyboard.press("Enter")
        expect(page.locator(".source-list li")).to_have_count(4)
        select(page, server.url, f"{PASTED}\n{odd['text']}\t{odd['label']}")
        page.get_by_role("button", name="Mark as good").first.click()
        wanted = bank.select([*EXAMPLES, odd], 50, like=row_text(page, 0).text_content()).table
        assert export(page, tmp_path).equals(wanted)

        def run(title, *interpreter):
            open_tab(page, "Code").get_by_role("button", name=f"Copy {title}").click()
            expect(page.get_by_role("button", name=f"Copy {title}")).to_have_text("Copied")
            code = page.evaluate("navigator.clipboard.readText()")
            assert key not in code
            path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
            environment = os.environ | {"SENTSIFT_API_KEY": key, "PATH": path}
            return subprocess.check_output([*interpreter, code], cwd=tmp_path, env=environment)

        button(page, "Forget key").click()
        assert json.loads(run("curl", "sh", "-ec"))["rows"] == wanted.to_pylist()
        for title, interpreter in {"Command": ["sh", "-ec"], "Python": [sys.executable, "-c"]}.items():
            run(title, *interpreter)
            assert pq.read_table(tmp_path / "selected.parquet").equals(wanted)
            (tmp_path / "selected.parquet").unlink()
    assert not (tmp_path / "bad").exists()


def test_markup_and_chinese_stay_text_and_fit_a_dark_phone(page, byte_encoder, tmp_path):
    texts = [f"{MARKUP}</script><!-- 这家店的菜很好吃{number} {number} {'x' * 99}" for number in range(60)]
    corpus = toys.write_lines(tmp_path / f"{MARKUP}.txt", texts)
    bank = Bank.build(corpus, tmp_path / "bank", encoder=byte_encoder)
    examples = [{"text": f"{MARKUP} 送餐太慢了{'啊' * number}{number}", "label": MARKUP} for number in range(9)]

    def check(where):
        expect(where.get_by_text(f"{MARKUP}</script><!-- 这家店").first).to_be_visible()
        assert page.locator("b, img[src=x]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    with toys.serving(tmp_path / "bank") as server:
        page.goto(server.url)
        check(page)
        choose_file(page, f"{MARKUP}.jsonl", toys.write_jsonl(tmp_path / "a.jsonl", examples).read_bytes())
        expect(page.locator("#examples .chip")).to_contain_text(f"{MARKUP}.jsonl")
        page.get_by_role("button", name="Select", exact=True).click()
        page.get_by_role("button", name="Mark as good").first.click()
        expect(page.locator("#row-0 .meta span")).to_contain_text([MARKUP, MARKUP])
        expect(row_text(page, 0)).to_have_attribute("lang", "zh")
        for name in "Rows", "Modes", "Report", "Code":
            check(open_tab(page, name))
        assert page.evaluate("getComputedStyle(document.documentElement).backgroundColor") == "rgb(16, 19, 24)"
        page.get_by_role("button", name="Light").click()
        assert page.evaluate("getComputedStyle(document.documentElement).backgroundColor") == "rgb(246, 247, 249)"

    bank.report(bank.select(examples, 30)).write(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    check(page)
    expect(page.get_by_role("heading", name=MARKUP)).to_be_visible()
    expect(page.locator(".chart svg")).to_have_count(4)
    assert page.evaluate("performance.getEntriesByType('resource').length") == 0
