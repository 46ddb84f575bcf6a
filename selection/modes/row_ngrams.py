"""The n-grams of a bank's rows, and of examples, in batches that are bounded in bytes."""

from collections.abc import Iterator, Sequence
from itertools import chain

from sentsift.arrays import Ints
from sentsift.corpus.text.ngrams import Ngrams
from sentsift.corpus.text.words import in_batches
from sentsift.parallel import in_parallel
from sentsift.selection.origin import Origin, batches_of

WORDED_CHARACTERS = 100_000
"""The wording of a longer text is judged by this much of it. Hashing takes some 50 bytes for each character."""


def ngrams_of_rows(rows: Origin, ids: Ints) -> Iterator[Ngrams]:
    """The rows' n-grams, batch by batch and in order. They are made on every core."""

    def ngrams_of_part(part: slice) -> list[Ngrams]:
        return list(map(_of_beginnings, in_batches(rows.texts(ids[part]))))

    return chain.from_iterable(in_parallel(ngrams_of_part, batches_of(rows, ids)))


def ngrams_of_texts(texts: Sequence[str]) -> Iterator[Ngrams]:
    """The same for texts that are in memory."""
    return in_parallel(_of_beginnings, in_batches(texts))


def _of_beginnings(texts: Sequence[str]) -> Ngrams:
    return Ngrams.of([text[:WORDED_CHARACTERS] for text in texts])
