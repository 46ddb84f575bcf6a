"""What keeps a candidate out: its length, and being a copy or near-copy of something."""

import html
import re
from collections.abc import Sequence
from enum import IntEnum
from itertools import compress, pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sentsift.arrays import NO_HASHES, NO_IDS, Hashes, Ints, KeySet, Mask, changes, firsts, narrowed, slices
from sentsift.corpus.text.split import split_sentences
from sentsift.corpus.text.words import Copies, copy_keys, word_counts
from sentsift.indexer.storage.manifest import Manifest
from sentsift.parallel import in_parallel
from sentsift.progress import progress
from sentsift.scratch import HELD_BYTES, Scratch
from sentsift.selection.request import Request
from sentsift.selection.rows import Rows
from sentsift.selection.task import stored_forms

Verdicts = NDArray[np.int8]

MIN_PART_WORDS = 4
"""On a bank that is not split, a shorter sentence of a longer text, such as "Thanks.", bars nothing."""
MAX_SHARE_BITS = 4
"""Each share reads all keys again, so their number is bounded."""
# Brackets as the Penn Treebank writes them, and HTML entities, which some data sets have without the "&".
_ESCAPE = re.compile(r"-[lLrR][rRsScC][bB]-|&?#[0-9]{1,6};|&[A-Za-z]{2,8};|\b(?:quot|amp);")


class Verdict(IntEnum):
    """The first filter that a row fails. The names, in lower case, are the keys of a summary's `removed`."""

    PASSED = 0
    LENGTH = 1
    EXCLUDED = 2
    EXAMPLES = 3
    COPIES = 4
    NEAR_COPIES = 5


class Blocklist(Copies):
    """Texts in every form that a row might have them in: whole, by sentence, and with escapes undone."""

    def __init__(self, texts: Sequence[str], manifest: Manifest | None = None) -> None:
        forms = [*texts, *map(_unescaped, filter(_ESCAPE.search, texts))]
        forms = stored_forms(forms, manifest) if manifest else forms
        if not (manifest and manifest.split):  # its rows may have been cut into sentences by other means
            forms += _parts(forms)[0]
        super().__init__(forms)

    def touches(self, texts: list[str]) -> Mask:
        """Whether each text, or a sentence of it, is blocked."""
        touched, (parts, owners) = self.blocks(copy_keys(texts)), _parts(texts)
        touched[owners[self.blocks(copy_keys(parts))]] = True
        return touched


def _parts(texts: list[str]) -> tuple[list[str], Ints]:
    """The longer sentences of the texts that have several, and whose they are."""
    sentences = split_sentences(pa.array(texts, pa.large_string()))
    several = np.bincount(sentences.record)[sentences.record] > 1
    parts = sentences.text.filter(several).to_pylist()
    long = word_counts(parts) >= MIN_PART_WORDS
    return list(compress(parts, long)), sentences.record[several][long]


