"""Label Studio's full JSON export. Its other exports are flat, and are read as any JSON or CSV is."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, BinaryIO

import pyarrow as pa

from sentsift.corpus.io.cells import as_string
from sentsift.corpus.io.columns import MissingColumnError
from sentsift.corpus.io.formats.base import Format, Preview
from sentsift.corpus.io.formats.json_array import array_batches, load_array
from sentsift.corpus.io.formats.json_records import JsonObject
from sentsift.corpus.io.header import has_text_column
from sentsift.corpus.io.reading import DISPUTED, Reading
from sentsift.errors import listed

_TASK_LIST = re.compile(r"\[\s*\{")
_DATA = re.compile(r'"data"\s*:\s*\{')
_RESULTS = re.compile(r'"(?:annotations|completions|predictions)"\s*:\s*\[')

Labels = tuple[str, ...]
"""What one person answered to one question."""


class LabelStudio(Format):
    """A task's `data` gives its columns. Each question of the project adds one, under its own name."""

    @classmethod
    def recognises(cls, preview: Preview) -> bool:
        if preview.reading.with_records:  # Its records are not as they came.
            return False
        if preview.reading.options.format not in (None, "json", "jsonl") or not _TASK_LIST.match(preview.start):
            return False
        return bool(_DATA.search(preview.start) and _RESULTS.search(preview.start))

    @classmethod
    def read(cls, stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
        tasks = load_array(stream, reading)
        answers = [_answers_to(task or {}) for task in tasks]
        questions = list(dict.fromkeys(question for task_answers in answers for question in task_answers))
        question = _wanted_question(questions, reading)
        records = [task and _columns_of(task, reading) for task in tasks]
        if question is not None:
            name = "label" if reading.labels is True else str(reading.labels)
            for record, task_answers in zip(records, answers, strict=True):
                if record is not None:
                    record[name] = _agreed(task_answers.get(question, []), reading)
        return array_batches(records, reading)


def _wanted_question(questions: list[str], reading: Reading) -> str | None:
    if reading.labels in questions:
        return str(reading.labels)
    if reading.labels not in (True, "label"):  # The column "label" of a task's data is from before it was answered.
        return None
    if len(questions) > 1:
        problem = f"{reading.name} has answers to several questions ({listed(questions)})"
        raise MissingColumnError(problem, "Pass --label-field with one of those", is_label=True)
    return questions[0] if questions else None


def _columns_of(task: JsonObject, reading: Reading) -> JsonObject:
    data = task.get("data")
    if not isinstance(data, dict):
        return task
    columns = data | task
    texts = [value for value in data.values() if isinstance(value, str)]
    if len(texts) == 1 and not has_text_column(list(columns), reading):
        columns["text"] = texts[0]
    return columns


def _answers_to(task: JsonObject) -> dict[str, list[Labels]]:
    """For each question, what each person answered."""
    answers: dict[str, list[Labels]] = {}
    for annotation in counted_annotations(task):
        for result in _objects(annotation.get("result")):
            if labels := labels_in(result.get("value")):
                answers.setdefault(str(result.get("from_name")), []).append(labels)
    return answers


def counted_annotations(task: JsonObject) -> list[JsonObject]:
    """Those that were not skipped. One that is marked as the ground truth stands alone."""
    annotations = _objects(task.get("annotations", task.get("completions")))
    annotations = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
    return [annotation for annotation in annotations if annotation.get("ground_truth")] or annotations


def labels_in(value: Any) -> Labels:
    """The classes that a result gives to the whole text. A span of it, or a comment, gives none."""
    match value:
        case {"start": _}:
            return ()
        case {"choices": list(choices)} | {"taxonomy": list(choices)}:
            paths = [choice if isinstance(choice, list) else [choice] for choice in choices]
            return tuple(sorted("/".join(map(str, path)) for path in paths))
        case {"rating": rating}:
            return (as_string(rating) or "",)
    return ()


def _agreed(answers: list[Labels], reading: Reading) -> list[str]:
    """The answer that most people gave, or none if there is a tie."""
    ranked = Counter(answers).most_common(2)
    if len(ranked) == 2 and ranked[0][1] == ranked[1][1]:
        reading.unlabelled[DISPUTED] += 1
        return []
    return list(ranked[0][0]) if ranked else []


def _objects(value: Any) -> list[JsonObject]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
