"""The Label tab, on a real service's projects."""

import csv
import sqlite3
from contextlib import closing

import openpyxl
import toys
from dashboard import EXAMPLES, button, downloaded, drop_file, fill_examples, open_tab
from playwright.sync_api import expect

from sentsift import Client

KEYS = {"cook": "1", "sail": "2", "other": "0"}


def true_label(text):
    return next((topic for topic in ("cook", "sail") if topic in text.lower()), "other")


def shown_row(page):
    text = page.locator(".question-text > p").text_content()
    return int(page.locator(".question-text").get_attribute("data-row")), text


def answer(page, count):
    """Gives each row's id with the label that was pressed."""
    given = {}
    for _ in range(count):
        row_id, text = shown_row(page)
        assert row_id not in given
        given[row_id] = true_label(text)
        page.keyboard.press(KEYS[given[row_id]])
    return given


def start(page, url, name):
    page.goto(url)
    fill_examples(page)
    open_tab(page, "Label").get_by_label("Project name").fill(name)
    button(page, "Start from the examples").click()
    shown_row(page)


def stored(server, name):
    rows = server.http.post(f"/v1/labelling/{name}/found", json={"answered": True}).json()["rows"]
    return {row["id"]: row["label"] for row in rows}


def wait_until_saved(page):
    expect(page.locator(".saved")).to_have_text("All answers are saved")


def test_a_spell_of_labelling_loses_nothing_to_a_restart_and_a_second_person_carries_on(
    page, new_page, bank_path, tmp_path
):
    with toys.serving(bank_path, "--projects", tmp_path) as server:
        start(page, server.url, "topics")
        page.get_by_label("Your name").fill("reviewer-1")
        open_tab(page, "Label")
        given = answer(page, 25)
        expect(page.locator(".status")).to_contain_text("25 answers")
        for always_in_sight in ".advice", ".estimate", ".question-text", "button.choice":
            expect(page.locator(always_in_sight).last).to_be_in_viewport()
        server.process.kill()
    given |= answer(page, 5)
    expect(page.get_by_text("Not saved yet: 5 answers")).to_be_visible()

    with toys.serving(bank_path, "--projects", tmp_path, "--port", server.url.rpartition(":")[2]) as server:
        wait_until_saved(page)
        given |= answer(page, 15)
        wait_until_saved(page)
        assert stored(server, "topics") == given

        second = new_page()
        second.goto(server.url)
        second.goto(page.url)
        expect(second.locator(".status")).to_contain_text("45 answers")
        theirs = answer(second, 3)
        wait_until_saved(second)
        assert shown_row(page)[0] not in theirs
        assert stored(server, "topics") == given | theirs
        total = server.http.get("/v1/labelling/topics/status").json()["labels"]["cook"]["total"]
        wanted = f"{total['estimate']:,} ({total['low']:,} to {total['high']:,})"
        expect(second.locator(".estimate dd").first).to_have_text(wanted)
    with closing(sqlite3.connect(tmp_path / "topics/project.sqlite")) as database:
        assert database.execute("SELECT count(*) FROM answers WHERE who = 'reviewer-1'").fetchone() == (45,)


def test_skip_undo_and_the_suggestion_and_no_key_waits_for_a_search(page, server):
    start(page, server.url, "keys")
    first, _ = shown_row(page)
    expect(page.locator(".question .passage mark")).to_be_visible()
    page.route("**/next", lambda route: None)  # From here on, no search ever ends.
    page.keyboard.press("1")
    wait_until_saved(page)
    page.keyboard.press("ArrowLeft")
    wait_until_saved(page)
    assert (shown_row(page)[0], stored(server, "keys")) == (first, {})

    page.keyboard.type("2")
    page.keyboard.press("ArrowLeft")
    page.keyboard.down("0")
    page.keyboard.down("0")  # It is held down.
    page.keyboard.up("0")
    page.keyboard.press("ArrowRight")
    third, _ = shown_row(page)
    suggestion = page.locator(".choices strong").text_content()
    page.keyboard.press("Enter")
    given = answer(page, 6)
    wait_until_saved(page)
    assert stored(server, "keys") == {first: "other", third: suggestion, **given}


