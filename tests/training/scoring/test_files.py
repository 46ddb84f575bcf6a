"""Reading questions in the layouts that data sets come in."""

import json

import pytest
import toys

from sentsift import InputError
from sentsift.corpus.io.sources import find_sources
from sentsift.corpus.options import ExampleOptions
from sentsift.training.scoring.files import read_questions


def read(path):
    return read_questions(find_sources(path), ExampleOptions())


def check_right_passage(path, expected):
    """The file's one question, joined to its right choice, is `expected`, and its premise is the scored part."""
    found = read(path)
    (question,) = found.questions
    passage = question.passages(found.template, "premise")[question.label]
    assert passage.text == expected
    assert passage.text[passage.start : passage.end].rstrip(".") == question.premise.rstrip(".")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("premise;choice1;choice2;question;label\nI fell.;I slept.;It rained.;effect;1\n", "I fell so it rained."),
        ("premise,choice1,choice2,question,label\nI fell.,No.,I ran.,Cause.,1E+00\n", "I ran so I fell."),
        ("context,Question,options,answer\nTom ran.,Who?,\"['Tom', 'Ann']\",Ann\n", "Q: Tom ran. Who? A: Ann"),
    ],
)
def test_a_tables_columns_choose_the_template(tmp_path, content, expected):
    path = tmp_path / "questions.csv"
    path.write_text(content, encoding="utf-8")
    check_right_passage(path, expected)


COPA = {"premise": "I fell.", "choice1": "No.", "choice2": "I ran.", "question": "cause", "label": 1}
SLOT_IN_THE_TEXT = {"question": "{choice}?", "choices": {"text": ["a", "好"]}, "answerKey": "B"}
HELLASWAG = {"activity": "x", "context": "He runs.", "choices": ["a", "Then"], "label": "1"}
NAMED_BY_NUMBERS = {"question": "X?", "choices": {"text": ["a", "b"], "label": ["1", "2"]}, "answerKey": "1"}
NESTED = {
    "question": {"stem": "X?", "choices": [{"label": "1", "text": "11"}, {"label": "2", "text": "22"}]},
    "answerKey": "1",
}


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (COPA, "I ran so I fell."),
        (SLOT_IN_THE_TEXT, "Q: {choice}? A: 好"),
        (HELLASWAG, "He runs. Then"),
        (NAMED_BY_NUMBERS, "Q: X? A: a"),
        (NESTED, "Q: X? A: 11"),
    ],
)
def test_a_records_fields_choose_the_template(tmp_path, record, expected):
    path = tmp_path / "questions.jsonl"
    path.write_text(json.dumps(record), encoding="utf-8")
    check_right_passage(path, expected)


def test_one_typo_does_not_change_the_template(tmp_path):
    rows = [{"premise": "I fell.", "choices": ["a", "b"], "question": word} for word in ("cause", "efect", "effect")]
    with pytest.raises(InputError, match='line 2 has neither "cause" nor "effect" as its question'):
        read(toys.write_jsonl(tmp_path / "questions.jsonl", rows))
