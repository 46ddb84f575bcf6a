"""A token table made from a transformer, and fitted to a sample of text."""

import json
from collections.abc import Sequence

import model2vec_rs
import numpy as np
from scipy import sparse
from tokenizers import Tokenizer, models

from sentsift.arrays import Floats, slices, unit
from sentsift.encoders.distil.ridge import ridge
from sentsift.encoders.distil.source_models import Teacher
from sentsift.encoders.neural.minilm import MAX_TOKENS
from sentsift.encoders.static.bags import bags_of
from sentsift.encoders.static.table import DIMENSIONS, TokenTable
from sentsift.parallel import in_parallel

MIN_FIT_ROWS = 5_000
SMOOTHING = 1e-3
"""A token of frequency p weighs SMOOTHING / (SMOOTHING + p)."""
RIDGE = 0.3
RIDGE_STEPS = 25


def general_table(teacher: Teacher, dimensions: int = DIMENSIONS) -> TokenTable:
    """A table that needs no text: word frequencies are guessed from the vocabulary."""
    frequencies = _guessed(teacher.tokenizer)
    weights = _weights(frequencies)
    vectors = teacher.token_vectors()
    vectors = (vectors - np.average(vectors, axis=0, weights=frequencies * weights)) * weights[:, None]
    return _reduced(vectors, vectors * np.sqrt(frequencies)[:, None], teacher.tokenizer, dimensions)


def fitted_table(teacher: Teacher, sample: Sequence[str], dimensions: int = DIMENSIONS) -> TokenTable:
    """A table corrected so that the sample's sentences land on the teacher's centred vectors."""
    vectors = teacher.token_vectors()
    tokens, offsets = model2vec_rs.Tokenizer.from_str(teacher.tokenizer.to_str()).tokenize(sample, MAX_TOKENS)
    bags = bags_of(tokens, offsets, len(vectors))
    frequencies = np.bincount(tokens, minlength=len(vectors)) / max(len(tokens), 1)
    vectors = (vectors - vectors.mean(axis=0)) * _weights(frequencies)[:, None]
    bags.sum_duplicates()
    bags = sparse.diags_array(1 / np.linalg.norm(bags @ vectors, axis=1).clip(1e-6)) @ bags
    targets = teacher.encode(sample)
    errors = (targets - targets.mean(axis=0)) * _spreading(targets) - bags @ vectors
    seen = np.flatnonzero(frequencies)
    design = bags[:, seen]
    corrections = in_parallel(
        lambda part: ridge(design, errors[:, part], RIDGE, RIDGE_STEPS), slices(errors.shape[1], 32)
    )
    vectors[seen] += np.hstack(list(corrections))
    return _reduced(vectors, unit(bags @ vectors), teacher.tokenizer, dimensions)


def _spreading(vectors: Floats) -> float:
    """Some models put all texts close together. This factor spreads them about as far as MiniLM's."""
    return max(1, 0.8 / float(np.sqrt(vectors.var(axis=0).sum()) + 1e-6))


def _weights(frequencies: Floats) -> Floats:
    return (SMOOTHING / (SMOOTHING + frequencies)).astype(np.float32)


def _guessed(tokenizer: Tokenizer) -> Floats:
    """A Unigram model has its tokens' probabilities. Other vocabularies list the commonest words first."""
    vocabulary, size = tokenizer.get_vocab(), tokenizer.get_vocab_size()
    ranks = np.arange(size) + 2.0
    if isinstance(tokenizer.model, models.Unigram):
        scores = np.array([score for _, score in json.loads(tokenizer.to_str())["model"]["vocab"]])
        ranks[: len(scores)] = np.exp(-np.where(scores < 0, scores, scores.min()))
    elif _is_berts(vocabulary):  # single characters come before "the"
        ranks -= vocabulary["the"]
        ranks[ranks < 2] = size
        ranks[vocabulary["!"] : vocabulary["~"] + 1] = 50
        ranks[[vocabulary[token] for token in ".,a"]] = 2
    frequencies: Floats = 1 / ranks / (1 / ranks).sum()
    return frequencies


def _is_berts(vocabulary: dict[str, int]) -> bool:
    """The English one. It has a few Chinese characters, which are too few to read by."""
    return {"the", "##ing", *"!~.,a"} <= vocabulary.keys() and "好" not in vocabulary


def _reduced(vectors: Floats, typical: Floats, tokenizer: Tokenizer, dimensions: int) -> TokenTable:
    """Keep the principal dimensions of the `typical` vectors."""
    axes = np.linalg.eigh(typical.T @ typical).eigenvectors[:, ::-1][:, :dimensions]
    config = {"model_type": "model2vec", "normalize": True, "max_length": 512}
    config["latin_only"] = _is_berts(tokenizer.get_vocab())
    return TokenTable(config, {"embeddings": (vectors @ axes).astype(np.float16)}, tokenizer.to_str())
