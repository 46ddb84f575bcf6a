"""White space, on whole Arrow arrays."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from sentsift.arrays import Hashes, Mask

# What Python calls white space, the byte-order mark left by joining files, and DOS's end-of-file mark.
SPACES = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\ufeff\x1a"
_ODD_SPACE = "[" + SPACES.replace(" ", "") + "]"


def trim(texts: pa.Array) -> pa.Array:
    return pc.utf8_trim(texts, SPACES)


def as_mask(flags: pa.Array) -> Mask:
    """An Arrow condition as a NumPy one. A missing value is false."""
    return np.array(pc.fill_null(flags, False), bool)


def spacing_hashes(texts: pa.Array) -> Hashes:
    """Hash trimmed texts so that runs of white space of any kind and length are alike."""
    irregular = pc.match_substring_regex(texts, f"  |{_ODD_SPACE}")
    regular = pc.replace_substring_regex(texts.filter(irregular), f"[{SPACES}]+", " ")
    hashes = _hashes(texts)
    hashes[as_mask(irregular)] = _hashes(regular)
    return hashes


def _hashes(texts: pa.Array) -> Hashes:
    data = texts.cast(pa.binary()).to_numpy(zero_copy_only=False)
    return np.fromiter(map(xxhash.xxh3_64_intdigest, data), np.uint64, len(data))
