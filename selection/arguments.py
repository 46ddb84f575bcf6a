"""From the arguments of `select`, which may name files, to a request, which holds only text."""

import os
from collections.abc import Collection, Mapping
from pathlib import PurePath
from typing import NamedTuple

from sentsift.corpus.labels import spellings_like
from sentsift.corpus.options import ExclusionOptions
from sentsift.errors import InputError
from sentsift.options import one_or_many
from sentsift.selection.inputs import (
    LabelledRows,
    looks_like_a_path,
    read_exclusions,
    read_labelled,
    read_texts,
    sources_of,
)
from sentsift.selection.request import Request
from sentsift.selection.shares import stated_shares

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
    stand_in = Request.from_keywords({"examples": ["stand-in"], **fields})
    rows, class_names = _read_examples(examples, reading, stated_shares(stand_in.share))
    request = Request.from_keywords({"examples": rows, "exclude": read_exclusions(exclude, reading), **fields})
    if class_names and request.teacher_label:
        names = spellings_like(request.teacher_label, class_names, class_names)
        renamed = tuple(names.get(label, label) for label in request.teacher_label)
        request = request.model_copy(update={"teacher_label": renamed})
    return ReadRequest(request, class_names)


def _read_examples(given: object, reading: ExclusionOptions, shared_out: Collection[str]) -> LabelledRows:
    """If the names that have shares are those of the examples' files, each file's name is its examples' label."""
    files = sources_of(given, "examples")
    names = [_names_of_file(file.name) for file in files]
    if not shared_out or not all(any(name in own for own in names) for name in shared_out):
        return read_labelled(files, reading)
    rows = []
    for file, own in zip(files, names, strict=True):
        label = next((name for name in own if name in shared_out), file.name)
        rows += [{"text": row["text"], "label": label} for row in read_labelled([file], reading).rows]
    return LabelledRows(rows, [])


def _names_of_file(path: str) -> list[str]:
    """As it was given, without its folder, and without its suffixes too."""
    name = PurePath(path).name
    return [path, name, name.partition(".")[0]]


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
