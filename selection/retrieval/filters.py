"""What keeps a candidate out: its length, quoting an excluded text, or being too like an example or a better row."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import (
    NO_HASHES,
    NO_IDS,
    Hashes,
    Ints,
    KeySet,
    first_positions,
    narrowed,
    repeats_by_sorting,
    run_starts,
)
from sentsift.corpus.text import near_duplicates
from sentsift.corpus.text.copies import copy_keys
from sentsift.corpus.text.near_duplicates import NO_SKETCHES, Sketches
from sentsift.indexer.search.scope import Lengths
from sentsift.indexer.storage.row_cache import RowPositions
from sentsift.parallel import in_parallel
from sentsift.progress import progress
from sentsift.selection.origin import batches_of
from sentsift.selection.request import Request
from sentsift.selection.retrieval.blocklist import RowBlocklist
from sentsift.selection.retrieval.near_copies import NearKeys, later_near_copies, later_near_duplicates
from sentsift.selection.rows import Rows

NOT_RANKED = -1


class FilterResult(IntEnum):
    """The first filter that a row fails. The names, in lower case, are the keys of a summary's `removed`."""

    PASSED = 0
    LENGTH = 1
    EXCLUDED = 2
    EXAMPLES = 3
    COPIES = 4
    NEAR_COPIES = 5


FilterResults = NDArray[np.int8]
"""A `FilterResult` for each row."""


@dataclass(frozen=True)
class _ExaminedBatch:
    """What can be told of some rows from their own texts, without comparing them with each other."""

    results: FilterResults
    hashes: Hashes
    """(rows,): equal for rows that are copies."""
    near_keys: Hashes
    """Row after row, of the rows that passed. There are none if near-copies are allowed."""
    near_key_counts: Ints
    """(rows,)"""
    sketches: Sketches
    """Of the long rows among those."""
    sketched_ids: Ints


class Filters:
    """A request's filters. Each row is read and hashed once, however often a deepening search offers it."""

    def __init__(self, request: Request, rows: Rows) -> None:
        self._request = request
        self._rows = rows
        self._lengths = Lengths(request.min_words, request.max_words)
        examples = [example.text for example in request.examples] if request.exclude_examples else []
        self._examples = RowBlocklist(examples, (), rows.store.manifest, rows.has_parts)
        self.excluded = RowBlocklist(request.unlike, request.exclude, rows.store.manifest, rows.has_parts)

        # What is known of each row that has been examined, at the position that `_examined` gives it.
        self._examined = RowPositions()
        self._results: FilterResults = np.empty(0, np.int8)
        self._hashes = NO_HASHES
        self._near_keys = NearKeys()
        self._sketches = NO_SKETCHES
        self._sketched_ids = NO_IDS

    def judge(self, ids: Ints) -> FilterResults:
        """Judge distinct rows, given best first. Of two that are copies or near-copies, the later one fails."""
        self._examine(np.sort(self._examined.missing(ids)))
        positions = self._examined.of(ids)
        results = self._results[positions]
        if self._request.dedupe != "off":
            self._mark_copies(results, positions)
        if self._request.dedupe == "near-copies" and len(ids) > 0:
            self._mark_near_copies(results, positions)
        return results

    def _mark_copies(self, results: FilterResults, positions: Ints) -> None:
        passing = np.flatnonzero(results == FilterResult.PASSED)
        hashes = self._hashes[positions[passing]]
        # Few rows have a copy, and finding those first takes much less memory than ordering them all.
        has_copy = KeySet(repeats_by_sorting(hashes.copy())).contains(hashes)
        alike = passing[has_copy]
        results[alike] = FilterResult.COPIES
        results[alike[first_positions(hashes[has_copy].view(np.int64))]] = FilterResult.PASSED

    def _mark_near_copies(self, results: FilterResults, positions: Ints) -> None:
        passing = np.flatnonzero(results == FilterResult.PASSED)
        rank_by_position = np.full(len(self._examined), NOT_RANKED, positions.dtype)
        rank_by_position[positions[passing]] = passing
        keys, key_positions = self._near_keys.shared(is_wanted=rank_by_position != NOT_RANKED)
        results[later_near_copies(keys, rank_by_position[key_positions])] = FilterResult.NEAR_COPIES

        ranks = rank_by_position[self._examined.of(self._sketched_ids)]
        sketched = np.flatnonzero((ranks != NOT_RANKED) & (results[ranks] == FilterResult.PASSED))
        sketched = sketched[np.argsort(ranks[sketched])]
        results[ranks[sketched[later_near_duplicates(self._sketches[sketched])]]] = FilterResult.NEAR_COPIES

    def _examine(self, ids: Ints) -> None:
        """Read rows that are new, and remember what was found."""
        results = [self._results]
        hashes = [self._hashes]
        sketches = [self._sketches]
        sketched_ids = [self._sketched_ids]
        id_batches = (ids[part] for part in batches_of(self._rows, ids))
        with progress("Filtering", len(ids)) as advance:
            for batch in in_parallel(self._examine_batch, id_batches):
                results.append(batch.results)
                hashes.append(batch.hashes)
                self._near_keys.add(batch.near_keys, batch.near_key_counts)
                sketches.append(batch.sketches)
                sketched_ids.append(batch.sketched_ids)
                advance(len(batch.results))
        self._results = np.concatenate(results)
        self._hashes = np.concatenate(hashes)
        self._sketches = np.concatenate(sketches)
        self._sketched_ids = np.concatenate(sketched_ids)
        self._examined.add(ids)

    def _examine_batch(self, ids: Ints) -> _ExaminedBatch:
        rows = self._rows.read(ids)
        keys = copy_keys(rows.texts)

        # From the last filter to the first, so that the first that a row fails is the one that stays.
        results = np.full(len(ids), FilterResult.PASSED, np.int8)
        for result, blocklist in [(FilterResult.EXAMPLES, self._examples), (FilterResult.EXCLUDED, self.excluded)]:
            results[blocklist.blocks(rows, keys)] = result
        results[~self._lengths.allow(keys.words)] = FilterResult.LENGTH

        if self._request.dedupe == "near-copies":
            needs_near_keys = results == FilterResult.PASSED
        else:
            needs_near_keys = np.zeros(len(ids), bool)
        needed = np.flatnonzero(needs_near_keys[keys.near_text])
        needed = needed[np.argsort(keys.near_text[needed], kind="stable")]
        # Leaving out any word of "no no no" gives one key, which a long row could hold thousands of times.
        needed = needed[run_starts(keys.near[needed]) | run_starts(keys.near_text[needed])]
        near_key_counts = np.bincount(keys.near_text[needed], minlength=len(ids))
        long_rows = np.flatnonzero(needs_near_keys & (keys.words >= near_duplicates.FEWEST_WORDS))
        return _ExaminedBatch(
            results=results,
            hashes=keys.whole,
            near_keys=keys.near[needed],
            near_key_counts=narrowed(near_key_counts),
            sketches=near_duplicates.sketches_of([rows.bodies[row] for row in long_rows]),
            sketched_ids=ids[long_rows],
        )
