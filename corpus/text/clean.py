"""Optional cleaning: personal details, and lines that are mostly not words."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Mask
from sentsift.corpus.text.normalise import as_mask

# Letters of other scripts are left out of an address, since Chinese puts no space before one.
_EMAIL = r"[\p{Latin}0-9._%+'\-]+@[\p{Latin}0-9\-]+(?:\.[\p{Latin}0-9\-]+)*\.[A-Za-z]{2,}"
_MANY_DIGITS = r"(?:[0-9][\pZ\s().\-–]{0,3}){9}"
_NUMBER = re.compile(
    r"""(?<![0-9A-Za-z])(?<![0-9][.,])(?:
        (?P<card> [0-9]{4}(?: (?:[\s–-]?[0-9]{4}){3} | [\s–-]?[0-9]{6}[\s–-]?[0-9]{4,5} ) )
      | \+[0-9]{1,3}[\s.–-]?(?:\([0-9]{1,4}\)[\s.–-]?)?[0-9](?:[\s.–-]?[0-9]){6,11}  # with a country code
      | (?:1[\s.–-])?(?:\([0-9]{3}\)\s?|[0-9]{3}[\s.–-])[0-9]{3}[\s.–-][0-9]{4}  # North America
      | [2-9][0-9]{2}[2-9][0-9]{6}
      | 1[3-9][0-9][\s–-]?[0-9]{4}[\s–-]?[0-9]{4}  # Chinese mobile
      | \(?0[1-9][0-9]{0,3}\)?[\s–-][0-9]{3,4}[\s–-]?[0-9]{3,4}  # with a trunk prefix
    )(?![0-9A-Za-z]|[.,][0-9])""",
    re.VERBOSE,
)


def redact(texts: pa.Array) -> pa.Array:
    """Replace e-mail addresses, card numbers and phone numbers by [EMAIL], [CARD] and [PHONE]."""
    if isinstance(texts, pa.ChunkedArray):
        texts = texts.combine_chunks()
    addressed = pc.match_substring(texts, "@")
    texts = pc.replace_with_mask(
        texts, addressed, pc.replace_substring_regex(texts.filter(addressed), _EMAIL, "[EMAIL]")
    )
    numbered = pc.match_substring_regex(texts, _MANY_DIGITS)
    hidden = [_NUMBER.sub(_hide, text) for text in texts.filter(numbered).to_pylist()]
    return pc.replace_with_mask(texts, numbered, pa.array(hidden, texts.type))


def mostly_words(texts: pa.Array) -> Mask:
    """Whether at least half of a text's visible characters are letters."""
    letters = pc.utf8_length(pc.replace_substring_regex(texts, r"[^\pL\pM]+", ""))
    visible = pc.subtract(pc.utf8_length(texts), pc.count_substring(texts, " "))
    return as_mask(pc.greater_equal(pc.multiply(letters, 2), visible))


def _hide(number: re.Match[str]) -> str:
    if not number["card"]:
        return "[PHONE]"
    digits = [int(digit) for digit in reversed(number[0]) if digit.isdigit()]
    luhn = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return "[CARD]" if luhn % 10 == 0 else number[0]
