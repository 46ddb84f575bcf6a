"""Documents to sentences, in English, Chinese and most other languages."""

import re
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sentencex

from sentsift.arrays import Ints
from sentsift.corpus.text.normalise import SPACES

GAPS = ("", " ", "\n", "\n\n")
"""What stands before a sentence in its document, simplified."""

# A line end also ends a sentence, unless the text was wrapped: it follows a comma or precedes lower case.
_PARAGRAPH_END = re.compile(r"\n(?<!,\n)(?![ \t]*[a-z])")
# sentencex takes quadratic time on unclosed Chinese quotes, so it gets bounded pieces, cut after a sentence
# where there is one.
_PIECE_CHARACTERS = 4000
_PIECE = re.compile(
    rf"(?s).{{1,{_PIECE_CHARACTERS}}}(?:\Z|(?:[。！？][”’」]?|[a-z]{{4}}[.!?]\s+(?=[A-Z])))"
    rf"|.{{1,{_PIECE_CHARACTERS}}}\s|.{{1,{_PIECE_CHARACTERS}}}"
)
_segment = partial(sentencex.segment, "en")  # its rules for English know Chinese punctuation too


class Sentences(NamedTuple):
    text: pa.Array
    record: Ints
    """Which document each sentence is from."""
    start: Ints
    """How many characters of the document come before it."""
    gap: Ints
    """An index into `GAPS`."""


def split_sentences(documents: pa.Array | pa.ChunkedArray) -> Sentences:
    """Cut every document into trimmed sentences. Only white space is lost."""
    cut = list(map(_split, documents.to_pylist()))
    pieces = pa.array(list(chain.from_iterable(cut)), pa.string())
    record = np.repeat(np.arange(len(cut)), np.fromiter(map(len, cut), np.int64, len(cut)))
    begun = pc.utf8_ltrim(pieces, SPACES)
    text = pc.utf8_rtrim(begun, SPACES)
    kept = _sizes(text) > 0

    # Gaps are measured in bytes from the start of the batch, and places in characters.
    first = (np.cumsum(_sizes(pieces)) - _sizes(begun))[kept]
    previous = np.roll(first + _sizes(text)[kept], 1)
    line_ends = np.flatnonzero(np.frombuffer(pieces.buffers()[2] or b"", np.uint8) == ord("\n"))
    breaks = (np.searchsorted(line_ends, first) - np.searchsorted(line_ends, previous)).clip(0, 2)
    gap = np.where(breaks > 0, breaks + 1, first > previous)
    lengths = _lengths(pieces)
    ends = np.cumsum(lengths)
    start = ends - _lengths(begun) - (ends - lengths)[np.searchsorted(record, record)]
    return Sentences(text.filter(kept), record[kept], start[kept], gap)


def _split(document: str) -> list[str]:
    """Pieces that join up to the document again."""
    paragraphs = [document]
    if document.find("\n", 0, -1) >= 0:
        ends = [match.end() for match in _PARAGRAPH_END.finditer(document)]
        paragraphs = list(map(document.__getitem__, map(slice, [0, *ends], [*ends, None])))
    if len(document) > _PIECE_CHARACTERS:
        paragraphs = list(chain.from_iterable(map(_PIECE.findall, paragraphs)))
    sentences = list(chain.from_iterable(map(_segment, paragraphs)))
    return sentences if sum(map(len, sentences)) == len(document) else paragraphs


def _lengths(texts: pa.Array) -> Ints:
    return np.asarray(pc.utf8_length(texts), np.int64)


def _sizes(texts: pa.Array) -> Ints:
    return np.asarray(pc.binary_length(texts), np.int64)
