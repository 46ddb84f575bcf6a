"""Sentences that are marked with --like and --unlike."""

import pytest
import toys
from toys import examples, ids, sentences, texts

from sentsift import InputError, Request, Selection, SentsiftWarning
from sentsift.selection.modes.table import SEARCHING_MODES

MIXED = [row["text"] for row in examples("cook", "sail")]


@pytest.mark.parametrize("mode", SEARCHING_MODES)
def test_marks_move_every_mode_towards_and_away(bank, encoder, mode):
    task = [(text, "one") for text in MIXED]
    marks = sentences("sail", 10, "marks")
    direction = toys.vectors(encoder, marks).mean(axis=0)

    def nearness_to_marks(**feedback):
        selection = bank.select(task, 1000, mode=mode, **feedback)
        return (toys.vectors(encoder, texts(selection)) @ direction).mean()

    assert nearness_to_marks(unlike=marks) < nearness_to_marks() < nearness_to_marks(like=marks)


def test_a_bad_row_does_not_come_back_and_replay_keeps_the_marks(bank, bank_path, tmp_path, command):
    good, *bad = toys.texts(bank.select(MIXED, 4))
    task = toys.write_lines(tmp_path / "examples.txt", MIXED)
    marks = [f"--like={good}", *(f"--unlike={text}" for text in bad)]
    command("select", bank_path, task, "--size", 20_000, *marks, "--out", tmp_path / "out.parquet")
    again = Selection.replay(tmp_path / "out.parquet")
    assert (again.request.like, again.request.unlike) == ((good,), tuple(bad))
    assert good in toys.texts(again)
    assert set(bad).isdisjoint(toys.texts(again))


def test_marks_that_cannot_be_used(bank):
    with pytest.warns(SentsiftWarning, match="Ignored 2 sentences"):
        marked = bank.select(MIXED, 50, like=["", "qqq"], mode="all-average")
    assert ids(marked) == ids(bank.select(MIXED, 50, mode="all-average"))
    with pytest.raises(InputError, match="both --like and --unlike"):
        Request(examples=MIXED, size=1, like="a film", unlike=["a film"])


def test_a_version_3_manifest_replays(tmp_path):
    samples = toys.ROOT / "tests/samples/selection-v3"
    selection = Selection.replay(samples / "marked.jsonl")
    selection.write(tmp_path / "again.jsonl")
    assert (tmp_path / "again.jsonl").read_bytes() == (samples / "marked.jsonl").read_bytes()
    assert (selection.request.mode, selection.request.unlike) == ("auto", ("Do not do it.",))
