"""Redacting personal details (--redact), and finding rows that are mostly not words (--drop-non-words)."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Mask
from sentsift.corpus.text.normalise import as_mask

# Only Latin letters count. Chinese puts no space before an address, so the words before it would be redacted too.
_EMAIL = r"[\p{Latin}0-9._%+'\-]+@[\p{Latin}0-9\-]+(?:\.[\p{Latin}0-9\-]+)*\.[A-Za-z]{2,}"
# Nine digits, with up to three separators after each. Only a text that has these is searched for cards and phones.
_NINE_DIGITS = r"(?:[0-9][\pZ\s().\-–]{0,3}){9}"
# The first and last lines refuse a match inside a longer word or number, such as 3.14159265358979.
_CARD_OR_PHONE = re.compile(
    r"""(?<![0-9A-Za-z])(?<![0-9][.,])(?:
        (?P<card> [0-9]{4}(?: (?:[\s–-]?[0-9]{4}){3} | [\s–-]?[0-9]{6}[\s–-]?[0-9]{4,5} ) )  # 4-4-4-4, 4-6-4 or 4-6-5
      | \+[0-9]{1,3}[\s.–-]?(?:\([0-9]{1,4}\)[\s.–-]?)?[0-9](?:[\s.–-]?[0-9]){6,11}  # with a country code
      | (?:1[\s.–-])?(?:\([0-9]{3}\)\s?|[0-9]{3}[\s.–-])[0-9]{3}[\s.–-][0-9]{4}  # North America
      | [2-9][0-9]{2}[2-9][0-9]{6}  # North America, with no separators
      | 1[3-9][0-9][\s–-]?[0-9]{4}[\s–-]?[0-9]{4}  # Chinese mobile
      | \(?0[1-9][0-9]{0,3}\)?[\s–-][0-9]{3,4}[\s–-]?[0-9]{3,4}  # national, with a leading 0
    )(?![0-9A-Za-z]|[.,][0-9])""",
    re.VERBOSE,
)


def redact(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Replace e-mail addresses, card numbers and phone numbers by [EMAIL], [CARD] and [PHONE]."""
    if isinstance(texts, pa.ChunkedArray):
        texts = texts.combine_chunks()
    return _redact_numbers(_redact_addresses(texts))


def mostly_words(texts: pa.Array) -> Mask:
    """For each text, whether at least half of its characters are letters or their accents, not counting spaces.

    Tabs and line ends do count, as characters that are not letters.
    """
    letters = pc.utf8_length(pc.replace_substring_regex(texts, r"[^\pL\pM]+", ""))
    non_spaces = pc.subtract(pc.utf8_length(texts), pc.count_substring(texts, " "))
    return as_mask(pc.greater_equal(pc.multiply(letters, 2), non_spaces))


def _redact_addresses(texts: pa.Array) -> pa.Array:
    has_at_sign = pc.match_substring(texts, "@")
    redacted = pc.replace_substring_regex(texts.filter(has_at_sign), _EMAIL, "[EMAIL]")
    return pc.replace_with_mask(texts, has_at_sign, redacted)


def _redact_numbers(texts: pa.Array) -> pa.Array:
    # Arrow's regular expressions have no lookahead or lookbehind, so the few texts with enough digits go to Python's.
    has_many_digits = pc.match_substring_regex(texts, _NINE_DIGITS)
    redacted = [_CARD_OR_PHONE.sub(_replacement, text) for text in texts.filter(has_many_digits).to_pylist()]
    return pc.replace_with_mask(texts, has_many_digits, pa.array(redacted, texts.type))


def _replacement(number: re.Match[str]) -> str:
    """[PHONE] or [CARD]. Digits that look like a card but fail its checksum, such as four years, are left alone."""
    if number["card"] is None:
        return "[PHONE]"
    return "[CARD]" if _passes_luhn_check(number["card"]) else number["card"]


def _passes_luhn_check(number: str) -> bool:
    """Whether the last digit is the checksum that every card's number ends in."""
    digits = [int(character) for character in reversed(number) if character.isdigit()]
    doubled = [2 * digit for digit in digits[1::2]]
    digit_sums_of_doubled = [value // 10 + value % 10 for value in doubled]
    total = sum(digits[::2]) + sum(digit_sums_of_doubled)
    return total % 10 == 0
