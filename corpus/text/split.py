"""Documents to sentences, in English, Chinese and most other languages."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, pairwise
from operator import methodcaller
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sentencex

from sentsift.arrays import Ints, slices_by_weight
from sentsift.corpus.text.normalise import SPACES
from sentsift.parallel import with_checkpoints

GAPS = ("", " ", "\n", "\n\n")
"""What stands before a sentence in its document, simplified."""

# A line end also ends a sentence, unless the text was wrapped: it follows a comma or precedes lower case.
_PARAGRAPH_END = re.compile(r"\n(?<!,\n)(?![ \t]*[a-z])")

# sentencex takes quadratic time on unclosed Chinese quotes, so a long paragraph is given to it in chunks.
_CHUNK_CHARACTERS = 4000
_CHUNK = re.compile(
    rf"""
      .{{1,{_CHUNK_CHARACTERS}}} (?: \Z | [。！？][”’」]? | [a-z]{{4}}[.!?]\s+(?=[A-Z]) )  # to the end of a sentence
    | .{{1,{_CHUNK_CHARACTERS}}} \s  # or else of a word
    | .{{1,{_CHUNK_CHARACTERS}}}
    """,
    re.DOTALL | re.VERBOSE,
)
_BATCH_BYTES = 1 << 18
_trimmed = methodcaller("strip", SPACES)
_segment = partial(sentencex.segment, "en")  # its rules for English know Chinese punctuation too


class Sentences(NamedTuple):
    """The sentences of a batch of documents, in order. Each field has one entry for each sentence."""

    text: pa.Array
    record: Ints
    """Which document the sentence is from."""
    start: Ints
    """How many characters of the document come before it."""
    gap: Ints
    """An index into `GAPS`. It means nothing for a document's first sentence."""


def split_sentences(documents: pa.Array | pa.ChunkedArray) -> Sentences:
    """Cut every document into trimmed sentences. Only white space is lost."""
    pieces_by_document = list(chain.from_iterable(map(_split_documents, _in_batches(documents))))
    piece_counts = np.fromiter(map(len, pieces_by_document), np.int64, len(pieces_by_document))
    record = np.repeat(np.arange(len(piece_counts)), piece_counts)

    # A piece is a sentence with the white space around it, or white space alone.
    pieces = pa.array(list(chain.from_iterable(pieces_by_document)), pa.string())
    left_trimmed = pc.utf8_ltrim(pieces, SPACES)
    trimmed = pc.utf8_rtrim(left_trimmed, SPACES)
    trimmed_bytes = _byte_lengths(trimmed)
    is_sentence = trimmed_bytes > 0

    first_bytes = np.cumsum(_byte_lengths(pieces)) - _byte_lengths(left_trimmed)
    gap = _gaps(pieces, first_bytes[is_sentence], trimmed_bytes[is_sentence])
    start = _starts_in_documents(pieces, left_trimmed, record)
    return Sentences(trimmed.filter(is_sentence), record[is_sentence], start[is_sentence], gap)


def sentences_of(documents: Sequence[str]) -> tuple[list[str], Ints]:
    """Only the `text` and the `record` of `split_sentences`, which takes far less memory."""
    sentences: list[str] = []
    counts = []
    for document in with_checkpoints(documents):
        count_before = len(sentences)
        sentences += filter(None, map(_trimmed, _split_document(document)))
        counts.append(len(sentences) - count_before)
    return sentences, np.repeat(np.arange(len(documents)), counts)


def _in_batches(documents: pa.Array | pa.ChunkedArray) -> Iterator[list[str]]:
    parts = slices_by_weight(_byte_lengths(documents) + 1, _BATCH_BYTES)
    return (documents[part].to_pylist() for part in with_checkpoints(parts))


def _split_documents(documents: list[str]) -> list[list[str]]:
    return list(map(_split_document, documents))


def _split_document(document: str) -> list[str]:
    """Pieces that join up to the document again."""
    paragraphs = [document]
    has_inner_line_end = document.find("\n", 0, -1) >= 0
    if has_inner_line_end:
        ends = [match.end() for match in _PARAGRAPH_END.finditer(document)]
        paragraphs = [document[start:stop] for start, stop in pairwise([0, *ends, len(document)])]
    if len(document) > _CHUNK_CHARACTERS:
        paragraphs = list(chain.from_iterable(map(_CHUNK.findall, paragraphs)))
    sentences = list(chain.from_iterable(map(_segment, paragraphs)))
    is_complete = sum(map(len, sentences)) == len(document)  # if sentencex lost any text, its cuts are not used
    return sentences if is_complete else paragraphs


def _gaps(pieces: pa.Array, first_bytes: Ints, byte_lengths: Ints) -> Ints:
    """The index in `GAPS` of what precedes each sentence, given where the sentences lie in the pieces' bytes."""
    _, _, data = pieces.buffers()
    line_ends = np.flatnonzero(np.frombuffer(data or b"", np.uint8) == ord("\n"))
    previous_ends = np.roll(first_bytes + byte_lengths, 1)
    line_ends_between = np.searchsorted(line_ends, first_bytes) - np.searchsorted(line_ends, previous_ends)
    return np.select(
        [line_ends_between > 1, line_ends_between == 1, first_bytes > previous_ends],
        [GAPS.index("\n\n"), GAPS.index("\n"), GAPS.index(" ")],
        default=GAPS.index(""),
    )


def _starts_in_documents(pieces: pa.Array, left_trimmed: pa.Array, record: Ints) -> Ints:
    """How many characters of its document come before the text of each piece."""
    piece_lengths = _character_lengths(pieces)
    piece_ends = np.cumsum(piece_lengths)
    first_piece_of_document = np.searchsorted(record, record)
    document_starts = (piece_ends - piece_lengths)[first_piece_of_document]
    starts: Ints = piece_ends - _character_lengths(left_trimmed) - document_starts
    return starts


def _character_lengths(texts: pa.Array) -> Ints:
    return np.asarray(pc.utf8_length(texts), np.int64)


def _byte_lengths(texts: pa.Array) -> Ints:
    return np.asarray(pc.binary_length(texts), np.int64)
