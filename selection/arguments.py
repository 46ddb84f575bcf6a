"""From the arguments of `select`, which may name files, to a request, which holds only text."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from sentsift.corpus.labels import spellings_like
from sentsift.corpus.options import ExclusionOptions
from sentsift.errors import InputError
from sentsift.options import one_or_many
from sentsift.selection.inputs import looks_like_a_path, read_exclusions, read_labelled, read_texts
from sentsift.selection.request import Request

MARK_FIELDS = ("like", "unlike")


class ReadRequest(NamedTuple):
    request: Request
    class_names: list[str]
    """As in `LabelledRows`."""


def read_request(examples: object, exclude: object, options: Mapping[str, object]) -> ReadRequest:
    """Read examples, exclusions and marks. The options are the fields of `ExclusionOptions` and of `Request`."""
    reading, fields = ExclusionOptions.split_from(options)
    fields = with_marks_read(fields, reading)
    # Reading may be slow, so a request with a stand-in example refuses a wrong option first.
    Request.from_keywords({"examples": ["stand-in"], **fields})
    rows, class_names = read_labelled(examples, reading)
    request = Request.from_keywords({"examples": rows, "exclude": read_exclusions(exclude, reading), **fields})
    if class_names and request.teacher_label:
        names = spellings_like(request.teacher_label, class_names, class_names)
        renamed = tuple(names.get(label, label) for label in request.teacher_label)
        request = request.model_copy(update={"teacher_label": renamed})
    return ReadRequest(request, class_names)


def with_marks_read(fields: dict[str, object], reading: ExclusionOptions) -> dict[str, object]:
    """A request's fields, in which a file that --like or --unlike names is replaced by its texts."""
    return fields | {name: _marks(name, fields[name], reading) for name in MARK_FIELDS if name in fields}


def _marks(name: str, given: object, reading: ExclusionOptions) -> object:
    items = [given] if isinstance(given, os.PathLike) else one_or_many(given)
    if not isinstance(items, list | tuple):
        return items
    marks: list[object] = []
    for item in items:
        if not isinstance(item, os.PathLike) and not looks_like_a_path(item):
            marks.append(item)
        elif os.path.exists(item):  # noqa: PTH110 (Path.exists raises on a name that is too long)
            marks += read_texts(item, reading, name)
        else:
            raise InputError(f"--{name} {item} looks like a file, and there is none. Check the path.")
    return marks
