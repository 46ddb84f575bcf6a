"""Chats, and prompts with their answers, as corpora, examples and exclusions."""

import csv
import json

import pandas as pd
import pytest
import toys

from sentsift import InputError, Request
from sentsift.corpus.options import ExampleOptions, ExclusionOptions
from sentsift.selection.inputs import read_examples, read_exclusions

PICTURE = {"type": "image_url", "image_url": {"url": "cat.png"}}
SHAPES = {
    "messages": toys.chat("Why?", "So."),
    "with a system turn": {
        "messages": [{"role": "system", "content": "Be kind."}, *toys.chat("Why?", "So.")["messages"]]
    },
    "parts": toys.chat([PICTURE, {"type": "text", "text": "Why?"}], [{"type": "text", "text": "So."}]),
    "sharegpt": {"conversations": [{"from": "human", "value": "Why?"}, {"from": "gpt", "value": "So."}]},
    "completion": {"prompt": "Why?", "completion": "So."},
    "completion in messages": {
        "prompt": [{"role": "user", "content": "Why?"}],
        "completion": [{"role": "assistant", "content": "So."}],
    },
    "alpaca": {"instruction": "Why?", "input": "", "output": "So."},
    "question": {"Question": "Why?", "Answer": "So."},
}


def texts_of(given, **options):
    return [row["text"] for row in read_examples(given, ExampleOptions(**options))]


@pytest.mark.parametrize("record", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("saved_as", ["jsonl", "json", "parquet", "csv", "list", "frame"])
def test_every_shape_reads_alike_however_it_is_saved(tmp_path, record, saved_as):
    given = path = tmp_path / f"rows.{saved_as}"
    if saved_as == "jsonl":
        toys.write_jsonl(path, [record])
    elif saved_as == "json":
        path.write_text(json.dumps([record]))
    elif saved_as == "parquet":
        pd.DataFrame([record]).to_parquet(path)
    elif saved_as == "csv":
        if "prompt" in record and isinstance(record["prompt"], list):
            pytest.skip("only a column of chats is read as JSON")
        with path.open("w", newline="") as file:
            cells = [value if isinstance(value, str) else json.dumps(value) for value in record.values()]
            csv.writer(file).writerows([record, cells])
    else:
        given = [record] if saved_as == "list" else pd.DataFrame([record])
    assert texts_of(given) == ["Why?\nSo."]
    assert texts_of(given, turns="user") == ["Why?"]
    assert texts_of(given, turns="assistant") == ["So."]


def test_one_file_may_hold_every_shape(tmp_path):
    path = toys.write_jsonl(tmp_path / "rows.jsonl", [*SHAPES.values(), {"text": "Why?\nSo."}])
    assert texts_of(path) == ["Why?\nSo."] * (len(SHAPES) + 1)


def test_tool_calls_and_system_prompts_are_read_only_if_named():
    messages = [
        {"role": "system", "content": "Be kind."},
        {"role": "user", "content": "Weather?"},
        {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": "look"}}]},
        {"role": "tool", "content": "Rain"},
    ]
    assert texts_of([{"messages": messages}]) == ["Weather?"]
    assert texts_of([{"messages": messages}], turns=["system", "tool"]) == ["Be kind.\nRain"]


def test_an_input_continues_its_instruction_and_a_text_column_comes_first():
    record = {"instruction": "Add.", "input": "2 and 3", "output": 5}
    assert texts_of([record], turns="user") == ["Add.\n\n2 and 3"]
    assert texts_of([record]) == ["Add.\n\n2 and 3\n5"]
    assert texts_of([record | {"text": "As released."}]) == ["As released."]


def test_text_field_may_name_a_chat_but_no_other_list(tmp_path):
    path = toys.write_jsonl(
        tmp_path / "rows.jsonl", [{"dialogue": toys.chat("Why?", "So.")["messages"], "tags": ["a"]}]
    )
    assert texts_of(path, text_field="dialogue") == ["Why?\nSo."]
    with pytest.raises(InputError, match="one string as its text"):
        texts_of(path, text_field="tags")


def test_a_test_set_gives_its_questions_and_only_its_long_answers(tmp_path):
    question = "What is the name of the largest city that lies on the river Seine today?"
    long_answer = "It is Paris, which has been the capital of France for many hundreds of years."
    rows = [
        {"question": question, "answer": "Paris"},
        {"question": "Why?", "answer": "So."},
        toys.chat("And?", long_answer),
    ]
    expected = [question, "Why?", "And?", long_answer, "Why?\nSo."]
    assert read_exclusions(toys.write_jsonl(tmp_path / "test.jsonl", rows), ExclusionOptions()) == expected
    assert list(Request(examples=rows[1:2], size=1, exclude=rows).exclude) == expected


def test_a_turn_that_many_test_chats_share_is_not_excluded():
    opening = toys.chat("Answer the questions that follow.", "Gladly.")["messages"]
    questions = toys.sentences("cook", 12)
    rows = [{"messages": [*opening, {"role": "user", "content": question}]} for question in questions]
    assert read_exclusions(rows, ExclusionOptions()) == questions


def test_a_test_set_may_be_questions_alone(tmp_path):
    path = toys.write_lines(tmp_path / "test.csv", ["id,question", "1,Why?"])
    assert read_exclusions(path, ExclusionOptions()) == ["Why?"]