class Filters:
    """Reads and hashes each row once, however often a deepening search offers it."""

    def __init__(self, request: Request, rows: Rows) -> None:
        self._request, self._rows = request, rows
        examples = [example.text for example in request.examples] if request.exclude_examples else []
        self._examples = Blocklist(examples, rows.store.manifest)
        self.excluded = Blocklist([*request.exclude, *request.unlike], rows.store.manifest)
        # One entry for each row seen so far.
        self._ids, self._near_counts = NO_IDS, narrowed(NO_IDS)
        self._verdicts: Verdicts = np.empty(0, np.int8)
        self._whole = NO_HASHES
        self._near, self._batch_starts = Scratch(), [0]
        """Each batch's near-copy keys: `_near_counts` for each of its rows."""

    def judge(self, ids: Ints) -> Verdicts:
        """Judge distinct rows, given best first: of two that are copies, the later one fails."""
        self._examine(np.sort(ids[np.isin(ids, self._ids, assume_unique=True, invert=True)]))
        order = np.argsort(self._ids)
        seen = order[np.searchsorted(self._ids[order], ids)]
        verdicts = self._verdicts[seen]
        if self._request.dedupe != "off":
            passed = np.flatnonzero(verdicts == Verdict.PASSED)
            verdicts[passed] = Verdict.COPIES
            passed = passed[firsts(self._whole[seen[passed]].view(np.int64))]
            verdicts[passed] = Verdict.PASSED
        if self._request.dedupe == "near-copies":
            places = np.full(len(self._ids), -1)
            places[seen[passed]] = passed
            keys, owners = self._shared_keys()
            running = places[owners] >= 0
            verdicts[_near_copies(keys[running], places[owners[running]])] = Verdict.NEAR_COPIES
        return verdicts

    def _shared_keys(self) -> tuple[Hashes, Ints]:
        """The near-copy keys that occur more than once, and their rows' places among those seen."""
        shared, found = KeySet(_repeated(self._near)), [(NO_HASHES, NO_IDS)]
        for keys, (start, stop) in zip(self._near, pairwise(self._batch_starts), strict=True):
            places = np.flatnonzero(shared.contains(keys))
            owners = np.searchsorted(np.cumsum(self._near_counts[start:stop]), places, "right")
            found.append((keys[places], start + owners))
        keys, owners = map(np.concatenate, zip(*found, strict=True))
        return keys, owners

    def _examine(self, ids: Ints) -> None:
        parts = [(self._ids, self._verdicts, self._whole, self._near_counts)]
        with progress("Filtering", len(ids)) as advance:
            for part in in_parallel(self._examine_batch, (ids[rows] for rows in slices(len(ids), self._rows.batch))):
                parts.append(part[:4])
                self._near.append(part[4])
                self._batch_starts.append(self._batch_starts[-1] + len(part[0]))
                advance(len(part[0]))
        self._ids, self._verdicts, self._whole, self._near_counts = map(np.concatenate, zip(*parts, strict=True))

    def _examine_batch(self, ids: Ints) -> tuple[Ints, Verdicts, Hashes, Ints, Hashes]:
        request, keys = self._request, copy_keys(self._rows.texts(ids))
        inner = self._rows.inner_texts(ids)
        inner_keys = copy_keys(inner.texts)
        verdicts = np.zeros(len(ids), np.int8)
        for verdict, blocklist in (Verdict.EXAMPLES, self._examples), (Verdict.EXCLUDED, self.excluded):
            verdicts[blocklist.blocks(keys)] = verdict
            verdicts[inner.owners[blocklist.blocks(inner_keys)]] = verdict
        verdicts[(keys.words < (request.min_words or 0)) | (keys.words > (request.max_words or np.inf))] = (
            Verdict.LENGTH
        )
        needed = np.flatnonzero((verdicts == Verdict.PASSED)[keys.near_text] & (request.dedupe == "near-copies"))
        needed = needed[np.argsort(keys.near_text[needed], kind="stable")]
        return (
            ids,
            verdicts,
            keys.whole,
            narrowed(np.bincount(keys.near_text[needed], minlength=len(ids))),
            keys.near[needed],
        )


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: " " if match[0][0] == "-" else html.unescape("&" + match[0].lstrip("&")), text)


def _repeated(batches: Scratch) -> Hashes:
    """The keys that occur more than once. Many are sorted a share at a time, by their leading bits."""
    bits, found = min(MAX_SHARE_BITS, (batches.bytes // HELD_BYTES).bit_length()), []
    for share in range(1 << bits):
        keys = np.concatenate([NO_HASHES, *(keys[keys >> (64 - bits) == share] if bits else keys for keys in batches)])
        keys.sort()
        found.append(keys[~changes(keys)])
    return np.concatenate(found)


def _near_copies(keys: Hashes, rows: Ints) -> Ints:
    """The rows that a walk from first to last would drop for sharing a key with a row that it kept.

    Each round keeps the rows that come first under all their keys, and drops those that share a key with them.
    """
    order = np.lexsort((rows, keys))
    keys, rows = keys[order], rows[order]
    dropped = [NO_IDS]
    while len(keys):
        opens = changes(keys)
        leaders = rows[opens][np.cumsum(opens) - 1]
        waiting = np.isin(leaders, rows[rows != leaders])
        dropped.append(np.unique(rows[(rows != leaders) & ~waiting]))
        undecided = waiting & ~np.isin(rows, dropped[-1])
        keys, rows = keys[undecided], rows[undecided]
    return np.concatenate(dropped)
