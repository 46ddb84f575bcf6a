"""A token table made from a transformer, and fitted to a sample of text. docs/design.md gives the reasons."""

from collections.abc import Sequence

import model2vec_rs
import numpy as np
from scipy import sparse
from tokenizers import Tokenizer

from sentsift.arrays import Floats, slices, unit
from sentsift.encoders.distil.excerpts import excerpts
from sentsift.encoders.distil.frequencies import guess_frequencies, is_english_bert
from sentsift.encoders.distil.ridge import ridge
from sentsift.encoders.distil.source_models import SourceModel
from sentsift.encoders.neural import minilm
from sentsift.encoders.static.bags import bags_of
from sentsift.encoders.static.table import DIMENSIONS, MAX_TOKENS, TokenTable
from sentsift.parallel import in_parallel

MIN_FIT_ROWS = 5_000
SMOOTHING = 1e-3
"""A token of frequency p has the weight SMOOTHING / (SMOOTHING + p)."""
MINILM_SPREAD = 0.8
"""About how far MiniLM's sentence vectors lie from their mean."""
SHARED_PENALTY = 1.0
RIDGE_PENALTY = 0.3
RIDGE_STEPS = 25
RIDGE_COLUMNS = 32
"""How many dimensions one thread solves for at a time."""


def general_table(source: SourceModel, dimensions: int = DIMENSIONS) -> TokenTable:
    """Make a table without any text. The tokens' frequencies are guessed from the vocabulary."""
    frequencies = guess_frequencies(source.tokenizer)
    weights = _token_weights(frequencies)
    vectors = source.token_vectors()
    centre = np.average(vectors, axis=0, weights=frequencies * weights)
    vectors = (vectors - centre) * weights[:, None]
    typical_vectors = vectors * np.sqrt(frequencies)[:, None]
    return _reduced_table(vectors, typical_vectors, source.tokenizer, dimensions)


def fitted_table(
    source: SourceModel, sample: Sequence[str], dimensions: int = DIMENSIONS, *, quick: bool = False
) -> TokenTable:
    """Make a table, and correct it so that the sample's sentences land on the source model's centred vectors.

    A `quick` fit has the model encode only an excerpt of each text. It sees fewer tokens, and makes up for that with
    one linear map that first corrects all tokens together.
    """
    vectors = source.token_vectors()
    vocabulary_size = len(vectors)
    tokenizer = model2vec_rs.Tokenizer.from_str(source.tokenizer.to_str())
    tokens, offsets = tokenizer.tokenize(sample, minilm.MAX_TOKENS)
    frequencies = np.bincount(tokens, minlength=vocabulary_size) / max(len(tokens), 1)
    vectors = (vectors - vectors.mean(axis=0)) * _token_weights(frequencies)[:, None]

    if quick:  # only now, since excerpts would overstate the frequencies of the tokens of short texts
        sample = excerpts(sample)
        tokens, offsets = tokenizer.tokenize(sample, minilm.MAX_TOKENS)

    # Each row is scaled so that `bags @ vectors` has length one, which makes the sentence vectors linear in the table.
    bags = bags_of(tokens, offsets, vocabulary_size)
    bags.sum_duplicates()
    lengths = np.linalg.norm(bags @ vectors, axis=1).clip(1e-6)
    bags = sparse.diags_array(1 / lengths) @ bags

    targets = _centred_and_spread(source.encode(sample))
    if quick:
        vectors += vectors @ _shared_correction(bags @ vectors, targets)
    errors = targets - bags @ vectors
    seen_tokens = np.unique(tokens)
    vectors[seen_tokens] += _corrections(bags[:, seen_tokens], errors)
    return _reduced_table(vectors, unit(bags @ vectors), source.tokenizer, dimensions)


def _token_weights(frequencies: Floats) -> Floats:
    """Common tokens say little about a text, and count for less."""
    return (SMOOTHING / (SMOOTHING + frequencies)).astype(np.float32)


def _centred_and_spread(vectors: Floats) -> Floats:
    """Centre sentence vectors. Some models put all texts close together, and those are spread as far as MiniLM's."""
    spread = float(np.sqrt(vectors.var(axis=0).sum()) + 1e-6)
    return np.asarray((vectors - vectors.mean(axis=0)) * max(1, MINILM_SPREAD / spread))


def _shared_correction(sentences: Floats, targets: Floats) -> Floats:
    """(dimensions, dimensions): the linear map from a sentence's vector to its error, by ridge regression."""
    penalty = SHARED_PENALTY * np.eye(sentences.shape[1], dtype=np.float32)
    return np.linalg.solve(sentences.T @ sentences + penalty, sentences.T @ (targets - sentences))


def _corrections(bags: sparse.csr_array, errors: Floats) -> Floats:
    """(tokens, dimensions): what to add to the token vectors, to take away the sentences' errors."""

    def solve(columns: slice) -> Floats:
        return ridge(bags, errors[:, columns], RIDGE_PENALTY, RIDGE_STEPS)

    return np.hstack(list(in_parallel(solve, slices(errors.shape[1], RIDGE_COLUMNS))))


def _reduced_table(vectors: Floats, typical_vectors: Floats, tokenizer: Tokenizer, dimensions: int) -> TokenTable:
    """Make a table of the token `vectors`, projected onto the principal axes of the `typical_vectors`."""
    ascending_axes = np.linalg.eigh(typical_vectors.T @ typical_vectors).eigenvectors
    axes = ascending_axes[:, ::-1][:, :dimensions]
    config = {
        "model_type": "model2vec",
        "normalize": True,
        "max_length": MAX_TOKENS,
        "latin_only": is_english_bert(tokenizer.get_vocab()),
    }
    return TokenTable(config, {"embeddings": (vectors @ axes).astype(np.float16)}, tokenizer.to_str())
