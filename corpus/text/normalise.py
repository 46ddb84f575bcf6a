"""White space, on whole Arrow arrays."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from sentsift.arrays import Hashes, Mask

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
    is_irregular = pc.match_substring_regex(texts, f"  |{_ODD_SPACE}")
    regularised = pc.replace_substring_regex(texts.filter(is_irregular), f"[{SPACES}]+", " ")
    hashes = _hashes(texts)
    hashes[as_mask(is_irregular)] = _hashes(regularised)
    return hashes


def _hashes(texts: pa.Array) -> Hashes:
    data = texts.cast(pa.binary()).to_numpy(zero_copy_only=False)
    return np.fromiter(map(xxhash.xxh3_64_intdigest, data), np.uint64, len(data))
