"""Which of a row's answers stands, and which new ones may join them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches

from sentsift.errors import InputError, counted, cut, listed
from sentsift.labelling.database import StoredAnswer
from sentsift.labelling.models import Added, Answer, Submission
from sentsift.selection.example import spelled

NAMED_PROBLEMS = 10
COMPARED_CHARACTERS = 12_000
"""Chats may all open with one long prompt."""
FEWEST_LETTERS_IN_START = 100
FEWEST_STRANGE_TEXTS = 3
"""If a file has so many texts, and none is its row's, then it is taken to be of another bank."""


def standing(history: Iterable[StoredAnswer]) -> dict[int, StoredAnswer]:
    """For each row, a person's latest answer, or else a model's. The rows are in the order of their first answers."""
    answers: dict[int, StoredAnswer] = {}
    for answer in history:
        if not answer.is_model or answers.get(answer.id, answer).is_model:
            answers[answer.id] = answer
    return answers


class Spellings:
    """Recognises a label as a person may type it, or as a spreadsheet may save it."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels
        by_form: dict[str, list[str]] = {}
        for label in labels:
            by_form.setdefault(_loose_form(label), []).append(label)
        self._by_form = {form: alike[0] for form, alike in by_form.items() if len(alike) == 1}

    def label_of(self, typed: str) -> str | None:
        return typed if typed in self._labels else self._by_form.get(_loose_form(typed))

    def complaint(self, typed: str) -> str:
        close = get_close_matches(cut(typed, 200), self._labels, 1)
        hint = f'Is it "{close[0]}"?' if close else f"The labels are: {listed(self._labels)}."
        return f'"{cut(typed, 60)}" is no label. {hint}'


def check_texts(answers: Sequence[Answer], texts: Mapping[int, str]) -> None:
    """Refuse answers whose texts are not their ids'. A text that was merely edited or garbled passes."""
    pairs = [(answer.id, _letters(answer.text)) for answer in answers if answer.text and answer.id in texts]
    strange = [(row, letters) for row, letters in pairs if not _is_start_of(letters, _letters(texts[row]))]
    known = set(map(_letters, texts.values())) - {""} if strange else set()
    if slipped := [str(row) for row, letters in strange if letters in known]:
        raise InputError(
            f"No answer was added: beside the ids {listed(slipped, 5)} stand other rows' texts. "
            "If one column was sorted without the others, undo that."
        )
    if len(strange) == len(pairs) >= FEWEST_STRANGE_TEXTS:
        raise InputError(
            "No answer was added: no text is the one that its id had. Is the batch another project's? "
            'If you changed the texts, delete the column "text".'
        )


def to_store(
    submission: Submission, labels: Sequence[str], asked: Collection[int], history: Sequence[StoredAnswer]
) -> tuple[list[StoredAnswer], Added]:
    """Those of the answers that are new, and what they change. Any that cannot be taken is named in an `InputError`."""
    problems: list[str] = []
    answers = _spelt_out(submission, Spellings(labels), asked, problems)
    before = standing(history)
    known = set(history)

    new = []
    for answer in answers:
        earlier = before.get(answer.id, answer)
        contradicts = earlier.label != answer.label and not earlier.is_model and not answer.is_model
        if answer in known and not (contradicts and submission.overrule):
            continue
        if contradicts and not submission.overrule:
            problems.append(
                f'Row {answer.id} is "{answer.label}" here, but {earlier.who} said "{earlier.label}". '
                "To replace that, pass --overrule."
            )
        new.append(answer)
    if problems:
        more = [f"And {counted(len(problems) - NAMED_PROBLEMS, 'other')}."] if len(problems) > NAMED_PROBLEMS else []
        raise InputError("\n  ".join(["No answer was added:", *problems[:NAMED_PROBLEMS], *more]))

    after = standing([*before.values(), *new])
    outcomes = {answer.id: _outcome(answer, before.get(answer.id), after[answer.id]) for answer in answers}
    skipped = len({answer.id for answer in submission.answers} - outcomes.keys())
    return new, Added(**Counter(outcomes.values()), skipped=skipped)


def _spelt_out(
    submission: Submission, spellings: Spellings, asked: Collection[int], problems: list[str]
) -> list[StoredAnswer]:
    """The answers that are not empty, each once. What is wrong with any of them is added to `problems`."""
    foreign = list(dict.fromkeys(str(answer.id) for answer in submission.answers if answer.id not in asked))
    if foreign:
        problems.append(
            f"This project never asked about {counted(len(foreign), 'row')} ({listed(foreign, 5)}). "
            "Is the batch another project's?"
        )
    labels: dict[int, str] = {}
    unknown: dict[str, int] = {}
    answers = []
    for answer in submission.answers:
        typed = (answer.label or "").strip()
        label = spellings.label_of(typed)
        if not typed or (label is None and typed.lower() == "nan"):  # as pandas writes an empty cell
            continue
        if label is None:
            unknown.setdefault(typed, answer.id)
        elif labels.setdefault(answer.id, label) != label:
            problems.append(f'Row {answer.id} is both "{labels[answer.id]}" and "{label}" here. Keep one.')
        else:
            answers.append(StoredAnswer(answer.id, label, answer.by or submission.by, submission.is_model))
    problems += [f"Row {row}: {spellings.complaint(typed)}" for typed, row in list(unknown.items())[:NAMED_PROBLEMS]]
    return list(dict.fromkeys(answers))


def _outcome(given: StoredAnswer, before: StoredAnswer | None, after: StoredAnswer) -> str:
    """The field of `Added` that counts it."""
    if before is None:
        return "added"
    if after.label != given.label:
        return "outdated"
    if after.label != before.label:
        return "changed"
    return "confirmed" if before.is_model and not after.is_model else "unchanged"


def _is_start_of(given: str, whole: str) -> bool:
    """A short text that merely starts like another is not taken for it."""
    return given == whole or (len(given) >= FEWEST_LETTERS_IN_START and whole.startswith(given))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text[:COMPARED_CHARACTERS].casefold())[: COMPARED_CHARACTERS // 3]


def _loose_form(label: str) -> str:
    """A spreadsheet keeps or drops the apostrophe before "+1", and saves that as 1, and "007" as 7."""
    form = " ".join(label.casefold().lstrip("'").replace("_", " ").split())
    number = str(spelled(form.removeprefix("+")))
    return number.lstrip("0") or "0" if number.isdecimal() else form
