"""How well the rows prepare a model for text of the task that they neither hold nor were found by."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from sentsift.arrays import Floats, Ints, Mask
from sentsift.corpus.text.copies import copy_keys
from sentsift.corpus.text.tokens import Tokens
from sentsift.errors import InputError, counted
from sentsift.selection.modes.table import BASELINE_MODE
from sentsift.selection.report.figures import figure_of
from sentsift.selection.report.model import Figure
from sentsift.selection.report.sides import Side, select_again
from sentsift.selection.report.verdicts import verdict_on_counts, verdict_on_perplexity
from sentsift.selection.request import Request
from sentsift.selection.retrieval.blocklist import Blocklist
from sentsift.selection.retrieval.perplexity import (
    ENOUGH_EXAMPLES,
    HOLD_ONE_IN,
    equal_samples,
    hold_back,
    log_probabilities,
    sample_of_rows,
)
from sentsift.selection.rows import Rows
from sentsift.selection.summary import Summary
from sentsift.selection.task import Task

ENOUGH_HELD = 30
"""While fewer examples have been held back, another part of them takes its turn."""


@dataclass(frozen=True)
class TaskFit:
    figures: dict[str, Figure]
    note: str
    """What the figures were measured on, or why there are none."""


@dataclass(frozen=True)
class _Trial:
    """Both sides, tried on some unseen texts. In each array, the selection comes before the random rows."""

    log_probabilities: Floats
    """(2, texts)"""
    tokens: Ints
    """(texts,)"""
    has_word: Mask
    """(2, distinct words of the texts)"""

    @classmethod
    def run(cls, rows: Rows, chosen_ids: Ints, random_ids: Ints, unseen: list[str]) -> "_Trial":
        samples, target = equal_samples([sample_of_rows(rows, ids) for ids in (chosen_ids, random_ids)], unseen)
        scores = np.array([log_probabilities(sample, target) for sample in samples])
        has_token = np.array([sample.counts() > 0 for sample in samples])
        # Otherwise the side with more rare words, whatever they are, would win on every word that neither has.
        is_unknown = (has_token.sum(axis=0) == 0)[target.numbers]
        scores[:, is_unknown] = scores[:, is_unknown].mean(axis=0)

        starts = _text_starts(target)
        text_scores = np.add.reduceat(scores, starts, axis=1)
        return cls(text_scores, np.diff(starts, append=len(target)), has_token[:, target.word_counts() > 0])


def fit_to_test(rows: Rows, request: Request, test: Sequence[str], chosen: Side, random: Side) -> TaskFit:
    """Measure the fit on those test texts that are neither examples nor rows of either side."""
    examples = [example.text for example in request.examples]
    seen = Blocklist([*chosen.texts, *random.texts, *examples], rows.store.manifest)
    not_blank = [text for text in test if text.strip()]
    unseen = list(compress(not_blank, ~seen.blocks(copy_keys(not_blank))))
    if not unseen:
        raise InputError("Every test text is also an example or a row. Give another test set, or none.")
    note = f"The fit is to {counted(len(unseen), 'test text')}"
    if len(unseen) < len(test):
        note += f", leaving out {len(test) - len(unseen):,} that are examples or rows"
    return TaskFit(_figures([_Trial.run(rows, chosen.ids, random.ids, unseen)]), f"{note}.")


def fit_to_held_back(rows: Rows, request: Request, task: Task, summary: Summary, size: int) -> TaskFit:
    """Hold back some examples, select both sides again without them, and measure the fit on those examples."""
    trials: list[_Trial] = []
    held_count = 0
    for turn in range(HOLD_ONE_IN):
        held = hold_back(request, task, turn)
        if held is None or held_count >= ENOUGH_HELD:
            continue
        chosen_ids = select_again(rows, held.request, summary.mode, size).picks.ids
        random_ids = select_again(rows, held.request, BASELINE_MODE, size).picks.ids
        if len(chosen_ids) > 0 and len(random_ids) > 0:
            trials.append(_Trial.run(rows, chosen_ids, random_ids, held.held_texts))
            held_count += len(held.held_texts)
    if not trials:
        return TaskFit({}, f"The fit was not measured. That takes {ENOUGH_EXAMPLES}, or a test set (--test).")

    note = f"The fit is to {counted(held_count, 'held-back example')}, of rows selected again without them"
    if summary.teacher:
        note += " and without the teacher"
    if request.tokenizer:
        note += " and without the tokenizer"
    if request.rerank:
        note += " and without reranking"
    return TaskFit(_figures(trials), f"{note}.")


def _figures(trials: Sequence[_Trial]) -> dict[str, Figure]:
    chosen_scores, random_scores = np.hstack([trial.log_probabilities for trial in trials])
    tokens = np.concatenate([trial.tokens for trial in trials])
    perplexities = [np.exp(-scores.sum() / tokens.sum()) for scores in (chosen_scores, random_scores)]
    on_perplexity = verdict_on_perplexity(chosen_scores - random_scores, tokens)

    chosen_has, random_has = np.hstack([trial.has_word for trial in trials])
    coverages = [has.sum() / max(len(has), 1) for has in (chosen_has, random_has)]
    on_coverage = verdict_on_counts(int(np.sum(chosen_has & ~random_has)), int(np.sum(random_has & ~chosen_has)))
    return {
        "perplexity": figure_of("Perplexity of unseen task text", perplexities, better="lower", verdict=on_perplexity),
        "vocabulary": figure_of(
            "Its vocabulary covered", coverages, is_share=True, better="higher", verdict=on_coverage
        ),
    }


def _text_starts(tokens: Tokens) -> Ints:
    """Each text ends with the token number 0."""
    return np.append(0, np.flatnonzero(tokens.numbers == 0)[:-1] + 1)
