"""Texts that must not be returned, in every form that a row of the bank might have them in."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pyarrow as pa

from sentsift.arrays import Ints, Mask
from sentsift.corpus.text.copies import Copies, copy_keys
from sentsift.corpus.text.escapes import bare_forms
from sentsift.corpus.text.line_parts import cells_of
from sentsift.corpus.text.split import sentences_of
from sentsift.corpus.text.words import word_counts
from sentsift.indexer.storage.manifest import Manifest
from sentsift.selection.task import stored_forms

MIN_SENTENCE_WORDS = 4
"""On a bank that is not split, a shorter sentence of a longer text, such as "Thanks.", blocks nothing."""


class Blocklist(Copies):
    """Blocks copies and near-copies of some texts: whole, sentence by sentence, cell by cell, and without escapes.

    With a bank's manifest, it also blocks them as that bank would have stored them.
    """

    def __init__(self, texts: Sequence[str], manifest: Manifest | None = None) -> None:
        self._manifest = manifest
        super().__init__(texts)

    def _forms(self, texts: Sequence[str]) -> list[str]:
        manifest = self._manifest
        bare, _ = bare_forms(texts)  # Escapes change where sentences end, and what is redacted.
        cells = cells_of(pa.array(texts, pa.large_string())).unique().to_pylist()
        forms = [*texts, *bare, *filter(None, cells)]
        if manifest is not None:
            forms = stored_forms(forms, manifest)
        if manifest is None or not manifest.split:
            # The rows may have been cut into sentences by other means, before they were indexed.
            sentences, _ = _long_sentences(forms)
            forms += sentences
        return forms

    def touches(self, texts: list[str]) -> Mask:
        """Whether each text, or a sentence of it, is blocked."""
        touched = self.blocks(copy_keys(texts))
        sentences, owners = _long_sentences(texts)
        touched[owners[self.blocks(copy_keys(sentences))]] = True
        return touched


def _long_sentences(texts: Sequence[str]) -> tuple[list[str], Ints]:
    """The longer sentences of those texts that have several, and the place of the text that each is from."""
    sentences, owners = sentences_of(texts)
    has_siblings = np.bincount(owners)[owners] > 1
    sentences = list(compress(sentences, has_siblings))
    owners = owners[has_siblings]
    is_long = word_counts(sentences) >= MIN_SENTENCE_WORDS
    return list(compress(sentences, is_long)), owners[is_long]
