"""Texts that must not be returned, in every form that a row of the bank might have them in."""

from collections.abc import Callable, Sequence
from operator import call
from typing import Any

import numpy as np
import pyarrow as pa

from sentsift.arrays import Mask
from sentsift.corpus.text.containment import Containment
from sentsift.corpus.text.copies import Copies, copy_keys
from sentsift.corpus.text.line_parts import cells_of
from sentsift.corpus.text.passages import HELD_CHARACTERS
from sentsift.corpus.text.words import CopyKeys, in_batches
from sentsift.indexer.storage.manifest import Manifest
from sentsift.parallel import in_parallel, with_checkpoints
from sentsift.selection.retrieval.forms import MIN_SENTENCE_WORDS, Forms, TracedCopies
from sentsift.selection.rows import RowTexts
from sentsift.selection.task import stored_forms


class Blocklist(Copies):
    """Blocks copies and near-copies of some texts: whole, sentence by sentence, cell by cell, and without escapes.

    With a bank's manifest, it also blocks them as that bank would have stored them.
    """

    def __init__(self, texts: Sequence[str], manifest: Manifest | None = None) -> None:
        self._manifest = manifest
        super().__init__(texts)

    def _forms(self, texts: Sequence[str]) -> list[str]:
        manifest = self._manifest
        forms = Forms.of(texts)
        # Even on a bank that is not split, the rows may have been cut into sentences before they were indexed.
        sentences = forms.sentences(0 if manifest and manifest.split else MIN_SENTENCE_WORDS)
        all_forms = forms.texts + sentences.texts
        return all_forms if manifest is None else stored_forms(all_forms, manifest, with_sentences=False)

    def touches(self, texts: list[str]) -> Mask:
        """Whether each text, or a sentence of it, is blocked."""
        touched = self.blocks(copy_keys(texts))
        sentences = Forms(texts, np.arange(len(texts))).all_sentences(MIN_SENTENCE_WORDS)
        touched[sentences.items[self.blocks(copy_keys(sentences.texts))]] = True
        return touched


class RowBlocklist:
    """Blocks a row that is a copy of one of some texts, or has one as a part, or quotes one that is a test item.

    Args:
        texts: Those whose copies are blocked.
        test_items: Those whose passages are blocked too.
        manifest: That of the rows' bank.
        has_parts: Whether the rows are documents or records.
    """

    def __init__(self, texts: Sequence[str], test_items: Sequence[str], manifest: Manifest, has_parts: bool) -> None:
        all_texts = [*test_items, *texts]
        # The two are made side by side, unless they are so large that the memory for that would matter.
        workers = None if sum(map(len, all_texts)) <= HELD_CHARACTERS else 1
        makers: list[Callable[[], Any]] = [
            lambda: passages_to_block(test_items),
            lambda: Blocklist(all_texts, manifest),
        ]
        quotes, copies = in_parallel(call, makers, workers) if test_items else map(call, makers)
        self._quotes: Containment = quotes
        self.copies: Blocklist = copies
        self._parts = TracedCopies.for_parts(Forms.of(all_texts)) if has_parts else None

    @property
    def key_bytes(self) -> int:
        return sum(keys.key_bytes for keys in (self.copies, self._parts, self._quotes) if keys is not None)

    def blocks(self, rows: RowTexts, keys: CopyKeys) -> Mask:
        """Whether each row is blocked. The keys are those of the rows' texts."""
        blocked = self.copies.blocks(keys) | self._quotes.is_quoted_in(rows.wholes)
        if self._parts is not None:
            copied_parts, _ = self._parts.of(rows.parts)
            blocked[rows.part_rows[copied_parts]] = True
        return blocked


def passages_to_block(items: Sequence[str]) -> Containment:
    """Those of the items, and of the cells of any that are rows of a table."""
    batches = with_checkpoints(in_batches(items))
    cells = [cell for batch in batches for cell in cells_of(pa.array(batch, pa.large_string()))[0]]
    return Containment([*items, *cells])
