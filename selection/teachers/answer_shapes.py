"""Reading the many shapes in which a user's teacher may answer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from sentsift.arrays import Floats
from sentsift.selection.example import spelled

_SCALARS = (str, int, float, np.generic, type(None))


def plain_labels(answer: Any) -> list[str | None] | None:
    """The labels of an answer that has one label, or None, for each text. Any other shape gives None."""
    if isinstance(answer, str | Mapping) or getattr(answer, "ndim", 1) != 1 or not isinstance(answer, Iterable):
        return None
    values = answer.tolist() if hasattr(answer, "tolist") else list(answer)
    if not all(isinstance(value, _SCALARS) for value in values):
        return None
    return [spelled(_python_value(value)) for value in values]


def names_and_numbers(answer: Any) -> tuple[list[str], Floats]:
    """Read a dict of columns, a list of dicts or of rows, a tensor, a data frame or an array.

    Only some name their columns. A row that is None becomes NaN.
    """
    if isinstance(answer, Mapping):
        return label_names(answer), np.array(list(answer.values()), np.float64).T
    if isinstance(answer, list | tuple):
        return _from_rows(answer)
    if hasattr(answer, "detach"):  # A PyTorch tensor.
        answer = answer.detach().cpu().double().numpy()
    frame_columns = getattr(answer, "columns", ())
    if type(frame_columns).__name__ == "RangeIndex":  # pandas numbers the columns that nobody has named.
        frame_columns = ()
    return label_names(frame_columns), np.asarray(answer, np.float64)


def label_names(labels: Iterable[Any]) -> list[str]:
    """Spell labels of any type as an example's label is spelt."""
    return [str(spelled(_python_value(label))) for label in labels]


def _from_rows(rows: Sequence[Any]) -> tuple[list[str], Floats]:
    given = [row for row in rows if row is not None]
    names = []
    if isinstance(given[0], Mapping):
        names = list(given[0])
        given = [[row[name] for name in names] for row in given]
    numbers = np.array(given, np.float64)
    table = np.full((len(rows), *numbers.shape[1:]), np.nan)
    table[[row is not None for row in rows]] = numbers
    return label_names(names), table


def _python_value(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
