"""How well some rows prepare a language model for texts of the task that it has not seen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.corpus.text.tokens import GLANCED_CHARACTERS, Tokens
from sentsift.selection.origin import Origin, batches_of
from sentsift.selection.quotas import shuffled_ranks
from sentsift.selection.request import Request
from sentsift.selection.task import Task

MIN_EXAMPLES = 8
"""With fewer, none can be spared."""
ENOUGH_EXAMPLES = f"{MIN_EXAMPLES} examples, two of them with one label"
"""What `hold_back` needs, for messages."""
HOLD_ONE_IN = 3
"""One example in this many is held back, or fewer if that would be over MAX_HELD."""
MAX_HELD = 2000
TRIAL_ROWS = 10_000
"""The mode auto tries a larger selection at this size."""
MAX_SAMPLE_TOKENS = 100_000
SAMPLE_CHARACTERS = 20 * MAX_SAMPLE_TOKENS
"""This much text has those tokens, even in a language of long words."""
UNSEEN_WORDS = 100_000
"""The probability that is left for new words is spread over this many."""
DISCOUNT = 0.75
"""How much is taken from each count, to leave some probability for what was not seen."""


@dataclass(frozen=True)
class HoldOut:
    request: Request
    """Without the held-back examples, and excluding their texts so that it cannot return them."""
    held_texts: list[str]


def hold_back(request: Request, task: Task, turn: int = 0) -> HoldOut | None:
    """Set aside a seeded part of each label's examples, which is another in each turn. None if there are too few."""
    usable, first_texts = np.unique(task.owners, return_index=True)
    one_in = max(HOLD_ONE_IN, math.ceil(len(usable) / MAX_HELD))
    ranks = shuffled_ranks(task.groups[first_texts], request.seed)
    is_held = (ranks > 0) & ((ranks - 1) % one_in == turn)  # never rank 0, so that each label keeps an example
    if len(usable) < MIN_EXAMPLES or not is_held.any():
        return None
    kept_examples = tuple(request.examples[place] for place in usable[~is_held])
    held_texts = [request.examples[place].text for place in usable[is_held]]
    changes = {"examples": kept_examples, "exclude": (*request.exclude, *held_texts)}
    return HoldOut(request.model_copy(update=changes), held_texts)


def sample_of_rows(rows: Origin, ids: Ints) -> list[str]:
    """Enough of the rows' texts for `equal_samples`, in a seeded random order."""
    shuffled = np.random.default_rng(0).permutation(ids)
    sample: list[str] = []
    room = SAMPLE_CHARACTERS
    for part in batches_of(rows, shuffled):
        beginnings = [text[:GLANCED_CHARACTERS] for text in rows.texts(shuffled[part])]
        sample += beginnings
        room -= sum(map(len, beginnings))
        if room <= 0:
            break
    return sample


def equal_samples(corpora: Sequence[Sequence[str]], unseen: Sequence[str]) -> tuple[list[Tokens], Tokens]:
    """The first tokens of each corpus, and all tokens of the unseen texts, numbered in one vocabulary.

    The samples have the same number of tokens, since more text of any kind would fit better.
    """
    *tokenised, target = Tokens.of_each(*corpora, unseen)
    length = min(MAX_SAMPLE_TOKENS, *map(len, tokenised))
    return [tokens.first(length) for tokens in tokenised], target


def perplexity(sample: Tokens, target: Tokens) -> float:
    return float(np.exp(-log_probabilities(sample, target).mean()))


def log_probabilities(sample: Tokens, target: Tokens) -> Floats:
    """Of each of the target's tokens, under a bigram model of the sample with interpolated absolute discounting."""
    vocabulary_size = len(sample.vocabulary)
    token_counts = sample.counts()
    distinct_tokens = int(np.count_nonzero(token_counts))
    unigram = _discounted(token_counts[target.numbers], len(sample), distinct_tokens, 1 / UNSEEN_WORDS)

    # A pair of tokens is one number: the first token's, times the vocabulary's size, plus the second's.
    pairs, pair_counts = np.unique(sample.pairs(), return_counts=True)
    first_tokens = pairs // vocabulary_size
    followers = np.bincount(first_tokens, weights=pair_counts, minlength=vocabulary_size)
    distinct_followers = np.bincount(first_tokens, minlength=vocabulary_size)

    target_pairs = target.pairs()
    previous = target_pairs // vocabulary_size
    places = np.searchsorted(pairs, target_pairs).clip(max=len(pairs) - 1)
    times_seen = np.where(pairs[places] == target_pairs, pair_counts[places], 0)
    bigram = _discounted(times_seen, np.maximum(followers[previous], 1), distinct_followers[previous], unigram)

    return np.log(np.where(followers[previous] > 0, bigram, unigram))


def _discounted(counts: Ints, totals: Ints | int, distinct: Ints | int, fallback: Floats | float) -> Floats:
    """The probabilities of tokens that were each seen `counts` times among `totals`.

    DISCOUNT is taken from each of the `distinct` tokens that were seen, and shared out by the `fallback` probabilities.
    """
    return np.asarray((np.maximum(counts - DISCOUNT, 0) + DISCOUNT * distinct * fallback) / totals)
