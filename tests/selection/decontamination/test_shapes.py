"""Test sets and records in the shapes in which they are published."""

import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toys
from toys import chat, read_jsonl, sentences

from sentsift import Bank, InputError, SentsiftWarning, decontaminate

QUESTIONS = sentences("cook", 12)
CLEAN = sentences("sail", 3)
INSTRUCTION = "Solve the following grade school problem."
CHINESE = "小明有五个苹果，他给了小红两个，还剩下多少个苹果？"
ITEMS = {
    "input": lambda text: {"instruction": INSTRUCTION, "input": text},
    "input and answer": lambda text: {"instruction": INSTRUCTION, "input": text, "answer": "18"},
    "input and output": lambda text: {"instruction": INSTRUCTION, "input": text, "output": "18"},
    "question beside a prompt": lambda text: {"prompt": INSTRUCTION, "question": text, "response": "18"},
    "question beside a text": lambda text: {"text": INSTRUCTION, "question": text, "answer": "18"},
    "COPA": lambda text: {"premise": text, "choice1": "Yes.", "choice2": "No.", "question": "cause"},
    "ARC": lambda text: {"question": {"stem": text, "choices": [{"text": "a", "label": "A"}]}, "answer": "A"},
    "MT-Bench": lambda text: {"question_id": 1, "turns": [text, "Say it again."]},
    "parts": lambda text: {"messages": [{"role": "user", "parts": [{"text": text}]}]},
}


def kept_by_decontaminate(tmp_path, records, against, **options):
    decontaminate(toys.write_jsonl(tmp_path / "in.jsonl", records), against, tmp_path / "out.jsonl", **options)
    return read_jsonl(tmp_path / "out.jsonl")


def kept_by_select(tmp_path, records, against, encoder):
    source = toys.write_jsonl(tmp_path / "in.jsonl", records)
    bank = Bank.build(source, tmp_path / "bank", encoder=encoder, records=True)
    with pytest.warns(SentsiftWarning, match="used up"):
        return list(bank.select(sentences("farm", 1), size=len(records), records=True, exclude=against).records())


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
@pytest.mark.parametrize("shape", ITEMS)
def test_an_item_s_own_text_is_found_and_its_instruction_is_not(tmp_path, encoder, shape, suffix):
    items = list(map(ITEMS[shape], QUESTIONS))
    test_set = tmp_path / f"test{suffix}"
    pq.write_table(pa.Table.from_pylist(items), test_set) if suffix == ".parquet" else toys.write_jsonl(test_set, items)
    clean = chat(f"{INSTRUCTION} {CLEAN[0]}", "cause")
    records = [chat(f"Tell me: {QUESTIONS[3]}", CLEAN[1]), clean]
    assert kept_by_decontaminate(tmp_path, records, test_set) == [clean]
    assert kept_by_select(tmp_path, records, test_set, encoder) == [clean]


def test_one_test_set_may_mix_shapes(tmp_path):
    for items in (
        [{"text": QUESTIONS[0]}, {"text": None, **chat(QUESTIONS[1], "No.")}],
        [{"question": QUESTIONS[0], "answer": "7"}, {"question": QUESTIONS[1]}],
    ):
        test_set = toys.write_jsonl(tmp_path / "test.jsonl", items)
        assert kept_by_decontaminate(tmp_path, QUESTIONS[:3], test_set) == [QUESTIONS[2]]


@pytest.mark.parametrize("choices", [{"choices": ["wet cells", "the nucleus"]}, {"A": "wet cells", "B": "the nucleus"}])
def test_a_short_question_is_known_by_its_choices(tmp_path, choices):
    items = [{"question": "Glycolysis occurs in", **choices, "answer": 0}]
    clean = ["Glycolysis occurs in every living thing that we know of.", "the nucleus"]
    quotes = [
        "Q: Glycolysis occurs in (A) wet cells (B) the nucleus",
        "So glycolysis occurs in: wet cells, the nucleus?",
    ]
    assert kept_by_decontaminate(tmp_path, quotes + clean, items) == clean


