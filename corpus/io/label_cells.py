"""From the cells of a label column to labels: one for a row, or none."""

import json
import re
from collections.abc import Container
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sentsift.corpus.io.cells import Cells, as_field, as_string
from sentsift.corpus.io.reading import SEVERAL_LABELS, Reading
from sentsift.corpus.labels import MISSING_LABELS, WHOLE_NUMBER

NO_CLASS = "-1"
"""`datasets` gives this number to a row whose class is not known."""
CHOSEN_SCORE = 0.5

_JOINED_LABEL = re.compile(r"(?![0-9]+$)\w.*(?<! )")
"""What may stand on one side of doccano's "#". The sides of "C# basics" and "issue#1" may not."""
_PRINTED_ITEM = r"""'([^']*)'|"([^"]*)"|(-?[0-9.]+)"""
_PRINTED_LIST = re.compile(rf"\[(?:\s*+(?>{_PRINTED_ITEM}),?)*+\s*\]")
"""A list as Python or NumPy prints it, which is how pandas saves one to CSV."""


def as_labels(column: Cells, reading: Reading) -> pa.Array:
    """Trimmed strings. "1.0" is "1", a class's number is its name, and a list of one label is that label."""
    cells = as_field(column)
    is_structured = pc.match_substring_regex(cells, r"^[\[{]|.#.")
    if pc.any(is_structured).as_py():
        cells = _lone_labels(cells, reading)
    labels = pc.replace_substring_regex(cells, WHOLE_NUMBER, r"\1")
    labels = pc.if_else(pc.is_in(labels, pa.array(MISSING_LABELS)), None, labels)
    class_names = reading.class_names
    if not class_names:
        return labels
    numbers = pc.index_in(labels, pa.array([*map(str, range(len(class_names))), NO_CLASS]))
    return pc.if_else(pc.is_valid(numbers), pa.array([*class_names, None], pa.string()).take(numbers), labels)


def _lone_labels(cells: pa.Array, reading: Reading) -> pa.Array:
    """Each cell's only label. A cell that has several is counted, and gets none."""
    distinct = cells.drop_null().unique()
    places = pc.index_in(cells, distinct)
    all_cells = dict.fromkeys(distinct.to_pylist())
    listed = [list(dict.fromkeys(filter(None, _labels_in(cell, all_cells)))) for cell in all_cells]
    has_several = pa.array([len(labels) > 1 for labels in listed]).take(places)
    reading.unlabelled[SEVERAL_LABELS] += pc.sum(has_several, min_count=0).as_py()
    return as_field([labels[0] if len(labels) == 1 else None for labels in listed]).take(places)


def _labels_in(cell: str, all_cells: Container[str]) -> list[str | None]:
    # doccano's CSV has "good#cheap". But FOOD#QUALITY is one class, whose parts never stand alone.
    parts = cell.split("#")
    if len(parts) > 1 and all(map(_JOINED_LABEL.fullmatch, parts)) and any(part in all_cells for part in parts):
        return list(parts)
    try:
        value = json.loads(cell)
        json.dumps(value, ensure_ascii=False).encode()  # an escape can spell half a surrogate pair
    except (ValueError, RecursionError):
        if _PRINTED_LIST.fullmatch(cell):
            return ["".join(groups) for groups in re.findall(_PRINTED_ITEM, cell)]
        return [cell]
    if isinstance(value, dict):
        value = _chosen_in(value)
    if not isinstance(value, list):
        return [cell]
    # Spans, such as [0, 4, "PERSON"], are no class of the text.
    return [as_string(item) for item in value if not isinstance(item, list | dict)]


def _chosen_in(cell: dict[str, Any]) -> Any:
    """The labels of Label Studio's {"choices": [...]}, or of a score for each label, as spaCy has them."""
    if cell.keys() == {"choices"}:
        return cell["choices"]
    if all(isinstance(score, int | float | None) for score in cell.values()):
        return [label for label, score in cell.items() if (score or 0) >= CHOSEN_SCORE]
    return None
