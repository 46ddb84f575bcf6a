"""The parts of a report that are counted: sources, histograms, filters and words."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import Floats, Ints
from sentsift.corpus.text.tokens import Tokens
from sentsift.selection.report.model import Histogram, ValuePair
from sentsift.selection.summary import FILTERS

MAX_BARS = 32
"""Rounding the edges outwards may add a bar or two."""
SPANNED_QUANTILES = (0.002, 0.99)
"""A histogram spans these, so that a few outliers cannot squeeze the rest into one bar."""
MIN_SPAN = 0.01
SCOPE_FILTERS = ("source", "where")
"""These count rows of the whole bank, whatever the size of the selection."""
LISTED_WORDS = 15
MIN_WORD_RATIO = 1.5
"""A word is listed only if one side uses it this many times as often as the other."""
MIN_Z_SCORE = 3
"""A word is listed only if the difference is this many standard errors, and so is unlikely to be chance."""
RATE_WORDS = 10_000
"""A word's rate is its uses in this many words."""


def source_shares(chosen: Sequence[str], random: Sequence[str]) -> list[ValuePair]:
    """Each source's share of the rows of each side, given each row's source. The selection's largest come first."""
    chosen_counts = Counter(chosen)
    random_counts = Counter(random)
    names = sorted(chosen_counts | random_counts, key=lambda name: (-chosen_counts[name], -random_counts[name], name))
    return [
        ValuePair(name=name, selection=chosen_counts[name] / len(chosen), random=random_counts[name] / len(random))
        for name in names
    ]


def histogram(chosen: Floats | Ints, random: Floats | Ints) -> Histogram:
    edges = _round_edges(np.concatenate([chosen, random]))
    return Histogram(edges=edges.round(6).tolist(), selection=_shares(chosen, edges), random=_shares(random, edges))


def _round_edges(values: NDArray[Any]) -> Floats:
    """Edges that are 1, 2 or 5 times a power of ten apart. For whole numbers, they are whole and start at zero."""
    low, high = np.quantile(values, SPANNED_QUANTILES)
    if np.issubdtype(values.dtype, np.integer):
        low = 0
        high += 1
        least_step = max(high / MAX_BARS, 1)
    else:
        high = max(high, low + MIN_SPAN)
        least_step = (high - low) / MAX_BARS
    round_steps = np.array([1, 2, 5, 10]) * 10.0 ** np.floor(np.log10(least_step))
    step = round_steps[round_steps >= least_step][0]
    return np.asarray(np.arange(np.floor(low / step), np.ceil(high / step) + 1) * step)


def _shares(values: Floats | Ints, edges: Floats) -> list[float]:
    within_edges = values.astype(np.float64).clip(edges[0], edges[-1])
    counts, _ = np.histogram(within_edges, edges)
    return list((counts / len(values)).round(5).tolist())


def removed(chosen: dict[str, int], random: dict[str, int], scale: float) -> list[ValuePair]:
    """What each filter removed from each side. `scale` brings the random side's counts to the selection's size."""
    pairs = []
    for name, count in chosen.items():
        random_count = random.get(name, 0)
        # A narrow range of lengths is counted in the whole bank too, and then both sides have one count.
        if name not in SCOPE_FILTERS and not (name == "length" and count == random_count):
            random_count = round(random_count * scale)
        pairs.append(ValuePair(name=FILTERS.get(name, name), selection=count, random=random_count))
    return pairs


def telling_words(chosen: Tokens, random: Tokens) -> tuple[list[ValuePair], list[ValuePair]]:
    """The content words that are commoner in the selection than in random rows, and those that are rarer.

    They are ranked by the z-score of the smoothed log ratio of their rates, which a few chance uses cannot raise.
    """
    chosen_counts = chosen.word_counts()
    random_counts = random.word_counts()
    chosen_total = max(chosen_counts.sum(), 1)
    random_total = max(random_counts.sum(), 1)
    pseudo_counts = 0.5 + 0.02 * (chosen_counts + random_counts)
    smoothing = pseudo_counts / (chosen_total + random_total)
    log_ratios = np.log((chosen_counts / chosen_total + smoothing) / (random_counts / random_total + smoothing))
    standard_errors = np.sqrt(1 / (chosen_counts + pseudo_counts) + 1 / (random_counts + pseudo_counts))
    z_scores = np.where(chosen.are_content_words(), log_ratios / standard_errors, 0)

    def rates(word: int) -> ValuePair:
        return ValuePair(
            name=chosen.vocabulary[word].as_py(),
            selection=round(RATE_WORDS * chosen_counts[word] / chosen_total, 1),
            random=round(RATE_WORDS * random_counts[word] / random_total, 1),
        )

    commoner = [rates(word) for word in _most_telling(log_ratios, z_scores)]
    rarer = [rates(word) for word in _most_telling(-log_ratios, -z_scores)]
    return commoner, rarer


def _most_telling(log_ratios: Floats, z_scores: Floats) -> list[int]:
    """The words with the highest z-scores, of those that pass both thresholds."""
    telling = np.flatnonzero((log_ratios >= np.log(MIN_WORD_RATIO)) & (z_scores >= MIN_Z_SCORE))
    best_first = telling[np.argsort(-z_scores[telling], kind="stable")]
    return list(best_first[:LISTED_WORDS].tolist())
