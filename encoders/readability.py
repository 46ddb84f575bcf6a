"""Whether an encoder knows the script that texts are written in."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tokenizers import Tokenizer

from sentsift.arrays import Mask
from sentsift.corpus.text.scripts import GLANCE, not_latin
from sentsift.devices import INSTALL, has_pytorch
from sentsift.encoders import options
from sentsift.encoders.protocol import Encoder
from sentsift.errors import EncoderError

REFUSED_UNREADABLE_SHARE = 0.3
WARNED_UNREADABLE_SHARE = 0.01


def check_readable(encoder: Encoder, sample: Sequence[str]) -> list[str]:
    """Refuse text that the encoder would turn into noise. Returns a warning if that is only a part of it."""
    unreadable_share = np.count_nonzero(~encoder.reads(sample)) / max(len(sample), 1)
    if unreadable_share < WARNED_UNREADABLE_SHARE:
        return []
    message = (
        f"The encoder cannot read {unreadable_share:.0%} of the rows, which are in Chinese or another script that it "
        f"does not know. {_multilingual_remedy()}"
    )
    if unreadable_share >= REFUSED_UNREADABLE_SHARE:
        raise EncoderError(message)
    return [message]


def _multilingual_remedy() -> str:
    """Say how to get an encoder that reads other scripts."""
    if not has_pytorch("sentence_transformers"):
        return f"{INSTALL}, and build the bank again: it then gets a multilingual encoder by itself."
    return f"Make a multilingual one with: sentsift encoder distil {options.MULTILINGUAL} CORPUS --out DIR"


def in_latin_script(texts: Sequence[str]) -> Mask:
    return ~not_latin(pa.array(texts, pa.large_string()))


def in_known_script(texts: Sequence[str], get_tokenizer: Callable[[], Tokenizer], unknown_id: int | None) -> Mask:
    """Whether each text is in Latin letters, or has at most a third of its first tokens unknown.

    The tokenizer is asked for only if some text is in another script, since it can be slow to make.
    """
    array = pa.array(texts, pa.large_string())
    is_other_script = not_latin(array)
    readable = ~is_other_script
    if is_other_script.any():
        beginnings = pc.utf8_slice_codeunits(array.filter(is_other_script), 0, GLANCE).to_pylist()
        encodings = get_tokenizer().encode_batch_fast(beginnings, add_special_tokens=False)
        readable[is_other_script] = [_is_mostly_known(encoding.ids, unknown_id) for encoding in encodings]
    return readable


def _is_mostly_known(tokens: list[int], unknown_id: int | None) -> bool:
    return unknown_id is None or 3 * tokens.count(unknown_id) <= len(tokens)
