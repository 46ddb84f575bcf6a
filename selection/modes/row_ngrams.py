"""The n-grams of a bank's rows, and of examples, in batches that are bounded in bytes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from sentsift.arrays import Ints
from sentsift.corpus.text.ngrams import Ngrams
from sentsift.corpus.text.words import in_batches
from sentsift.encoders.neural.trainer_tokens import TrainerTokenizer
from sentsift.parallel import in_parallel
from sentsift.selection.origin import Origin, batches_of

WORDED_CHARACTERS = 100_000
"""The wording of a longer text is judged by this much of it. Hashing takes some 50 bytes for each character."""


@dataclass(frozen=True)
class NgramMaker:
    """Makes them on every core: of words and signs, or if there is a tokenizer, of its tokens."""

    tokenizer: TrainerTokenizer | None = None

    def of_rows(self, rows: Origin, ids: Ints) -> Iterator[Ngrams]:
        """Batch by batch, and in order."""

        def ngrams_of_part(part: slice) -> list[Ngrams]:
            return list(map(self._of_beginnings, in_batches(rows.texts(ids[part]))))

        return chain.from_iterable(in_parallel(ngrams_of_part, batches_of(rows, ids)))

    def of_texts(self, texts: Sequence[str]) -> Iterator[Ngrams]:
        return in_parallel(self._of_beginnings, in_batches(texts))

    def _of_beginnings(self, texts: Sequence[str]) -> Ngrams:
        beginnings = [text[:WORDED_CHARACTERS] for text in texts]
        if self.tokenizer is None:
            return Ngrams.of(beginnings)
        return Ngrams.of_tokens(self.tokenizer.token_ids(beginnings))
