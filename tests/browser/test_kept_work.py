"""The form's contents outlast a reload, and go into a file and back."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import toys
from dashboard import EXAMPLES, button, choose_file, downloaded, open_tab, row_text, select, sent_request
from playwright.sync_api import expect

TEST_SET = b"id,said,topic\n1,Cookba cookde cookfi cookgo.,cook\n2,Sailba sailde sailfi sailgo.,sail\n"


def do_some_work(page, server):
    select(page, server.url)
    page.get_by_role("button", name="Mark as good").nth(0).click()
    page.get_by_role("button", name="Mark as bad").nth(1).click()
    choose_file(page, "test.csv", TEST_SET, "#test-set")
    page.get_by_role("combobox", name="Mode").select_option("label-average")
    page.get_by_label("Teacher").select_option("topics")
    page.get_by_text("Filters", exact=True).click()
    page.get_by_label("Fewest words").fill("9")
    page.get_by_role("checkbox", name="farm").uncheck()
    expect(page.locator("#about-test")).to_contain_text("2 test texts")
    request = sent_request(page)
    assert set(request) == {
        "examples",
        "size",
        "mode",
        "teacher",
        "min_words",
        "skip_source",
        "like",
        "unlike",
        "exclude",
    }
    return request


def run_snippet(page, title, interpreter, folder):
    button(open_tab(page, "Code"), f"Copy {title}").click()
    expect(button(page, f"Copy {title}")).to_have_text("Copied")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.check_output(
        [*interpreter, page.evaluate("navigator.clipboard.readText()")], cwd=folder, env=environment
    )


def test_work_survives_a_reload_until_it_is_cleared(page, server):
    request = do_some_work(page, server)
    page.reload()
    expect(page.locator("#test-set .chip")).to_contain_text("test.csv")
    expect(page.locator("#active-filters li")).to_have_count(2)
    expect(page.locator("#select")).to_have_text("Select again with 2 marks")
    assert sent_request(page) == request

    button(page, "Clear").click()
    button(page, "Undo").click()
    assert sent_request(page) == request
    button(page, "Clear").click()
    page.reload()
    expect(page.locator(".source-list li")).to_have_count(4)
    page.locator("#select").click()
    expect(page.get_by_role("alert")).to_contain_text("There are no examples yet")
    expect(page.locator("#active-filters")).to_be_hidden()
    expect(page.locator("#about-test")).to_be_empty()


def test_a_saved_request_is_the_services_body_and_loads_in_another_browser(page, new_page, server, tmp_path):
    request = do_some_work(page, server)
    saved = downloaded(page, button(page, "Save request"), tmp_path)
    assert json.loads(saved.read_text()) == request

    other = new_page()
    other.goto(server.url)
    choose_file(other, "notes.json", b'{"examples": 3}', "header")
    expect(other.get_by_role("alert")).to_contain_text("notes.json is no saved request")
    choose_file(other, saved.name, saved.read_bytes(), "header")
    expect(other.locator("#about-examples")).to_contain_text("20 examples")
    assert sent_request(other) == request


def test_a_manifest_gives_its_rows_again_even_with_options_that_have_no_control(page, server, bank, tmp_path):
    selection = bank.select(EXAMPLES, 40, mode="all-average", center=False, seed=3, source="*a*", exclude=["A text."])
    selection.write(tmp_path / "rows.parquet")
    page.goto(server.url)
    choose_file(page, "rows.manifest.json", (tmp_path / "rows.parquet.manifest.json").read_bytes(), "header")
    expect(page.locator("#active-filters li span")).to_have_text(["source: *a*", "center: false", "seed: 3"])
    page.locator("#select").click()
    for place in range(5):
        expect(row_text(page, place)).to_have_text(toys.texts(selection)[place])
    for title, interpreter in {"Command": ["sh", "-ec"], "Python": [sys.executable, "-c"]}.items():
        run_snippet(page, title, interpreter, tmp_path)
        assert pq.read_table(tmp_path / "selected.parquet").equals(selection.table)
        (tmp_path / "selected.parquet").unlink()


def test_the_train_command_runs_on_the_readers_own_files(page, server, tmp_path, command, monkeypatch):
    (tmp_path / "my examples.csv").write_text("".join(f"{row['label']},7,{row['text']}\n" for row in EXAMPLES))
    (tmp_path / "test.csv").write_bytes(TEST_SET)
    page.goto(server.url)
    choose_file(page, "my examples.csv", (tmp_path / "my examples.csv").read_bytes())
    choose_file(page, "test.csv", TEST_SET, "#test-set")
    expect(page.locator("#about-test")).to_contain_text("2 test texts")
    program, *arguments = shlex.split(open_tab(page, "Code").locator("pre").nth(1).text_content().replace("\\\n", ""))
    monkeypatch.chdir(tmp_path)
    report = json.loads(command(*arguments, "--teacher", "ngram", "--student", "head", "--size", 40, "--json").stdout)
    assert (program, arguments[0]) == ("sentsift", "train")
    assert (report["labels"], report["examples"], report["test_rows"]) == (["cook", "sail"], 20, 2)


def test_active_filters_stay_in_sight_and_stale_rows_are_marked(page, server):
    select(page, server.url)
    stale = page.get_by_text("The form has changed since these rows were selected")
    page.get_by_role("button", name="Mark as good").first.click()
    expect(stale).to_be_hidden()
    page.get_by_text("Filters", exact=True).click()
    page.get_by_label("Most words").fill("9")
    page.get_by_role("checkbox", name="farm").uncheck()
    page.get_by_text("Filters", exact=True).click()
    expect(page.locator("#active-filters li span")).to_have_text(["at most 9 words", "1 source left out"])
    expect(page.locator("#active-filters")).to_be_in_viewport()
    expect(stale).to_be_visible()

    button(page, "Remove: at most 9 words").click()
    button(page, "Remove: 1 source left out").click()
    expect(stale).to_be_hidden()
    page.get_by_label("Examples", exact=True).press("End")
    page.keyboard.type("s")
    button(page, "Update them").click()
    expect(stale).to_be_hidden()
