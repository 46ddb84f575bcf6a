"""Choosing a mode by trying each on a part of the examples."""

from typing import get_args

from sentsift.errors import counted
from sentsift.progress import progress
from sentsift.selection.request import Mode, Request
from sentsift.selection.retrieval.perplexity import ENOUGH, TRIAL_ROWS, holding_back, like_samples, perplexity
from sentsift.selection.retrieval.retrieval import Retrieval
from sentsift.selection.rows import Rows
from sentsift.selection.summary import Choice
from sentsift.selection.task import Task


def choose_mode(rows: Rows, request: Request) -> Choice:
    """Random text is scored too, but only for comparison."""
    task = Task.from_request(request, rows.store)
    if not (split := holding_back(request, task)):
        return _default(f"it takes {ENOUGH}, to hold some back")
    trial, held = split
    modes = [mode for mode in get_args(Mode) if mode != "auto" and (mode != "label-average" or task.labels[1:])]
    modes = [mode for mode in modes if mode != "all-average" or request.shares == "examples"]
    size, found = min(request.size or 0, TRIAL_ROWS), []
    with progress("Trying modes", len(modes), " modes") as advance:
        for mode in modes:
            retrieval = Retrieval(rows, trial.model_copy(update={"mode": mode}))
            found.append(rows.texts(retrieval.find(size).picks.ids))
            advance(1)
    if not all(found):
        return _default("no row passed the filters")
    samples, target = like_samples(found, held)
    scores = {mode: round(perplexity(sample, target), 2) for mode, sample in zip(modes, samples, strict=True)}
    best, second, *_ = sorted(modes[:-1], key=scores.__getitem__)
    reason = (
        f"its rows fit {counted(len(held), 'held-back example')} best, with a trial perplexity of {scores[best]:,.0f} "
        f"against {scores[second]:,.0f} for {second} and {scores['random']:,.0f} for random text"
    )
    return Choice(mode=best, reason=f"Chose {best}: {reason}.", held_back=len(held), perplexities=scores)


def _default(cause: str) -> Choice:
    return Choice(mode="blend", reason=f"Took blend, the default, since {cause}.", held_back=0, perplexities={})
