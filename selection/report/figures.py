"""A report's headline figures on how relevant the rows are, and how varied. fit.py has the others."""

from collections.abc import Sequence
from typing import Literal, SupportsFloat

import numpy as np

from sentsift.arrays import Floats
from sentsift.corpus.text.tokens import Tokens
from sentsift.corpus.text.words import word_counts
from sentsift.selection.report.model import Figure, Verdict
from sentsift.selection.report.relevance import RelevanceScale
from sentsift.selection.report.sides import Side
from sentsift.selection.report.verdicts import verdict_on_counts
from sentsift.selection.retrieval.perplexity import equal_samples, sample_of_rows
from sentsift.selection.rows import Rows


def relevance_figures(scale: RelevanceScale, chosen: Side, random: Side) -> dict[str, Figure]:
    if scale.threshold is None:
        return {}
    shares = [(scale.measure(side.vectors) >= scale.threshold).mean() for side in (chosen, random)]
    rows = min(len(chosen), len(random))
    verdict = verdict_on_counts(*(round(share * rows) for share in shares))
    title = "Rows as relevant as the examples"
    return {"relevant": figure_of(title, shares, is_share=True, better="higher", verdict=verdict)}


def variety_figures(rows: Rows, chosen: Side, random: Side) -> dict[str, Figure]:
    samples, _ = equal_samples([sample_of_rows(rows, side.ids) for side in (chosen, random)], [])
    distinct_pairs = [_distinct_pair_share(sample) for sample in samples]
    mean_cosines = [_mean_cosine(side.vectors) for side in (chosen, random)]
    median_words = [np.median(word_counts(side.texts)) for side in (chosen, random)]
    return {
        "distinct_pairs": figure_of("Distinct word pairs", distinct_pairs, is_share=True),
        "mean_cosine": figure_of("Mean cosine between rows", mean_cosines),
        "median_words": figure_of("Median words in a row", median_words),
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


def figure_of(
    title: str,
    values: Sequence[SupportsFloat],
    *,
    is_share: bool = False,
    better: Literal["higher", "lower"] | None = None,
    verdict: Verdict | None = None,
) -> Figure:
    """`values` are the selection's and then the random rows'."""
    chosen, random = (round(float(value), 4) for value in values)
    return Figure(title=title, selection=chosen, random=random, is_share=is_share, better=better, verdict=verdict)
