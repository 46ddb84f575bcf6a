"""The parts of a report that are counted: sources, histograms, filters and words."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.corpus.text.tokens import Tokens
from sentsift.selection.report.model import Beside, Histogram
from sentsift.selection.summary import FILTERS

BARS = 32
WORDS = 15
WORD_RATIO = 1.5
"""A word is listed only if one side uses it this many times as often."""
CHANCE_Z = 3


def source_shares(chosen: Sequence[str], random: Sequence[str]) -> list[Beside]:
    ours, theirs = Counter(chosen), Counter(random)
    names = sorted(ours | theirs, key=lambda name: (-ours[name], -theirs[name], name))
    return [Beside(name=name, selection=ours[name] / len(chosen), random=theirs[name] / len(random)) for name in names]


def histogram(chosen: Floats | Ints, random: Floats | Ints) -> Histogram:
    whole = bool(np.issubdtype(chosen.dtype, np.integer))
    low, high = np.quantile(np.concatenate([chosen, random]), [0.002, 0.99])
    low, high = (0, high + 1) if whole else (low, max(high, low + 0.01))
    least = max((high - low) / BARS, whole)
    steps = np.array([1, 2, 5, 10]) * 10.0 ** np.floor(np.log10(least))
    step = steps[steps >= least][0]
    edges = np.arange(np.floor(low / step), np.ceil(high / step) + 1) * step
    ours, theirs = (
        (np.histogram(values.clip(edges[0], edges[-1]), edges)[0] / len(values)).round(5).tolist()
        for values in (chosen.astype(np.float64), random.astype(np.float64))
    )
    return Histogram(edges=edges.round(6).tolist(), selection=ours, random=theirs)


def removed(chosen: dict[str, int], random: dict[str, int], scale: float) -> list[Beside]:
    """Sources and conditions count rows of the whole bank, whatever the size."""
    return [
        Beside(name=FILTERS.get(name, name), selection=count, random=round(random.get(name, 0) * factor))
        for name, count in chosen.items()
        for factor in [1 if name in ("source", "where") else scale]
    ]


def telling_words(chosen: Tokens, random: Tokens) -> tuple[list[Beside], list[Beside]]:
    """The commoner and the rarer, by the z-score of their smoothed log ratio, which a few chance uses cannot raise."""
    ours, theirs = chosen.word_counts(), random.word_counts()
    our_total, their_total = max(ours.sum(), 1), max(theirs.sum(), 1)
    prior = 0.5 + 0.02 * (ours + theirs)
    floor = prior / (our_total + their_total)
    ratio = np.log((ours / our_total + floor) / (theirs / their_total + floor))
    z = ratio / np.sqrt(1 / (ours + prior) + 1 / (theirs + prior)) * chosen.are_content_words()

    def listed(sign: int) -> list[Beside]:
        telling = np.flatnonzero((sign * ratio >= np.log(WORD_RATIO)) & (sign * z >= CHANCE_Z))
        return [
            Beside(
                name=chosen.vocabulary[word].as_py(),
                selection=round(1e4 * ours[word] / our_total, 1),
                random=round(1e4 * theirs[word] / their_total, 1),
            )
            for word in telling[np.argsort(-sign * z[telling], kind="stable")[:WORDS]].tolist()
        ]

    return listed(1), listed(-1)
