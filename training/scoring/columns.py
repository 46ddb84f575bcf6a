"""Reading every column of a file of questions as text."""

import pyarrow as pa

from sentsift.corpus.io.columns import FIELD_PREFIX, MissingColumnError
from sentsift.corpus.io.read import read
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.source import Source, rereadable
from sentsift.corpus.options import ExampleOptions
from sentsift.errors import InputError

MAX_QUESTIONS = 1_000_000
PREMISE_COLUMNS = ("premise", "context", "ctx", "passage", "text")
NESTED_COLUMNS = {"question.stem": "question", "question.choices": "choices"}
"""CommonsenseQA, ARC and OpenBookQA were published with these fields inside an object named "question"."""

TextColumns = dict[str, list[str | None]]
"""Each column's cells, by its name. A list or an object is held as JSON."""


def read_columns(source: Source, options: ExampleOptions) -> tuple[TextColumns, list[int]]:
    """The columns of the rows that are not blank, and the line numbers of those rows."""
    # The file is read once for each name that its premise may have.
    table = _read_with_any_premise(rereadable(source), options)
    fields = [name for name in table.schema.names if name.startswith(FIELD_PREFIX)]
    has_content = [any(record.values()) for record in table.select(fields).to_pylist()]
    table = table.filter(has_content)
    if len(table) == 0:
        raise _no_question(source)

    columns = {name.removeprefix(FIELD_PREFIX): table[name].to_pylist() for name in fields}
    if NESTED_COLUMNS.keys() <= columns.keys() and not options.text_field:
        columns = {NESTED_COLUMNS.get(name, name): cells for name, cells in columns.items() if name != "question"}
    return _without_fields_of_objects(columns), table["line"].to_pylist()


def _read_with_any_premise(source: Source, options: ExampleOptions) -> pa.Table:
    """The reader needs a text column. Unless the user named one, try the usual names in turn."""
    if options.text_field:
        return _read_table(source, options)
    errors = []
    for name in (*PREMISE_COLUMNS, "question.stem", "question"):
        try:
            return _read_table(source, options.model_copy(update={"text_field": (name,)}))
        except MissingColumnError as error:
            errors.append(error)
    raise errors[0]


def _read_table(source: Source, options: ExampleOptions) -> pa.Table:
    batches = []
    rows = 0
    for batch in read(source, Reading(source.name, options, all_fields=True)):
        batches.append(batch)
        rows += len(batch)
        if rows > MAX_QUESTIONS:
            raise InputError(f"{source.name} has over {MAX_QUESTIONS:,} questions, the limit. Score a part at a time.")
    if rows == 0:
        raise _no_question(source)
    return pa.concat_tables(batches, promote_options="default")


def _without_fields_of_objects(columns: TextColumns) -> TextColumns:
    """The reader gives an object both whole ("choices") and field by field ("choices.text"). Keep it whole."""
    prefixes = tuple(f"{name}." for name, cells in columns.items() if _holds_objects(cells))
    return {name: cells for name, cells in columns.items() if not name.startswith(prefixes)}


def _holds_objects(cells: list[str | None]) -> bool:
    first_filled = next((cell for cell in cells if cell), "")
    return first_filled.startswith("{")


def _no_question(source: Source) -> InputError:
    return InputError(f"{source.name} holds no question. Check that it is the right file.")
