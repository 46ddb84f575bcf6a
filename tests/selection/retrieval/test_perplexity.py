"""The bigram model that auto and the report measure with."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentsift.selection.retrieval.perplexity import UNSEEN_WORDS, equal_samples, perplexity

short_texts = st.lists(st.sampled_from("abcde"), min_size=1, max_size=5).map(" ".join)
corpora = st.lists(short_texts, min_size=1, max_size=8)


def word_pairs(corpus):
    return [pair for text in corpus for pair in pairwise(["$", *text.split(), "$"])]


@given(corpora, corpora)
def test_perplexity_is_that_of_a_plain_bigram_model(seen, unseen):
    pair_counts = Counter(word_pairs(seen))
    word_counts = Counter(word for _, word in word_pairs(seen))

    def chance(before, word):
        unigram = (max(word_counts[word] - 0.75, 0) + 0.75 * len(word_counts) / UNSEEN_WORDS) / word_counts.total()
        followers = [count for (first, _), count in pair_counts.items() if first == before]
        if not followers:
            return unigram
        return (max(pair_counts[before, word] - 0.75, 0) + 0.75 * len(followers) * unigram) / sum(followers)

    expected = math.exp(-np.mean([math.log(chance(*pair)) for pair in word_pairs(unseen)]))
    (sample,), target = equal_samples([seen], unseen)
    assert perplexity(sample, target) == pytest.approx(expected)
