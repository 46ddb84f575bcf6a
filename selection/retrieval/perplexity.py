"""How well some rows prepare a model for texts that it has not seen."""

from collections.abc import Sequence

import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.corpus.text.tokens import Tokens
from sentsift.selection.quotas import shuffled_ranks
from sentsift.selection.request import Request
from sentsift.selection.task import Task

MIN_EXAMPLES = 8
"""With fewer, none can be spared."""
ENOUGH = f"{MIN_EXAMPLES} examples, two of them with one label"
HELD_SHARE = 3
"""One example in this many is held back."""
MAX_HELD = 2000
TRIAL_ROWS = 10_000
"""A larger selection is tried at this size."""
TOKEN_BUDGET = 100_000
UNSEEN_WORDS = 100_000
"""The probability that is left for new words is spread over this many."""


def holding_back(request: Request, task: Task) -> tuple[Request, list[str]] | None:
    """The request without a seeded part of each label's examples, and those texts, which it must not return."""
    usable, firsts = np.unique(task.owners, return_index=True)
    share = max(HELD_SHARE, -(-len(usable) // MAX_HELD))
    held = shuffled_ranks(task.groups[firsts], request.seed) % share == 1
    if len(usable) < MIN_EXAMPLES or not held.any():
        return None
    kept, texts = (
        tuple(request.examples[at] for at in usable[~held]),
        [request.examples[at].text for at in usable[held]],
    )
    return request.model_copy(update={"examples": kept, "exclude": (*request.exclude, *texts)}), texts


def like_samples(corpora: Sequence[Sequence[str]], unseen: Sequence[str]) -> tuple[list[Tokens], Tokens]:
    """As many tokens of each, in a seeded order, since more text of any kind would fit better."""
    shuffled = [np.random.default_rng(0).permutation(np.array(texts, object)).tolist() for texts in corpora]
    *samples, target = Tokens.of_each(*shuffled, unseen)
    budget = min(TOKEN_BUDGET, *map(len, samples))
    return [sample.first(budget) for sample in samples], target


def perplexity(sample: Tokens, target: Tokens) -> float:
    """Under a bigram model of the sample, with interpolated absolute discounting."""
    size, counts = len(sample.vocabulary), sample.counts()
    pairs, pair_counts = np.unique(sample.pairs(), return_counts=True)
    single = _smoothed(counts[target.numbers], len(sample), int(np.count_nonzero(counts)), 1 / UNSEEN_WORDS)
    wanted = target.pairs()
    places = np.searchsorted(pairs, wanted).clip(max=len(pairs) - 1)
    seen, before = np.where(pairs[places] == wanted, pair_counts[places], 0), wanted // size
    totals, kinds = (np.bincount(pairs // size, weights, size)[before] for weights in (pair_counts, None))
    chances = np.where(totals > 0, _smoothed(seen, np.maximum(totals, 1), kinds, single), single)
    return float(np.exp(-np.log(chances).mean()))


def coverage(sample: Tokens, target: Tokens) -> float:
    """The share of the target's distinct words that the sample has."""
    wanted = target.word_counts() > 0
    return float((sample.counts()[wanted] > 0).sum() / max(wanted.sum(), 1))


def _smoothed(counts: Ints, totals: Ints | int, kinds: Ints | int, fallback: Floats | float) -> Floats:
    """Three quarters of a count is taken from each kind that was seen, and shared out as the fallback says."""
    return np.asarray((np.maximum(counts - 0.75, 0) + 0.75 * kinds * fallback) / totals)
