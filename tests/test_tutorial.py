"""The commands of docs/tutorial.md, run in order on toy data."""

import csv
import re
import shlex

import openpyxl
import toys

TUTORIAL = (toys.ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
README = (toys.ROOT / "README.md").read_text(encoding="utf-8")
COMMAND_AND_FIRST_LINE = re.compile(r"^\$ sentsift (.*)\n(.*)", re.MULTILINE)


def steps(page):
    """Each command of a page, with the first line that it is shown to print."""
    return COMMAND_AND_FIRST_LINE.findall(page.replace("\\\n", ""))


def without_figures(line):
    return re.sub(r"\d[\d,.]*", "N", line)


def write_spreadsheet(path, seed):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Story", "Topic"])
    for topic in "cook", "sail":
        for text in toys.sentences(topic, 15, seed):
            workbook.active.append([text, topic])
    workbook.save(path)


def test_the_commands_print_what_is_shown_and_end_with_a_model_that_works(
    command, corpus, encoder, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "texts").symlink_to(corpus)
    write_spreadsheet(tmp_path / "stories.xlsx", "stories")
    write_spreadsheet(tmp_path / "held-out.xlsx", "held-out")
    toys.write_lines(tmp_path / "new.txt", toys.sentences("cook", 2, "new") + toys.sentences("sail", 2, "new"))
    monkeypatch.setattr("sentsift.devices.find_spec", lambda name: None)  # The tutorial has the base install.
    to_be_quick = {"index": ["--encoder", encoder], "train": ["--size", 40]}

    names = []
    for arguments, shown in steps(TUTORIAL):
        name, *rest = shlex.split(arguments)
        printed = command(name, *rest, *to_be_quick.get(name, [])).stdout
        assert without_figures(printed.splitlines()[0]) == without_figures(shown)
        names.append(name)

    assert names == ["index", "select", "report", "train", "predict"]
    with (tmp_path / "labelled.csv").open(encoding="utf-8-sig") as file:
        assert [row["label"] for row in csv.DictReader(file)] == ["cook", "cook", "sail", "sail"]


def test_the_readme_opens_with_steps_of_the_tutorial():
    index, _, _, train, _ = steps(TUTORIAL)
    assert steps(README) == [index, train]
