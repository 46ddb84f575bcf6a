"""What a reader does on the dashboard, for the tests in browser/."""

import json

import pyarrow.parquet as pq
import toys

EXAMPLES = toys.examples("cook", "sail")
PASTED = "\n".join(f"{row['text']}\t{row['label']}" for row in EXAMPLES)


def button(where, name):
    return where.get_by_role("button", name=name, exact=True)


def fill_examples(page, pasted=PASTED):
    page.get_by_label("Examples", exact=True).fill(pasted)


def select(page, url, pasted=PASTED, size=50):
    page.goto(url)
    fill_examples(page, pasted)
    page.get_by_role("spinbutton", name="Rows").fill(str(size))
    button(page, "Select").click()


def sent_request(page):
    """Select, and give the body that went to the service. Firefox does not show Playwright a request's body."""
    listen = """() => {
        const ownFetch = fetch;
        window.sentBody = null;
        window.fetch = (path, options) => {
            if (path.startsWith("v1/select")) [window.sentBody, window.fetch] = [options.body, ownFetch];
            return ownFetch(path, options);
        };
    }"""
    page.evaluate(listen)
    page.locator("#select").click()
    return json.loads(toys.eventually(lambda: page.evaluate("window.sentBody")))


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    return page.get_by_role("tabpanel", name=name)


def row_text(page, place):
    return page.locator(f"#row-{place} .clamped")


def choose_file(page, name, content, within="#examples"):
    page.locator(f"{within} input[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": content})


def drop_file(page, onto, name, content):
    carry = """([name, bytes]) => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], name));
        return data;
    }"""
    as_bytes = content.encode() if isinstance(content, str) else content
    page.dispatch_event(onto, "drop", {"dataTransfer": page.evaluate_handle(carry, [name, list(as_bytes)])})


def downloaded(page, clicked, folder):
    with page.expect_download(timeout=60_000) as download:
        clicked.click(timeout=60_000)
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    return path


def export(page, folder):
    button(open_tab(page, "Exports"), "Start an export").click()
    return pq.read_table(downloaded(page, button(page, "Download"), folder))
