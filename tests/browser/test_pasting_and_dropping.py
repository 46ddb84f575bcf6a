"""Examples and test sets on their way into the form. tests/service/page has more of the reader's cases."""

import json

import pytest
import toys
from dashboard import EXAMPLES, PASTED, button, choose_file, drop_file, fill_examples, open_tab, row_text, sent_request
from playwright.sync_api import expect

FROM_LIBREOFFICE = (
    "No.\tTopic\tWhat was said\n"
    "1\tcook\tCookba cookde, and cookfi.\n"
    '2\tsail\t"Sailba" sailde sailfi.\n'
    '3\tcook\tCookgo 5" cookku 很好吃\n'
    '4\tsail\tSailgo "sailku" sailde.\n'
)
"""What LibreOffice Calc 7.4 put on the clipboard. It turns a cell's line breaks into spaces."""
FROM_EXCEL = (
    "No.\tTopic\tWhat was said\r\n"
    '1\tcook\t"Cookba cookde,\nand cookfi."\r\n'
    '2\tsail\t"Sailba" sailde sailfi.\r\n'
    '3\tcook\tCookgo 5" cookku 很好吃\r\n'
    '4\tsail\t"Sailgo ""sailku""\nsailde."\r\n'
)
"""The same sheet in Excel's way, which quotes a cell that has a line break."""
SHEET = [
    ("Cookba cookde, and cookfi.", "cook"),
    ('"Sailba" sailde sailfi.', "sail"),
    ('Cookgo 5" cookku 很好吃', "cook"),
    ('Sailgo "sailku" sailde.', "sail"),
]


def paste(page, into, text):
    """Through the clipboard, where a spreadsheet also puts the table as HTML."""
    copy = """(text) => {
        document.addEventListener("copy", (event) => {
            event.clipboardData.setData("text/plain", text);
            event.clipboardData.setData("text/html", "<table><tr><td>No.</td></tr></table>");
            event.preventDefault();
        }, { once: true });
    }"""
    page.get_by_label(into, exact=True).click()
    page.evaluate(copy, text)
    page.keyboard.press("ControlOrMeta+c")
    page.keyboard.press("ControlOrMeta+v")


def pairs(request):
    return [(" ".join(row["text"].split()), row.get("label")) for row in request["examples"]]


@pytest.mark.parametrize("copied", [FROM_LIBREOFFICE, FROM_EXCEL], ids=["LibreOffice", "Excel"])
def test_a_sheet_with_other_headers_an_id_and_the_label_first_is_read_pasted_or_dropped(page, server, copied):
    page.goto(server.url)
    paste(page, "Examples", copied)
    expect(page.locator("#about-examples")).to_have_text("4 examples, 2 labels: cook, sail")
    expect(page.locator(".preview tr").nth(1)).to_have_text('"Sailba" sailde sailfi.sail')
    expect(page.get_by_text("The columns are a guess")).to_be_visible()
    assert pairs(sent_request(page)) == SHEET

    button(page, "Clear").click()
    drop_file(page, "#examples", "sheet.txt", copied)
    expect(page.locator("#examples .chip")).to_contain_text("sheet.txt")
    assert pairs(sent_request(page)) == SHEET


def test_the_columns_and_the_header_can_be_chosen(page, server):
    page.goto(server.url)
    fill_examples(page, FROM_LIBREOFFICE)
    page.get_by_label("Label column").select_option("No.")
    expect(page.locator("#about-examples")).to_have_text("4 examples, 4 labels: 1, 2, 3, 4")
    page.get_by_label("Label column").select_option("none")
    expect(page.locator("#about-examples")).to_have_text("4 examples, without labels")
    page.get_by_label("Text column").select_option("Topic")
    expect(page.locator(".preview tr")).to_have_text(["cook", "sail", "cook"])
    page.get_by_label("First row is a header").uncheck()
    expect(page.locator("#about-examples")).to_have_text("5 examples, 3 labels: Topic, cook, sail")
    expect(page.get_by_label("First row is a header")).to_be_focused()


def test_a_file_that_is_in_doubt_can_be_read_in_another_way(page, server):
    page.goto(server.url)
    choose_file(page, "a.csv", "text,label\n很好吃,好\n太难吃了,差\n".encode("gb18030"))
    expect(page.get_by_role("alert")).to_contain_text("set “Encoding”")
    page.get_by_label("Encoding").fill("gb18030")
    page.keyboard.press("Enter")
    expect(page.locator("#about-examples")).to_have_text("2 examples, 2 labels: 好, 差")

    choose_file(page, "b.txt", "".join(f"{row['label']}|{row['text']}\n" for row in EXAMPLES).encode())
    expect(page.get_by_text("set “Format” to labelled")).to_be_visible()
    page.get_by_label("Format").select_option("labelled")
    expect(page.locator("#about-examples")).to_have_text("20 examples, 2 labels: cook, sail")


def test_a_labelled_test_set_is_kept_out_counted_and_reported_on(page, server, bank):
    best = toys.texts(bank.select(EXAMPLES, 1000))[:7]
    wanted = bank.select(EXAMPLES, 1000, exclude=best)
    page.goto(server.url)
    fill_examples(page)
    paste(page, "Test set", "".join(f"{text}\t{place % 2}\n" for place, text in enumerate(best)))
    expect(page.locator("#about-test")).to_have_text("7 test texts, 2 labels: 0, 1")
    assert sent_request(page)["exclude"] == best
    expect(page.locator("#rows [role=status]")).to_contain_text("The test set removed 7 rows.")
    expect(row_text(page, 0)).to_have_text(toys.texts(wanted)[0])
    expect(open_tab(page, "Report")).to_contain_text("The fit is to 7 test texts.")

    choose_file(
        page, "test.txt", "".join(f"{place % 2} {text}\n" for place, text in enumerate(best)).encode(), "#test-set"
    )
    expect(page.locator("#test-set .chip")).to_be_visible()
    assert set(best) <= set(sent_request(page)["exclude"])


def test_a_drop_replaces_nothing_unasked_and_can_be_undone(page, server):
    page.goto(server.url)
    fill_examples(page)
    question = page.get_by_role("dialog", name="Use test.txt as")
    for beside_its_target in "#about-mode", "#examples", "main":
        drop_file(page, beside_its_target, "test.txt", "A test text.\n")
        button(question, "Cancel").click()
    drop_file(page, "#about-mode", "test.txt", "A test text.\n")
    button(question, "The test set").click()
    expect(page.locator("#about-test")).to_have_text("1 test text, without labels")
    expect(page.get_by_label("Examples", exact=True)).to_have_value(PASTED)

    drop_file(page, "#examples", "test.txt", json.dumps({"text": "Farmba farmde."}))
    question.get_by_role("button", name="The examples").click()
    expect(page.locator("#about-examples")).to_have_text("1 example, without labels")
    button(page, "Undo").click()
    assert sent_request(page) == {"examples": EXAMPLES, "size": 1000, "exclude": ["A test text."]}
