"""The two measures of a selection's quality: its in-domain share and its perplexity ratio.

Read them together. Near-copies of one typical sentence are all in the domain, but they teach a model nothing.
"""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import geometric_mean, mean
from typing import NamedTuple

from data_folder import shuffled

TASK_DOMAINS = {
    "sst2": "movies",
    "cr": "reviews",
    "trec": "questions",
    "ag_news": "news",
    "chemprot": "biomed",
    "rct_sections": "biomed",
}
"""The six tasks that selections are judged on, and the bank's domain that each belongs to."""
EXAMPLES = 200
"""How many of a task's training rows a selection is made from."""
SELECTED_ROWS = 10_000

TOKEN_BUDGET = 100_000
"""A model is fitted on this many tokens, so that a selection gains nothing from having longer sentences."""
VOCABULARY_SIZE = 200_000
"""The assumed number of distinct tokens. It is fixed, so that the perplexities of two models can be compared."""
DISCOUNT = 0.75

_TOKEN = re.compile(r"\w+|[^\w\s]")
"""A word, or one punctuation mark."""


class BigramModel:
    """A bigram language model with interpolated absolute discounting, fitted on a sample of some texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._token_counts: Counter[str] = Counter()
        self._followers: dict[str, Counter[str]] = defaultdict(Counter)
        fitted_tokens = 0
        # Sorting first makes the sample independent of the order in which the texts were selected.
        for text in shuffled(sorted(texts)):
            for previous, token in _bigrams(text):
                self._token_counts[token] += 1
                self._followers[previous][token] += 1
                fitted_tokens += 1
            if fitted_tokens >= TOKEN_BUDGET:
                break
        self._fitted_tokens = fitted_tokens
        self._follower_totals = {previous: counts.total() for previous, counts in self._followers.items()}

    def probability(self, previous: str, token: str) -> float:
        """The probability that `token` comes next after `previous`."""
        unigram = _discounted_share(token, self._token_counts, self._fitted_tokens, fallback=1 / VOCABULARY_SIZE)
        if previous not in self._followers:
            return unigram
        return _discounted_share(token, self._followers[previous], self._follower_totals[previous], fallback=unigram)

    def perplexity(self, texts: Sequence[str]) -> float:
        """The perplexity for each token of the texts. The end of a text counts as a token."""
        log_probabilities = []
        for text in texts:
            log_probabilities.extend(math.log(self.probability(previous, token)) for previous, token in _bigrams(text))
        return math.exp(-math.fsum(log_probabilities) / len(log_probabilities))


class Quality(NamedTuple):
    """How good one selection is for one task."""

    in_domain: float
    """The share of its rows that come from the task's domain. Higher is better."""
    perplexity_ratio: float
    """The task's perplexity under a model of the selection, over that under one of random rows. Lower is better."""


class Yardstick:
    """Judges selections from one bank, given the domain of each of the bank's sentences."""

    def __init__(self, domain_of_sentence: dict[str, str]) -> None:
        self._domain_of_sentence = domain_of_sentence
        random_rows = random.Random(0).sample(list(domain_of_sentence), SELECTED_ROWS)
        self._random_model = BigramModel(random_rows)

    def is_in_domain(self, sentence: str, task: str) -> bool:
        return self._domain_of_sentence[sentence] == TASK_DOMAINS[task]

    def in_domain_share(self, selected: Sequence[str], task: str) -> float:
        in_domain = [sentence for sentence in selected if self.is_in_domain(sentence, task)]
        return len(in_domain) / len(selected)

    def quality(self, selected: Sequence[str], task: str, held_out: Sequence[str]) -> Quality:
        """Both measures, to three decimals. `held_out` is text of the task that the selection was not made from."""
        in_bank = {sentence for sentence in selected if sentence in self._domain_of_sentence}
        if len(selected) != SELECTED_ROWS or len(in_bank) != SELECTED_ROWS:
            raise ValueError(f"A selection must be {SELECTED_ROWS:,} distinct sentences of the data folder's bank.")
        ratio = BigramModel(selected).perplexity(held_out) / self._random_model.perplexity(held_out)
        return Quality(round(self.in_domain_share(selected, task), 3), round(ratio, 3))


def mean_over_tasks(qualities: Sequence[Quality]) -> Quality:
    """The arithmetic mean of the shares, and the geometric mean of the ratios."""
    return Quality(
        in_domain=mean(quality.in_domain for quality in qualities),
        perplexity_ratio=geometric_mean(quality.perplexity_ratio for quality in qualities),
    )


def _bigrams(text: str) -> list[tuple[str, str]]:
    """Each token of the text in lower case, and then its end, paired with what comes before."""
    tokens = _TOKEN.findall(text.lower())
    return list(pairwise(["<s>", *tokens, "</s>"]))


def _discounted_share(token: str, counts: Counter[str], total: int, fallback: float) -> float:
    """A token's share of `total`, after DISCOUNT is taken from every count and shared out by a simpler model.

    `fallback` is the token's probability under that simpler model.
    """
    own_count = max(counts[token] - DISCOUNT, 0)
    freed_count = DISCOUNT * len(counts)
    return (own_count + freed_count * fallback) / total
