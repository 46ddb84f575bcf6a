"""Which texts an English vocabulary cannot read. A tokenizer drops what it does not know without a word."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Mask

GLANCE = 300
"""The characters of a text that tell its script."""
MULTILINGUAL_SHARE = 0.05


def not_latin(texts: pa.Array) -> Mask:
    """Whether each text is mostly in another script."""
    found: Mask = ~np.array(pc.string_is_ascii(texts), bool)
    starts = pc.utf8_slice_codeunits(texts.filter(found), 0, GLANCE)
    foreign, latin = (
        np.asarray(pc.utf8_length(pc.replace_substring_regex(starts, unwanted, "")))
        for unwanted in (r"[\PL\p{Latin}]+", r"\P{Latin}+")
    )
    # A word takes about three times the characters in Latin letters that it does in Chinese.
    found[found] = 3 * foreign > latin
    return found


def is_multilingual(texts: Sequence[str], share: float = MULTILINGUAL_SHARE) -> bool:
    """Whether enough of the texts are in other scripts that an English model will not do."""
    return bool(not_latin(pa.array(texts, pa.large_string())).sum() > share * len(texts))
