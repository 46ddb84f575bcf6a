"""Working out which columns of a file hold the premise, the choices and the label."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from sentsift.corpus.options import ExampleOptions
from sentsift.errors import InputError, listed
from sentsift.training.scoring.cells import ChoiceList, parse_choices, parse_label
from sentsift.training.scoring.columns import PREMISE_COLUMNS, TextColumns
from sentsift.training.scoring.questions import Question

CHOICE_LIST_COLUMNS = ("choices", "endings", "options")
LABEL_COLUMNS = ("label", "answerkey", "answer")
CAUSE_OR_EFFECT = ("cause", "effect")
MIN_CHOICES = 2
_NUMBERED_CHOICE = re.compile(r"(?:choice|ending|option)[ _]?(\d+)")

_Cells = dict[str, str | None]
"""One row's cells, by column."""


@dataclass(frozen=True)
class QuestionLayout:
    """The names of the columns that hold each part of a question."""

    premise_columns: list[str]
    """Their texts are joined."""
    choice_list_column: str | None
    """One column that lists all the choices."""
    numbered_choice_columns: list[str]
    """A column for each choice. These are used if there is no list."""
    label_column: str | None
    cause_or_effect_column: str | None
    template: str
    """The name of the template that suits these columns."""

    @classmethod
    def detect(cls, columns: TextColumns, options: ExampleOptions, file_name: str) -> "QuestionLayout":
        names = _ColumnNames(columns)
        choice_list_column = names.first_of(CHOICE_LIST_COLUMNS)
        numbered_choice_columns = names.numbered_choices()
        if not choice_list_column and not numbered_choice_columns:
            remedy = 'Give a list named "choices", or the columns choice1, choice2 and so on'
            raise InputError(f"{file_name} has no choices (found: {listed(columns)}). {remedy}.")
        for wanted in (options.label_field, *options.text_field):
            if wanted and not names.find(wanted):
                raise InputError(f'{file_name} has no column "{wanted}" (found: {listed(columns)}). Name one of those.')

        cause_or_effect_column = next((name for name, cells in columns.items() if _says_cause_or_effect(cells)), None)
        question_column = names.find("question")
        if question_column == cause_or_effect_column:  # as in COPA, where it holds no text to score
            question_column = None
        if options.text_field:
            candidates = [names.find(name) for name in options.text_field]
        else:
            candidates = [names.first_of(PREMISE_COLUMNS), question_column]
        premise_columns = [name for name in candidates if name]

        if cause_or_effect_column:
            template = "copa"
        elif question_column in premise_columns:
            template = "qa"
        else:
            template = "text"
        return cls(
            premise_columns=premise_columns,
            choice_list_column=choice_list_column,
            numbered_choice_columns=numbered_choice_columns,
            label_column=names.find(options.label_field) if options.label_field else names.first_of(LABEL_COLUMNS),
            cause_or_effect_column=cause_or_effect_column,
            template=template,
        )

    def question(self, cells: _Cells, place: str) -> Question:
        """The question in one row. `place` names the row in error messages."""
        premise_parts = [cells[name] for name in self.premise_columns]
        premise = " ".join(part for part in premise_parts if part)
        choices = self._choices(cells, place)
        if not premise:
            raise InputError(f"{place} has an empty premise. Mend or delete it.")
        if len(choices.texts) < MIN_CHOICES:
            raise InputError(f"{place} has under two choices. Mend or delete it.")
        if "" in choices.texts:
            raise InputError(f"{place} has an empty choice. Mend or delete it.")
        asks_for = self._asks_for(cells, place)
        label = parse_label(cells[self.label_column], choices, place) if self.label_column else None
        return Question(premise, choices.texts, label, asks_for, place)

    def _choices(self, cells: _Cells, place: str) -> ChoiceList:
        if self.choice_list_column:
            return parse_choices(cells[self.choice_list_column], place)
        texts = [cells[name] or "" for name in self.numbered_choice_columns]
        while len(texts) > MIN_CHOICES and not texts[-1]:  # some questions have fewer choices than others
            texts.pop()
        return ChoiceList(texts, names=[])

    def _asks_for(self, cells: _Cells, place: str) -> str | None:
        column = self.cause_or_effect_column
        if not column:
            return None
        keyword = _as_keyword(cells[column] or "")
        if keyword and keyword not in CAUSE_OR_EFFECT:
            raise InputError(f'{place} has neither "cause" nor "effect" as its {column}. Mend or delete it.')
        return keyword or None


class _ColumnNames:
    """Finds a file's columns, whatever their case and surrounding spaces."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_plain_name = {name.strip().casefold(): name for name in names}

    def find(self, wanted: str) -> str | None:
        return self._by_plain_name.get(wanted.strip().casefold())

    def first_of(self, wanted: Iterable[str]) -> str | None:
        return next((name for name in map(self.find, wanted) if name), None)

    def numbered_choices(self) -> list[str]:
        """Columns such as choice1 and choice2, in the order of their numbers."""
        by_number = {}
        for plain_name, name in self._by_plain_name.items():
            match = _NUMBERED_CHOICE.fullmatch(plain_name)
            if match:
                by_number[int(match[1])] = name
        return [by_number[number] for number in sorted(by_number)]


def _says_cause_or_effect(cells: list[str | None]) -> bool:
    """A majority of the filled cells is enough, so that one typo does not change the template of a whole file."""
    filled = [cell for cell in cells if cell]
    matching = [cell for cell in filled if _as_keyword(cell) in CAUSE_OR_EFFECT]
    return len(matching) > len(filled) / 2


def _as_keyword(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).lower().strip(" .")
