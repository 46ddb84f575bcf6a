"""CSV files and sheets that have no header: their columns by number, and the error that says so."""

from collections.abc import Sequence

from sentsift.corpus.io.columns import Columns, MissingColumnError, lacks_column
from sentsift.corpus.io.header import are_names, is_usual_header, numbered_names
from sentsift.corpus.io.reading import Reading
from sentsift.errors import listed

NO_HEADER_REMEDY = "If it has no header, pass --no-header, and give --text-field and --label-field as numbers from 1"


def missing_header(top_row: Sequence[str], reading: Reading) -> MissingColumnError:
    """The error for a table in which no row names the text column."""
    if not reading.needs_text:
        return MissingColumnError(f"The first row of {reading.name} looks like data, not a header", "Pass --no-header")
    wanted = reading.options.text_field or ["text"]
    name = next((name for name in wanted if name not in top_row), wanted[0])
    remedy = "Pass --text-field with the column that holds the text"
    if name.isdecimal() or name in top_row:  # Then that cell was taken for data.
        return MissingColumnError(f'{reading.name} has no header that names a column "{name}"', NO_HEADER_REMEDY)
    if not are_names(top_row) or any(cell.strip().isdecimal() for cell in top_row):
        remedy = f"{remedy}. {NO_HEADER_REMEDY}"
    return MissingColumnError(lacks_column(name, top_row, reading), remedy)


def numbered_columns(top_row: Sequence[str], width: int, reading: Reading) -> Columns:
    """The columns of a table that is read with --no-header."""
    if is_usual_header(top_row):
        raise MissingColumnError(f"{reading.name} has a header ({listed(top_row)})", "Leave out --no-header")
    if not reading.options.text_field and reading.needs_text:
        problem = f"{reading.name} has no names for its columns (its first row is: {listed(top_row)})"
        raise MissingColumnError(problem, f"Pass --text-field with the text's number, from 1 to {width}")
    return Columns.find(numbered_names(width), reading)