def test_items_that_all_ask_the_same_get_a_warning_and_a_remedy(tmp_path):
    items = [{"question": "cause", "given": [text]} for text in QUESTIONS]
    with pytest.warns(SentsiftWarning, match="--exclude-text-field"):
        assert kept_by_decontaminate(tmp_path, QUESTIONS, items) == QUESTIONS
    assert kept_by_decontaminate(tmp_path, QUESTIONS, items, exclude_text_field="given") == []


def test_what_stands_beside_an_item_is_not_one(tmp_path):
    items = [{"text": QUESTIONS[0], "goal": "book a flight", "turns": 3, "query": 17}]
    assert kept_by_decontaminate(tmp_path, [QUESTIONS[0], "Book a flight", "17"], items) == ["Book a flight", "17"]
    test_set = toys.write_lines(tmp_path / "test.csv", ["prompt,Is it toxic?", f"{QUESTIONS[0]},no"])
    assert kept_by_decontaminate(tmp_path, QUESTIONS[:2], test_set) == [QUESTIONS[1]]


def test_a_label_named_question_is_no_header(tmp_path):
    test_set = toys.write_lines(tmp_path / "test.csv", ["Where is my card?,question", "It is lost,statement"])
    with pytest.raises(InputError, match="--exclude-text-field"):
        kept_by_decontaminate(tmp_path, CLEAN, test_set)


@pytest.mark.parametrize(
    ("item", "record"),
    [
        ("utterly forgettable", {"id": "123e4567-e89b-12d3-a456-426614174000", "review": "utterly forgettable"}),
        ("好吃", {"label": "positive", "text": "好吃"}),
        (CHINESE, {"tool_calls": [{"arguments": json.dumps({"q": CHINESE})}]}),
        (CHINESE, {"text": f"<tool_call>{json.dumps({'q': CHINESE})}</tool_call>"}),
        ("who wrote hamlet", {"messages": json.dumps(chat("Who wrote Hamlet", CLEAN[0])["messages"])}),
        (QUESTIONS[0], {"answers": {QUESTIONS[0]: "18"}}),
    ],
)
def test_a_copy_is_found_wherever_it_stands(tmp_path, item, record):
    assert kept_by_decontaminate(tmp_path, [record, CLEAN[1]], [item]) == [CLEAN[1]]


def test_a_name_with_a_dot_is_a_column_like_any(tmp_path):
    rows = [{"a": "1", "a.b": text} for text in (QUESTIONS[0], CLEAN[0])]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "in.parquet")
    toys.write_lines(tmp_path / "in.csv", ["a,a.b", *(f"1,{row['a.b']}" for row in rows)])
    for name in "in.parquet", "in.csv":
        decontaminate(tmp_path / name, QUESTIONS, tmp_path / "out.jsonl")
        assert read_jsonl(tmp_path / "out.jsonl") == rows[1:]


def test_a_first_row_of_data_is_not_passed_as_a_header(tmp_path):
    rows = [[text, "a", "b", "A"] for text in (QUESTIONS[0], *CLEAN)]
    source = toys.write_lines(tmp_path / "in.csv", list(map(",".join, rows)))
    with pytest.raises(InputError, match="--no-header"):
        decontaminate(source, QUESTIONS, tmp_path / "out.csv")
    decontaminate(source, QUESTIONS, tmp_path / "out.csv", no_header=True)
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines())) == rows[1:]


def test_a_folder_s_manifest_and_readme_are_no_records(tmp_path, bank):
    (tmp_path / "chosen").mkdir()
    bank.select(CLEAN, size=5, exclude=QUESTIONS).write(tmp_path / "chosen/rows.jsonl")
    summary = decontaminate(tmp_path / "chosen/*", QUESTIONS, tmp_path / "out.jsonl")
    assert (summary.records, summary.benchmarks[0].found) == (5, 0)

    (tmp_path / "chosen/README.md").write_text("# Some rows\n")
    with pytest.warns(SentsiftWarning, match="README.md seems to describe the data"):
        summary = decontaminate(tmp_path / "chosen", QUESTIONS, tmp_path / "out.jsonl")
    assert (summary.records, summary.benchmarks[0].found) == (5, 0)
