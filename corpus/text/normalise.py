"""White space, on whole Arrow arrays."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from sentsift.arrays import Hashes, Mask
from sentsift.corpus.text.text_bytes import is_plain_ascii

# What Python calls white space, the last of which is U+3000, with the byte-order mark that is left by joining files
# and DOS's end-of-file mark.
SPACES = "".join(chr(point) for point in range(0x3001) if chr(point).isspace()) + "\ufeff\x1a"
_ODD_SPACE = "[" + SPACES.replace(" ", "") + "]"


def trim(texts: pa.Array) -> pa.Array:
    """Remove `SPACES` from both ends of each text."""
    return pc.utf8_trim(texts, SPACES)


def as_mask(flags: pa.Array) -> Mask:
    """An Arrow condition as a NumPy one. A missing value is false."""
    return np.array(pc.fill_null(flags, False), bool)


def spacing_hashes(texts: pa.Array) -> Hashes:
    """Hash trimmed texts so that runs of white space of any kind and length are alike."""
    suspects = np.flatnonzero(~is_plain_ascii(texts))
    irregular = suspects[as_mask(pc.match_substring_regex(texts.take(suspects), f"  |{_ODD_SPACE}"))]
    hashes = _hashes(texts)
    hashes[irregular] = _hashes(pc.replace_substring_regex(texts.take(irregular), f"[{SPACES}]+", " "))
    return hashes


def _hashes(texts: pa.Array) -> Hashes:
    data = texts.cast(pa.binary()).to_numpy(zero_copy_only=False)
    return np.fromiter(map(xxhash.xxh3_64_intdigest, data), np.uint64, len(data))
