"""Cutting a multilingual vocabulary down to the scripts of a sample, so that its table is small and quick to make."""

import json
from collections.abc import Sequence

import model2vec_rs
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from tokenizers import Tokenizer

from sentsift.arrays import Ints, Mask
from sentsift.encoders.static.table import MAX_TOKENS

LARGE_VOCABULARY = 100_000
"""A smaller vocabulary is kept whole."""
COMMON_PIECES = 20_000
"""How many pieces of each script are kept although the sample lacks them."""

_SCRIPTS = "Latin Han Cyrillic Arabic Greek Hebrew Hangul Hiragana Katakana Thai Devanagari Bengali Tamil".split()  # noqa: SIM905
_NO_LETTERS = r"^▁?(\PL|\d{2})?$"
"""A piece of at most one character that is no letter, or of two digits. ▁ marks the start of a word."""


def prune_vocabulary(tokenizer: Tokenizer, sample: Sequence[str]) -> tuple[Tokenizer, Ints]:
    """Cut a large Unigram vocabulary down to Latin and the sample's scripts. Any other is left as it is.

    Returns:
        The new tokenizer, and for each of its tokens the id that it had in the old one.
    """
    content = json.loads(tokenizer.to_str())
    model = content["model"]
    if model["type"] != "Unigram" or len(model["vocab"]) < LARGE_VOCABULARY or not sample:
        return tokenizer, np.arange(tokenizer.get_vocab_size())

    pieces = pa.array([piece for piece, _score in model["vocab"]])
    sample_tokens, _offsets = model2vec_rs.Tokenizer.from_str(tokenizer.to_str()).tokenize(sample, MAX_TOKENS)
    keep = _pieces_to_keep(pieces, sample_tokens)
    # The special tokens come first. Keeping all up to the unknown token leaves their ids as they are.
    unknown_id = model["unk_id"]
    keep[: unknown_id + 1] = True
    kept_tokens = np.flatnonzero(keep)

    model["vocab"] = [model["vocab"][token] for token in kept_tokens]
    content["added_tokens"] = [token for token in content["added_tokens"] if token["id"] <= unknown_id]
    content["post_processor"] = None  # it only adds special tokens, which a table does not use
    return Tokenizer.from_str(json.dumps(content)), kept_tokens


def _pieces_to_keep(pieces: pa.Array, sample_tokens: NDArray[np.int32]) -> Mask:
    """Those of the sample, the common ones and single characters of each script in use, and punctuation."""
    keep = np.zeros(len(pieces), bool)
    keep[sample_tokens] = True
    for script in _SCRIPTS:
        of_script = np.flatnonzero(pc.match_substring_regex(pieces, _only_letters_of(script)))
        if script == "Latin" or keep[of_script].any():
            keep[of_script[:COMMON_PIECES]] = True  # a Unigram vocabulary lists the commonest first
            keep[of_script] |= np.asarray(pc.utf8_length(pieces.take(of_script))) == 1
    keep |= np.asarray(pc.match_substring_regex(pieces, _NO_LETTERS))
    return keep


def _only_letters_of(script: str) -> str:
    """A pattern for a piece that has a character of this script, and no letter of another."""
    own = rf"\p{{{script}}}"
    own_or_no_letter = rf"[\PL{own}]"
    return f"^{own_or_no_letter}*{own}{own_or_no_letter}*$"