def test_answers_that_could_not_be_sent_and_the_rows_in_hand_outlast_a_reload(page, server):
    start(page, server.url, "reloaded")
    no_projects = {"error": {"message": "This service keeps no labelling projects."}}
    page.route("**/answers", lambda route: route.fulfill(status=422, json=no_projects))
    given = answer(page, 2)
    skipped, _ = shown_row(page)
    page.keyboard.press("ArrowRight")
    coming = shown_row(page)
    page.reload()
    assert shown_row(page) == coming
    expect(page.get_by_text("Not saved yet: 2 answers")).to_be_visible()
    page.unroute("**/answers")
    button(page, "Try again").click()
    wait_until_saved(page)
    assert stored(server, "reloaded") == given
    button(page, "Answer them").click()
    expect(page.locator(".question-text")).to_have_attribute("data-row", str(skipped))


def test_a_row_that_has_another_answer_keeps_it_and_holds_up_no_other(page, server):
    start(page, server.url, "disputed")
    row_id, _ = shown_row(page)
    page.get_by_label("Your name").fill("reviewer-2")  # It was their own answer, by another way.
    page.keyboard.press("Enter")
    server.http.post(
        "/v1/labelling/disputed/answers", json={"answers": [{"id": row_id, "label": "cook"}], "by": "reviewer-2"}
    )
    page.keyboard.press("2")
    expect(page.get_by_text('reviewer-2 said "cook". That answer stands.')).to_be_visible()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowRight")
    given = answer(page, 1)
    expect(page.locator(".saved")).to_have_text("All other answers are saved")
    assert stored(server, "disputed") == {row_id: "cook", **given}


def test_many_labels_start_from_their_names_and_are_found_by_typing(page, server):
    names = [f"cook_{word}: {word}" for word in toys.WORDS["cook"][:11]]
    page.goto(server.url)
    open_tab(page, "Label").get_by_label("Project name").fill("no name")
    page.get_by_label("Or label names").fill("\n".join([*names, "<b>海</b>：sailba sailde"]))
    button(page, "Start from these names").click()
    expect(page.get_by_role("alert")).to_contain_text("Give the project a name")
    page.get_by_label("Project name").fill("many")
    button(page, "Start from these names").click()
    first, _ = shown_row(page)
    expect(page.get_by_role("combobox", name="Find a label")).to_be_focused()
    page.locator(".question-text").click()
    page.keyboard.type("COOK cookd")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(5)
    page.keyboard.type("e")
    page.keyboard.press("Enter")
    second, _ = shown_row(page)
    page.keyboard.insert_text("海")
    page.keyboard.press("Enter")
    wait_until_saved(page)
    assert stored(server, "many") == {first: "cook_cookde", second: "<b>海</b>"}
    assert page.locator("b").count() == 0


def test_a_batch_goes_out_and_comes_back_and_what_was_found_is_exported(page, server, tmp_path):
    start(page, server.url, "batched")
    page.get_by_text("Export, or answer in a spreadsheet").click()
    page.get_by_label("Rows in a batch").fill("30")
    batch = downloaded(page, button(page, "Download"), tmp_path)
    expect(page.locator(".question-text")).to_be_focused()
    book = openpyxl.load_workbook(batch)
    given = {}
    for row_id, text, _, label in book["batch"].iter_rows(min_row=2):
        given[row_id.value] = label.value = true_label(text.value)
    book.save(batch)
    drop_file(page, ".files", batch.name, batch.read_bytes())
    expect(page.get_by_text("30 rows added.")).to_be_visible()
    expect(page.locator(".status")).to_contain_text("30 answers")

    changed = next(row_id for row_id, label in given.items() if label == "cook")
    drop_file(page, ".question", "again.csv", f"id,label\n{changed},other\n")
    button(page, "Answers for batched").click()
    expect(page.get_by_text("tick “Replace answers that differ”")).to_be_visible()
    page.get_by_label("Replace answers that differ").check()
    button(page, "Add again").click()
    expect(page.get_by_text("1 row changed.")).to_be_visible()
    assert stored(server, "batched") == given | {changed: "other"}

    with downloaded(page, button(page, "Export"), tmp_path).open(encoding="utf-8-sig") as file:
        exported = [(int(row["id"]), row["label"]) for row in csv.DictReader(file)]
    with Client(server.url) as client:
        found = client.start_labelling("batched", EXAMPLES).found()
    assert exported == list(zip(found["id"].to_pylist(), found["label"].to_pylist(), strict=True))
