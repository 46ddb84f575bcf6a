"""The arguments that a bank and a client share."""

import pytest
import toys

from sentsift import InputError, Request, load_teacher

TASK = toys.examples("cook", "sail")


def test_a_teacher_that_is_trained_may_be_named(bank):
    expected = bank.select(TASK, 20, teacher=load_teacher("ngram", TASK))
    assert bank.select(TASK, 20, teacher="ngram").table == expected.table
    assert bank.select(Request(examples=TASK, size=20, teacher="ngram")).table == expected.table


def test_a_saved_teacher_may_be_named_by_a_string_or_a_path(bank, saved_teacher):
    expected = bank.select(TASK, 20, teacher=load_teacher(saved_teacher))
    for name in saved_teacher, str(saved_teacher):
        selection = bank.select(TASK, 20, teacher=name)
        assert selection.table == expected.table
        assert selection.summary.teacher == str(saved_teacher)


def test_a_path_names_a_folder_even_if_a_teacher_has_that_name(bank, tmp_path, monkeypatch, saved_teacher):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ngram").symlink_to(saved_teacher)
    other_task = toys.examples("code", "farm")
    with pytest.raises(InputError, match=r"teacher's labels \(cook, sail\)"):
        bank.select(other_task, 20, teacher=(tmp_path / "ngram").relative_to(tmp_path))


def test_a_request_that_cannot_be_used_is_refused_before_the_teacher_is_loaded(bank, tmp_path):
    with pytest.raises(InputError, match="nowhere"):
        bank.select(TASK, 20, teacher=tmp_path / "missing", source="nowhere")
