"""The exports of doccano, Prodigy and Label Studio."""

import json

import pytest
import toys

from sentsift import InputError, SentsiftWarning


def labels(rows):
    return [row["label"] for row in rows]


def test_doccanos_list_of_one_label_is_that_label(examples, inputs, clean):
    assert examples(inputs / "list-labels.jsonl") == clean


def test_only_the_rows_that_prodigy_accepted_have_a_label(examples, inputs, clean):
    with pytest.warns(SentsiftWarning, match="No label on 2 rows .* rejected or ignored"):
        rows = examples(inputs / "prodigy.jsonl")
    assert rows[:6] == clean
    assert labels(rows[6:]) == [None, None]
    assert labels(examples(inputs / "prodigy.jsonl", label_field="answer"))[5:] == ["accept", "reject", "ignore"]


def test_prodigys_choice_among_options_is_the_label(examples, tmp_path):
    options = [{"id": "good"}, {"id": "bad"}]
    answers = [(["bad"], "accept"), (["good"], "ignore"), ([], "accept")]
    rows = [{"text": "A", "options": options, "accept": chosen, "answer": answer} for chosen, answer in answers]
    with pytest.warns(SentsiftWarning, match="1 row"):
        assert labels(examples(toys.write_jsonl(tmp_path / "a.jsonl", rows))) == ["bad", None, None]


def test_label_studios_skipped_task_has_no_label(examples, numbered, inputs, clean):
    expected = [*clean, {"text": "Open on Sundays.", "label": None}]
    assert examples(inputs / "label-studio.json") == expected
    assert examples(inputs / "label-studio.json", text_field="data.text", label_field="sentiment") == expected
    assert [text for _, text in numbered(inputs / "label-studio.json")[0]] == [row["text"] for row in expected]


def annotation(choice, question="mood", **more):
    return {"result": [{"from_name": question, "type": "choices", "value": {"choices": [choice]}}], **more}


def task(*annotations):
    return {"annotations": annotations, "data": {"review": "A text", "label": 7, "stars": 3}}


def test_several_answers_to_a_task_go_by_the_ground_truth_and_then_by_the_majority(examples, saved):
    span = {"result": [{"from_name": "names", "value": {"start": 0, "end": 1, "choices": ["a span's"]}}]}
    tasks = [
        task(annotation("good"), annotation("bad"), annotation("bad"), span),
        task(annotation("good", ground_truth=True), annotation("bad"), annotation("bad")),
        task(annotation("good", was_cancelled=True), annotation("bad")),
        task(annotation("good"), annotation("bad")),
        task(),
    ]
    with pytest.warns(SentsiftWarning, match="No label on 1 row .* as many people"):
        rows = examples(saved("a.json", json.dumps(tasks)))
    assert rows == [{"text": "A text", "label": label} for label in ["bad", "good", "bad", None, None]]


def test_a_project_with_two_questions_needs_one_to_be_named(examples, saved):
    path = saved("a.json", json.dumps([task(annotation("good"), annotation("food", "topic"))]))
    with pytest.raises(InputError, match=r"several questions \(mood, topic\).*--label-field"):
        examples(path)
    assert labels(examples(path, label_field="topic")) == ["food"]
    assert labels(examples(path, label_field="stars")) == ["3"]


def test_doccanos_csv_joins_several_labels_with_a_sign(examples, saved):
    path = saved("a.csv", "text,label\na,good\nb,good#cheap\nc,FOOD#QUALITY\nd,C#\n")
    with pytest.warns(SentsiftWarning, match="No label on 1 row .* several"):
        assert labels(examples(path)) == ["good", None, "FOOD#QUALITY", "C#"]


def test_prodigys_rows_may_be_an_array_with_another_name_for_the_label(examples, saved):
    rows = [{"text": "A", "category": "good", "answer": answer} for answer in ("accept", "reject")]
    with pytest.warns(SentsiftWarning, match="rejected"):
        assert labels(examples(saved("a.json", json.dumps(rows, indent=1)))) == ["good", None]


def test_an_answer_outranks_the_label_that_a_task_came_with_and_other_json_keeps_its_keys(examples, saved):
    assert labels(examples(saved("a.json", json.dumps([task(annotation("good"))])), label_field="label")) == ["good"]
    row = {"text": "Clean", "label": "good", "data": {"text": "raw", "label": "x"}, "annotations": []}
    assert examples(saved("b.json", json.dumps([row]))) == [{"text": "Clean", "label": "good"}]


def test_a_label_may_hold_doccanos_sign_beside_its_own_beginning(examples, saved):
    names = ["C", "C#/.NET", "C# basics", "issue", "issue#1"]
    assert labels(examples(saved("a.csv", "text,label\n" + "".join(f"A,{name}\n" for name in names)))) == names


def test_prodigys_label_is_found_in_any_case_and_beside_no_choice(examples, saved):
    rows = [{"text": "A", "label": "good", "accept": [], "answer": answer} for answer in ("accept", "reject")]
    with pytest.warns(SentsiftWarning, match="rejected"):
        assert labels(examples(saved("a.json", json.dumps(rows)), label_field="Label")) == ["good", None]
