"""A batch as an Excel workbook, with a drop-down list of the labels."""

import re
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from sentsift.files import replacing
from sentsift.labelling.models import BatchRow

WIDTHS = {"id": 12, "text": 90, "suggestion": 28, "label": 28}
MAX_CELL_CHARACTERS = 32_000
SHEET_COUNT = 2

_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_sheet(path: Path, rows: Sequence[BatchRow], choices: Sequence[str]) -> None:
    import openpyxl
    from openpyxl.styles import Alignment, Font
    from openpyxl.worksheet.datavalidation import DataValidation

    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "batch"
    sheet.append(list(WIDTHS))
    sheet.freeze_panes = "A2"
    for cell, width in zip(sheet[1], WIDTHS.values(), strict=True):
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = width
    for number, row in enumerate(rows, 2):
        cells = [sheet.cell(number, column) for column in range(1, len(WIDTHS) + 1)]
        id_cell, text_cell, suggestion_cell, label_cell = cells
        id_cell.value = row.id
        id_cell.number_format = "0"
        _put_text(text_cell, row.text)
        _put_text(suggestion_cell, row.suggestion)
        label_cell.number_format = "@"
        for cell in cells:
            cell.alignment = Alignment(wrap_text=True, vertical="top")

    # A list that is written into the rule itself may have only 255 characters, and no comma.
    listing = book.create_sheet("choices")
    for number, choice in enumerate(choices, 1):
        _put_text(listing.cell(number, 1), choice)
    rule = DataValidation("list", formula1=f"choices!$A$1:$A${len(choices)}", allow_blank=True, showErrorMessage=True)
    rule.add(f"D2:D{max(2, len(rows) + 1)}")
    sheet.add_data_validation(rule)
    with replacing(path) as file:
        book.save(file)


def has_added_sheet(path: Path) -> bool:
    """Whether it is a workbook with more sheets than a batch has. Only one is read."""
    import openpyxl

    if path.suffix.lower() != ".xlsx":
        return False
    with closing(openpyxl.load_workbook(path, read_only=True)) as book:
        return len(book.sheetnames) > SHEET_COUNT


def _put_text(cell: Any, text: str) -> None:
    """It stays a text, even if it starts like a formula."""
    cell.value = _NEEDS_ESCAPE.sub(lambda character: f"_x{ord(character[0]):04X}_", text)[:MAX_CELL_CHARACTERS]
    cell.data_type = "s"
    cell.quotePrefix = True
