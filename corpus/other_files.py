"""Test sets and exclusions, which may have been saved in another way than the examples that the options describe."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePath

import pyarrow as pa

from sentsift.corpus.excluded_turns import asks_the_same, turns_to_exclude
from sentsift.corpus.io.class_folders import folder_label
from sentsift.corpus.io.columns import FIELD_PREFIX, TURNS, MissingColumnError
from sentsift.corpus.io.read import read
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.source import Source, rereadable
from sentsift.corpus.io.turns import Turn
from sentsift.corpus.options import ExampleOptions, ExclusionOptions, SplitOptions
from sentsift.corpus.text.line_parts import possible_texts
from sentsift.corpus.text.normalise import trim
from sentsift.errors import warn

Reader = Callable[[Source, ExampleOptions], Iterator[pa.Table]]
"""It raises `MissingColumnError` before its first batch, or not at all."""

BY_NAME_OR_NUMBER = "the column's name, or its number if there is no header"


def read_texts_only(source: Source, options: ExampleOptions, with_whole_lines: bool = False) -> Iterator[pa.Table]:
    return read(source, Reading(source.name, options, with_whole_lines=with_whole_lines))


def read_leniently(reader: Reader, source: Source, options: ExampleOptions) -> Iterator[pa.Table]:
    """Read a source as the options say if it has those columns, and otherwise by its own columns."""
    errors = []
    for attempt in _attempts(_for_other_file(source, options)):
        try:
            yield from reader(source, attempt)
            return
        except MissingColumnError as error:
            errors.append(error)
            if source.is_stream:
                break
    raise errors[0]  # the one that names the column which the user asked for


def read_test_rows(reader: Reader, source: Source, options: SplitOptions) -> Iterator[pa.Table]:
    """Read a test set leniently. A column that is named for the test set itself must be there."""
    own_fields = [*options.test_text_field, *filter(None, [options.test_label_field])]
    if own_fields:
        options = options.model_copy(update={"no_header": all(map(str.isdecimal, own_fields))})

    def with_own_fields(source: Source, attempt: ExampleOptions) -> Iterator[pa.Table]:
        text_field = options.test_text_field or attempt.text_field
        label_field = options.test_label_field or attempt.label_field
        return reader(source, attempt.model_copy(update={"text_field": text_field, "label_field": label_field}))

    try:
        yield from read_leniently(with_own_fields, source, options)
    except MissingColumnError as error:
        option = "--test-label-field" if error.is_label else "--test-text-field"
        raise MissingColumnError(error.problem, f"Pass {option} with {BY_NAME_OR_NUMBER}") from None


def read_excluded_texts(source: Source, options: ExclusionOptions, found_fields: set[str]) -> Iterator[pa.Table]:
    """Whatever in a source may be a text to exclude, trimmed, as tables of `text` and its record's `line`.

    Where that is in doubt, each way of reading it counts. A text may be empty or null.
    Those of --exclude-text-field that the source has are added to `found_fields`.
    """
    ways = _ways_to_read_exclusions(source, options)
    if len(ways) > 1:
        source = rereadable(source)
    errors = []
    for field, way in ways:
        try:
            for batch in way(source):
                yield from _texts_in(batch, is_from_file=source.open is not None)
            found_fields.add(field)
        except MissingColumnError as error:
            errors.append(error)
    if len(errors) == len(ways):
        raise MissingColumnError(errors[0].problem, f"Pass --exclude-text-field with {BY_NAME_OR_NUMBER}")


def _ways_to_read_exclusions(
    source: Source, options: ExclusionOptions
) -> list[tuple[str, Callable[[Source], Iterator[pa.Table]]]]:
    """Each way, after the --exclude-text-field that it reads, or else an empty name."""
    shared = _for_other_file(source, options).model_copy(update={"no_header": False})

    ways: list[tuple[str, Callable[[Source], Iterator[pa.Table]]]] = []
    for name in options.exclude_text_field:
        own = shared.model_copy(update={"text_field": (name,), "no_header": name.isdecimal()})
        ways.append((name, partial(_read_items, options=own)))
    if options.no_header:
        every_cell = shared.model_copy(update={"text_field": ("1",), "no_header": True})
        # The lines of a .txt file are barred below in any case, so here they need not be rows of a table.
        reading = Reading(source.name, every_cell, all_fields=True, strict=not source.name.lower().endswith(".txt"))
        ways.append(("", partial(read, reading=reading)))
    if (label := folder_label(source, options.label_field)) is not None:
        ways.append(("", partial(read, reading=Reading(source.name, shared, folder_label=label))))
    by_usual_names = partial(_read_items, is_only_way=not options.exclude_text_field)
    ways.append(("", partial(read_leniently, by_usual_names, options=shared)))
    return ways


def _read_items(source: Source, options: ExampleOptions, is_only_way: bool = False) -> Iterator[pa.Table]:
    reading = Reading(source.name, options, with_whole_lines=True, with_turns=True, as_items=True)
    for number, batch in enumerate(read(source, reading)):
        is_first_of_items = number == 0 and TURNS in batch.schema.names and batch[TURNS].null_count == 0
        if is_only_way and is_first_of_items and asks_the_same(_conversations_in(batch)):
            problem = f"The items of {source.name} all ask much the same, so their own texts may be in another column."
            warn([f"{problem} If so, pass --exclude-text-field with its name."])
        yield batch


def _conversations_in(batch: pa.Table) -> list[list[Turn]]:
    return [[Turn(**turn) for turn in row] for row in batch[TURNS].drop_null().to_pylist()]


def _texts_in(batch: pa.Table, is_from_file: bool) -> Iterator[pa.Table]:
    if TURNS in batch.schema.names:
        with_turns = batch.filter(batch[TURNS].is_valid())
        turns, places = turns_to_exclude(_conversations_in(batch))
        yield pa.table({"text": trim(pa.array(turns, pa.string())), "line": with_turns["line"].take(places)})
        batch = batch.filter(batch[TURNS].is_null())
    cells = [name for name in batch.schema.names if name.startswith(FIELD_PREFIX)]
    for name in cells or ["text"]:
        texts = trim(batch[name])
        for form in [texts] if cells else [texts, *possible_texts(texts, is_from_file)]:
            yield pa.table({"text": form, "line": batch["line"]})


def _for_other_file(source: Source, options: ExampleOptions) -> ExampleOptions:
    """A file's own suffix outranks a --format that was meant for the examples, unless the two go together."""
    suffix = PurePath(source.name).suffix.lower()
    if not suffix or (options.format == "labelled" and suffix in (".txt", ".tsv")):
        return options
    return options.model_copy(update={"format": None})


def _attempts(options: ExampleOptions) -> list[ExampleOptions]:
    any_text_field = options.model_copy(update={"text_field": ()})
    any_label_field = options.model_copy(update={"label_field": None})
    any_fields = any_text_field.model_copy(update={"label_field": None})
    with_header = any_fields.model_copy(update={"no_header": False})
    return list(dict.fromkeys([options, any_text_field, any_label_field, any_fields, with_header]))
