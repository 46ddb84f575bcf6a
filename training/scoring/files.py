"""Reading multiple-choice questions from files."""

import re
from dataclasses import dataclass

import pyarrow as pa

from sentsift.corpus.io.source import Source
from sentsift.corpus.options import ExampleOptions
from sentsift.errors import InputError
from sentsift.training.scoring.columns import TextColumns, read_columns
from sentsift.training.scoring.layout import QuestionLayout
from sentsift.training.scoring.questions import Question

_SMALL_INTEGER = re.compile(r"-?[0-9]{1,6}")


@dataclass(frozen=True)
class QuestionSet:
    questions: list[Question]
    table: pa.Table
    """The files' own columns, with a row for each question."""
    template: str
    """The name of the template that suits those columns."""


def read_questions(sources: list[Source], options: ExampleOptions) -> QuestionSet:
    """Read the questions of one or more files that have the same layout."""
    files = [_read_file(source, options) for source in sources]
    mismatch = "The files differ in their columns. Score one at a time."
    if len({file.template for file in files}) != 1:
        raise InputError(mismatch)
    try:
        table = pa.concat_tables([file.table for file in files], promote_options="default")
    except pa.ArrowException:
        raise InputError(mismatch) from None
    questions = [question for file in files for question in file.questions]
    return QuestionSet(questions, table, files[0].template)


def _read_file(source: Source, options: ExampleOptions) -> QuestionSet:
    columns, lines = read_columns(source, options)
    layout = QuestionLayout.detect(columns, options, source.name)
    questions = []
    for row, line in enumerate(lines):
        cells = {name: column[row] for name, column in columns.items()}
        questions.append(layout.question(cells, place=f"{source.name}, line {line}"))
    _check_labels(questions, source.name)
    return QuestionSet(questions, _typed_table(columns, layout, questions), layout.template)


def _check_labels(questions: list[Question], file_name: str) -> None:
    for question in questions:
        choice_count = len(question.choices)
        if question.label is None or question.label < choice_count:
            continue
        if question.label == choice_count and all(other.label != 0 for other in questions):
            raise InputError(f"The labels of {file_name} seem to count from 1. Subtract 1 from each, or use letters.")
        raise InputError(
            f"{question.place} has a label beyond its {choice_count} choices, which count from 0. Mend it."
        )


def _typed_table(columns: TextColumns, layout: QuestionLayout, questions: list[Question]) -> pa.Table:
    """The columns as text, except that plain lists of choices become lists again, and numeric labels numbers."""
    arrays = {name: pa.array(cells, pa.string()) for name, cells in columns.items()}
    if layout.choice_list_column:
        has_objects = any(cell.startswith(("{", "[{")) for cell in columns[layout.choice_list_column] if cell)
        if not has_objects:
            arrays[layout.choice_list_column] = pa.array([question.choices for question in questions])
    if layout.label_column and all(_SMALL_INTEGER.fullmatch(cell) for cell in columns[layout.label_column] if cell):
        arrays[layout.label_column] = arrays[layout.label_column].cast(pa.int64())
    return pa.table(arrays)
