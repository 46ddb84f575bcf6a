"""The default encoder: a token table made from MiniLM, and fitted to a sample of the bank."""

from collections.abc import Sequence

import model2vec_rs
import numpy as np
from scipy import sparse
from tokenizers import Tokenizer

from sentsift.arrays import Floats, slices, unit
from sentsift.encoders.minilm import MAX_TOKENS, MiniLM
from sentsift.encoders.ridge import ridge
from sentsift.encoders.table import TokenTable
from sentsift.parallel import in_parallel

DIMENSIONS = 256
MIN_FIT_ROWS = 5_000
SMOOTHING = 1e-3
"""A token of frequency p weighs SMOOTHING / (SMOOTHING + p)."""
RIDGE = 0.3
RIDGE_STEPS = 25


def general_table(teacher: MiniLM) -> TokenTable:
    """A table that needs no text: word frequencies are guessed from the order of the vocabulary."""
    frequencies = _zipf(teacher.tokenizer)
    weights = _weights(frequencies)
    vectors = teacher.token_vectors()
    vectors = (vectors - np.average(vectors, axis=0, weights=frequencies * weights)) * weights[:, None]
    return _reduced(vectors, vectors * np.sqrt(frequencies)[:, None], teacher.tokenizer)


def fitted_table(teacher: MiniLM, sample: Sequence[str]) -> TokenTable:
    """A table corrected so that the sample's sentences land on the teacher's centred vectors."""
    vectors = teacher.token_vectors()
    tokens, offsets = model2vec_rs.Tokenizer.from_str(teacher.tokenizer.to_str()).tokenize(sample, MAX_TOKENS)
    bags = sparse.csr_array((np.ones(len(tokens), np.float32), tokens, offsets), (len(sample), len(vectors)))
    frequencies = np.bincount(tokens, minlength=len(vectors)) / max(len(tokens), 1)
    vectors = (vectors - vectors.mean(axis=0)) * _weights(frequencies)[:, None]
    bags.sum_duplicates()
    bags = sparse.diags_array(1 / np.linalg.norm(bags @ vectors, axis=1).clip(1e-6)) @ bags
    targets = teacher.encode(sample)
    errors = targets - targets.mean(axis=0) - bags @ vectors
    seen = np.flatnonzero(frequencies)
    design = bags[:, seen]
    corrections = in_parallel(
        lambda part: ridge(design, errors[:, part], RIDGE, RIDGE_STEPS), slices(errors.shape[1], 32)
    )
    vectors[seen] += np.hstack(list(corrections))
    return _reduced(vectors, unit(bags @ vectors), teacher.tokenizer)


def _weights(frequencies: Floats) -> Floats:
    return (SMOOTHING / (SMOOTHING + frequencies)).astype(np.float32)


def _zipf(tokenizer: Tokenizer) -> Floats:
    """BERT's vocabulary lists single characters, and then, from "the" on, the commonest words first."""
    vocabulary = tokenizer.get_vocab()
    size = len(vocabulary)
    ranks = np.arange(size) - vocabulary["the"] + 2.0
    ranks[ranks < 2] = size
    ranks[vocabulary["!"] : vocabulary["~"] + 1] = 50
    ranks[[vocabulary[token] for token in ".,a"]] = 2
    frequencies: Floats = 1 / ranks / (1 / ranks).sum()
    return frequencies


def _reduced(vectors: Floats, typical: Floats, tokenizer: Tokenizer) -> TokenTable:
    """Keep the principal dimensions of the `typical` vectors."""
    axes = np.linalg.eigh(typical.T @ typical).eigenvectors[:, ::-1][:, :DIMENSIONS]
    table = (vectors @ axes).astype(np.float16)
    config = {"model_type": "model2vec", "normalize": True, "max_length": 512, "latin_only": True}
    return TokenTable(config, {"embeddings": table}, tokenizer.to_str())
