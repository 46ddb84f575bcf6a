"""A batch as Label Studio's tasks with their configuration, and the answers in its full export."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from sentsift.corpus.io.cells import as_string
from sentsift.corpus.io.formats.label_studio import counted_annotations, labels_in
from sentsift.files import write_whole
from sentsift.labelling.models import BatchRow

OWN_ID = "sentsift_id"
"""Label Studio's flat exports put its own number in the place of a task's `id`."""


def configuration_path(tasks_path: Path) -> Path:
    return tasks_path.with_suffix(".xml")


def write_tasks(path: Path, rows: Sequence[BatchRow], choices: Sequence[str]) -> None:
    write_whole(configuration_path(path), _configuration(choices))
    write_whole(path, json.dumps(list(map(_task, rows)), ensure_ascii=False, indent=1).encode())


def answers_in(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A flat row for each label that anyone gave to a task, or else one with whatever label its data has."""
    data = task["data"]
    row = {"id": data.get(OWN_ID, data.get("id")), "text": data.get("text"), "label": data.get("label")}
    answers = [
        row | {"label": label, "by": person_of(annotation.get("completed_by"))}
        for annotation in counted_annotations(task)
        for result in annotation.get("result") or ()
        for label in (labels_in(result.get("value")) if isinstance(result, dict) else ())
    ]
    return iter(answers or [row])


def _task(row: BatchRow) -> dict[str, Any]:
    result = {"from_name": "label", "to_name": "text", "type": "choices", "value": {"choices": [row.suggestion]}}
    return {
        "data": {"id": row.id, OWN_ID: row.id, "text": row.text, "suggestion": row.suggestion},
        "predictions": [{"model_version": "sentsift", "score": row.confidence, "result": [result]}],
    }


def _configuration(choices: Sequence[str]) -> bytes:
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Text", name="text", value="$text")
    group = ElementTree.SubElement(view, "Choices", name="label", toName="text", choice="single", showInline="true")
    for choice in choices:
        ElementTree.SubElement(group, "Choice", value=choice)
    ElementTree.indent(view)
    return f"{ElementTree.tostring(view, encoding='unicode')}\n".encode()


def person_of(user: Any) -> str | None:
    """Label Studio names a user by an address, by a number, or by an object that has those."""
    if isinstance(user, dict):
        user = user.get("email") or user.get("id")
    name = as_string(user)
    return f"Label Studio's user {name}" if name and name.isdecimal() else name
