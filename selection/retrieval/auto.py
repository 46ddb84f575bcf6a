"""The mode auto's trial: select with each mode from a part of the examples, and see whose rows fit the rest best."""

from sentsift.errors import counted
from sentsift.progress import progress
from sentsift.selection.modes.table import BASELINE_MODE, DEFAULT_MODE, MODES, SEARCHING_MODES
from sentsift.selection.request import Request
from sentsift.selection.retrieval.perplexity import (
    ENOUGH_EXAMPLES,
    TRIAL_ROWS,
    equal_samples,
    hold_back,
    perplexity,
    sample_of_rows,
)
from sentsift.selection.retrieval.retrieval import Retrieval
from sentsift.selection.rows import Rows
from sentsift.selection.summary import Choice
from sentsift.selection.task import Task


def choose_mode(rows: Rows, request: Request) -> Choice:
    """Choose the mode with the lowest perplexity. Random text is scored too, but only for comparison."""
    if request.tokens:
        return _default_choice("it alone judges rows by the tokenizer's tokens")
    task = Task.from_request(request, rows.store)
    trial = hold_back(request, task)
    if trial is None:
        return _default_choice(f"it takes {ENOUGH_EXAMPLES}, to hold some back")

    contenders = [name for name in SEARCHING_MODES if _suits(name, request, task)]
    names = [*contenders, BASELINE_MODE]
    selections = _select_with_each(names, rows, trial.request)
    if not all(selections):
        return _default_choice("no row passed the filters")

    samples, target = equal_samples(selections, trial.held_texts)
    scores = {name: round(perplexity(sample, target), 2) for name, sample in zip(names, samples, strict=True)}
    best, second, *_ = sorted(contenders, key=lambda name: scores[name])
    held_back = len(trial.held_texts)
    reason = (
        f"Chose {best}: its rows fit {counted(held_back, 'held-back example')} best, with a trial perplexity of "
        f"{scores[best]:,.0f} against {scores[second]:,.0f} for {second} and {scores[BASELINE_MODE]:,.0f} for "
        "random text."
    )
    return Choice(mode=best, reason=reason, held_back=held_back, perplexities=scores)


def _suits(name: str, request: Request, task: Task) -> bool:
    """Whether a mode is worth trying on this request."""
    mode = MODES[name]
    if mode.needs_labels and len(task.labels) < 2:
        return False
    return mode.has_label_shares or not request.sets_shares


def _select_with_each(names: list[str], rows: Rows, request: Request) -> list[list[str]]:
    """A sample of the texts that each of the modes selects."""
    size = min(request.expected_rows or 0, TRIAL_ROWS)
    selections = []
    with progress("Trying modes", len(names), " modes") as advance:
        for name in names:
            candidates = Retrieval(rows, request.model_copy(update={"mode": name})).find(size)
            selections.append(sample_of_rows(rows, candidates.picks.ids))
            advance(1)
    return selections


def _default_choice(cause: str) -> Choice:
    reason = f"Took {DEFAULT_MODE}, the default, since {cause}."
    return Choice(mode=DEFAULT_MODE, reason=reason, held_back=0, perplexities={})
