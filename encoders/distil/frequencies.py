"""Guessing how frequent each token is from a tokenizer alone, for a table that has no text to count."""

import json

import numpy as np
from tokenizers import Tokenizer, models

from sentsift.arrays import Floats

FIRST_RANK = 2.0
"""The rank that Zipf's law is given for the commonest token."""
ASCII_RANK = 50
"""The rank given to the single ASCII characters of BERT's vocabulary."""


def guess_frequencies(tokenizer: Tokenizer) -> Floats:
    """Each token's share of all text, by Zipf's law: its frequency is in proportion to 1 / rank.

    Most vocabularies list the commonest tokens first. A Unigram model has its tokens' probabilities.
    """
    ranks = np.arange(tokenizer.get_vocab_size()) + FIRST_RANK
    vocabulary = tokenizer.get_vocab()
    if isinstance(tokenizer.model, models.Unigram):
        log_probabilities = _unigram_log_probabilities(tokenizer)
        ranks[: len(log_probabilities)] = np.exp(-log_probabilities)
    elif is_english_bert(vocabulary):
        # Unused slots and single characters come first. The words, in order of frequency, start at "the".
        ranks -= vocabulary["the"]
        ranks[ranks < FIRST_RANK] = len(ranks)
        ranks[vocabulary["!"] : vocabulary["~"] + 1] = ASCII_RANK
        ranks[[vocabulary["."], vocabulary[","], vocabulary["a"]]] = FIRST_RANK
    frequencies: Floats = 1 / ranks / (1 / ranks).sum()
    return frequencies


def is_english_bert(vocabulary: dict[str, int]) -> bool:
    """Whether this is the English BERT's vocabulary. That has some Chinese characters, but too few to read by."""
    return {"the", "##ing", *"!~.,a"} <= vocabulary.keys() and "好" not in vocabulary


def _unigram_log_probabilities(tokenizer: Tokenizer) -> Floats:
    pieces = json.loads(tokenizer.to_str())["model"]["vocab"]
    scores = np.array([score for _piece, score in pieces])
    # Special tokens have a score of zero, and are taken to be as rare as the rarest piece.
    return np.where(scores < 0, scores, scores.min())
