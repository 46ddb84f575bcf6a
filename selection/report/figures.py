"""A report's headline figures: how relevant the rows are, how well they fit the task, and how varied they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal, SupportsFloat

import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.corpus.text.copies import copy_keys
from sentsift.corpus.text.tokens import Tokens
from sentsift.corpus.text.words import word_counts
from sentsift.errors import InputError, counted
from sentsift.selection.modes.table import BASELINE_MODE
from sentsift.selection.report.model import Figure
from sentsift.selection.report.relevance import RelevanceScale
from sentsift.selection.report.sides import Side, select_again
from sentsift.selection.request import Request
from sentsift.selection.retrieval.blocklist import Blocklist
from sentsift.selection.retrieval.perplexity import (
    ENOUGH_EXAMPLES,
    coverage,
    equal_samples,
    hold_back,
    perplexity,
    sample_of_rows,
)
from sentsift.selection.rows import Rows
from sentsift.selection.summary import Summary
from sentsift.selection.task import Task


@dataclass(frozen=True)
class TaskFit:
    """How well the rows prepare a model for text of the task that they neither hold nor were found by."""

    figures: dict[str, Figure]
    note: str
    """What the figures were measured on, or why there are none."""


def relevance_figures(scale: RelevanceScale, chosen: Side, random: Side) -> dict[str, Figure]:
    if scale.threshold is None:
        return {}
    shares = [(scale.measure(side.vectors) >= scale.threshold).mean() for side in (chosen, random)]
    return {"relevant": _figure("Rows as relevant as the examples", shares, is_share=True, better="higher")}


def variety_figures(rows: Rows, chosen: Side, random: Side) -> dict[str, Figure]:
    samples, _ = equal_samples([sample_of_rows(rows, side.ids) for side in (chosen, random)], [])
    distinct_pairs = [_distinct_pair_share(sample) for sample in samples]
    mean_cosines = [_mean_cosine(side.vectors) for side in (chosen, random)]
    median_words = [np.median(word_counts(side.texts)) for side in (chosen, random)]
    return {
        "distinct_pairs": _figure("Distinct word pairs", distinct_pairs, is_share=True),
        "mean_cosine": _figure("Mean cosine between rows", mean_cosines),
        "median_words": _figure("Median words in a row", median_words),
    }


def fit_to_test(rows: Rows, request: Request, test: Sequence[str], chosen: Side, random: Side) -> TaskFit:
    """Measure the fit on those test texts that are neither examples nor rows of either side."""
    examples = [example.text for example in request.examples]
    seen = Blocklist([*chosen.texts, *random.texts, *examples], rows.store.manifest)
    not_blank = [text for text in test if text.strip()]
    unseen = list(compress(not_blank, ~seen.blocks(copy_keys(not_blank))))
    if not unseen:
        raise InputError("Every test text is also an example or a row. Name another file for --test, or none.")
    note = f"The fit is to {counted(len(unseen), 'test text')}"
    if len(unseen) < len(test):
        note += f", leaving out {len(test) - len(unseen):,} that are examples or rows"
    return TaskFit(_fit_figures(rows, chosen.ids, random.ids, unseen), f"{note}.")


def fit_to_held_back(rows: Rows, request: Request, task: Task, summary: Summary, size: int) -> TaskFit:
    """Hold back some examples, select both sides again without them, and measure the fit on those examples."""
    not_measured = TaskFit({}, f"The fit was not measured. That takes {ENOUGH_EXAMPLES}, or a test set (--test).")
    trial = hold_back(request, task)
    if trial is None:
        return not_measured
    chosen_ids = select_again(rows, trial.request, summary.mode, size).picks.ids
    random_ids = select_again(rows, trial.request, BASELINE_MODE, size).picks.ids
    if len(chosen_ids) == 0 or len(random_ids) == 0:
        return not_measured
    note = f"The fit is to {counted(len(trial.held_texts), 'held-back example')}, of rows selected again without them"
    if summary.teacher:
        note += " and without the teacher"
    if request.rerank:
        note += " and without reranking"
    return TaskFit(_fit_figures(rows, chosen_ids, random_ids, trial.held_texts), f"{note}.")


def _fit_figures(rows: Rows, chosen_ids: Ints, random_ids: Ints, unseen: list[str]) -> dict[str, Figure]:
    samples, target = equal_samples([sample_of_rows(rows, ids) for ids in (chosen_ids, random_ids)], unseen)
    perplexities = [perplexity(sample, target) for sample in samples]
    coverages = [coverage(sample, target) for sample in samples]
    return {
        "perplexity": _figure("Perplexity of unseen task text", perplexities, better="lower"),
        "vocabulary": _figure("Its vocabulary covered", coverages, is_share=True, better="higher"),
    }


def _distinct_pair_share(sample: Tokens) -> float:
    return len(np.unique(sample.pairs())) / len(sample)


def _mean_cosine(vectors: Floats) -> float:
    """The mean cosine between two different rows, of unit vectors (rows, dimensions).

    The squared length of the vectors' sum is the sum over all ordered pairs, which saves forming the pairs.
    """
    total = vectors.sum(axis=0, dtype=np.float64)
    with_themselves = (vectors**2).sum()
    pairs = len(vectors) * (len(vectors) - 1)
    return float((total @ total - with_themselves) / max(pairs, 1))


def _figure(
    title: str,
    values: Sequence[SupportsFloat],
    *,
    is_share: bool = False,
    better: Literal["higher", "lower"] | None = None,
) -> Figure:
    """`values` are the selection's and then the random rows'."""
    chosen, random = (round(float(value), 4) for value in values)
    return Figure(title=title, selection=chosen, random=random, is_share=is_share, better=better)
