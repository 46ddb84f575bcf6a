"""Texts as their bare letters, which stay the same whatever their case, spacing, punctuation, escapes and numbers.

"Janet's 16 ducks, or three" becomes `janets0ducksor0`. A *letter* here is a byte of UTF-8, so a Chinese character is
three of them. All that stands between two words as numbers and signs alone becomes one 0.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Ints, Mask
from sentsift.corpus.text.escapes import bare_forms
from sentsift.corpus.text.normalise import as_mask
from sentsift.corpus.text.text_bytes import Bytes

END = 0xFF
"""Follows each text. UTF-8 has no such byte."""
NUMBER = ord("0")
_KEPT_SPELLINGS = 2048

_NUMBER_WORDS = (
    r"\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|billion)\b"
)
# What is done to a text that is not ASCII. The last step makes words of scripts that have no spaces.
_BEYOND_ASCII = {
    r"[^\x00-\x7f\PN]|[〇零一二两三四五六七八九十百千万亿]": "0",
    "。": ".",
    r"[^\x00-\x7f\pL\pM]|[\x{FE00}-\x{FE0F}]": " ",
}
_UNSPACED_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{3}"
_SHOWN_WORD = re.compile(r"[\u3040-\u9fff]\s*|[^\s\u3040-\u9fff]+\s*")

_LETTER_OF_BYTE = np.arange(256, dtype=np.uint8)
_LETTER_OF_BYTE[: ord("a")] = 0
_LETTER_OF_BYTE[ord("z") + 1 : 0x80] = 0
_LETTER_OF_BYTE[ord("0") : ord("9") + 1] = NUMBER
_ENDS_CLAUSE = np.isin(np.arange(256), [*b".!?:\n\t", END])


class Words(NamedTuple):
    """Some texts' letters, cut into words. The END after each text counts as a word too."""

    letters: Bytes
    starts: Ints
    """(words,) Where each word starts among the letters."""
    starts_clause: Mask
    """(words,) A clause ends with a sentence, a line or a colon. An END is a clause by itself."""
    is_working: Mask
    """(words,) Whether each is on a line with an equals sign, in a text that has several of those signs."""


def letters_of(texts: Sequence[str]) -> Bytes:
    """The letters of all the texts, with an END after each."""
    mapped = _LETTER_OF_BYTE.take(_as_bytes(_folded(texts)))
    letters = mapped.compress(mapped != 0)
    return letters.compress(~_continues_number(letters))


def words_of(texts: Sequence[str]) -> Words:
    """The same letters as `letters_of` gives, with their words."""
    data = _as_bytes(_folded(texts, spaces_words=True))
    mapped = _LETTER_OF_BYTE.take(data)
    positions = _positions_of_letters(mapped)
    letters = mapped[positions]

    stands_alone = (letters == NUMBER) | (letters == END)
    starts_word = stands_alone.copy()
    starts_word[0] = True
    starts_word[1:] |= stands_alone[:-1] | (np.diff(positions) > 1)
    starts = np.flatnonzero(starts_word)

    marks = np.flatnonzero(_ENDS_CLAUSE.take(data[:-1]))
    is_within_number = (data[marks] == ord(".")) & (mapped[marks + 1] == NUMBER)
    starts_clause = letters[starts] == END
    starts_clause[0] = True
    starts_clause[np.searchsorted(positions[starts], marks[~is_within_number], "right")] = True
    return Words(letters, starts, starts_clause, _are_working(data, positions[starts]))


def shared_words(text: str, letters: bytes, shortest: int) -> str:
    """The words of a text, as written, that spell the longest start of these letters. It has the first `shortest`."""
    words, own_letters, word_of_letter = _spelling(text)
    start = own_letters.find(letters[:shortest])
    if start < 0:  # A word that is folded alone can come out differently.
        return text
    length = min(len(own_letters) - start, len(letters))
    is_alike = np.frombuffer(own_letters, np.uint8, length, start) == np.frombuffer(letters, np.uint8, length)
    length = int(np.argmin(np.append(is_alike, False)))
    return "".join(words[word_of_letter[start] : word_of_letter[start + length - 1] + 1]).strip()


@lru_cache(_KEPT_SPELLINGS)
def _spelling(text: str) -> tuple[list[str], bytes, Ints]:
    """A text's words as written, its letters, and the word that each letter is from."""
    (bare,) = _bare([text])
    words = _SHOWN_WORD.findall(bare)
    data = _as_bytes(_folded(words))
    mapped = _LETTER_OF_BYTE.take(data)
    mapped[data == END] = 0
    positions = _positions_of_letters(mapped)
    return words, mapped[positions].tobytes(), np.searchsorted(np.flatnonzero(data == END), positions)


def _are_working(data: Bytes, word_positions: Ints) -> Mask:
    signs = np.flatnonzero(data == ord("="))
    text_ends = np.flatnonzero(data == END)
    texts = np.searchsorted(text_ends, signs)
    signs = signs[np.bincount(texts)[texts] > 1]
    if len(signs) == 0:
        return np.zeros(len(word_positions), bool)
    line_ends = np.flatnonzero((data == END) | (data == ord("\n")))
    has_sign = np.bincount(np.searchsorted(line_ends, signs), minlength=len(line_ends)) > 0
    return np.asarray(has_sign[np.searchsorted(line_ends, word_positions)])


def _bare(texts: Sequence[str]) -> list[str]:
    bare = list(texts)
    for form, place in zip(*bare_forms(texts), strict=True):
        bare[place] = form
    return bare


def _folded(texts: Sequence[str], spaces_words: bool = False) -> pa.Array:
    """The texts in lower case, with no signs but those of ASCII, and no numbers but in its digits."""
    normalised = map(partial(unicodedata.normalize, "NFKC"), _bare(texts))
    folded = pa.array(list(map(str.casefold, normalised)), pa.large_string())
    is_other = ~as_mask(pc.string_is_ascii(folded))
    if is_other.any():
        others = folded.filter(is_other)
        for pattern, replacement in _BEYOND_ASCII.items():
            others = pc.replace_substring_regex(others, pattern, replacement)
        if spaces_words:
            others = pc.replace_substring_regex(others, _UNSPACED_WORD, r" \0 ")
        folded = pc.replace_with_mask(folded, is_other, others)
    return pc.replace_substring_regex(folded, _NUMBER_WORDS, "0")


def _as_bytes(texts: pa.Array) -> Bytes:
    end, nothing = pa.array([bytes([END]), b""], pa.large_binary())
    ended = pc.binary_join_element_wise(texts.cast(pa.large_binary()), end, nothing)
    _, offsets, data = ended.buffers()
    return np.frombuffer(data, np.uint8, int(np.frombuffer(offsets, np.int64)[len(ended)]))


def _positions_of_letters(mapped: Bytes) -> Ints:
    positions = np.flatnonzero(mapped)
    return positions.compress(~_continues_number(mapped[positions]))


def _continues_number(letters: Bytes) -> Mask:
    is_number: Mask = letters == NUMBER
    continues = np.zeros(len(letters), bool)
    continues[1:] = is_number[1:] & is_number[:-1]
    return continues
