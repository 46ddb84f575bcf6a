"""`Scanner`: where a bank's codes are scanned.

To add a scanner, write a class with these methods in a new module, and put an instance of it in `scanners.py`.
"""

from typing import Protocol

from sentsift.arrays import Floats, Ints
from sentsift.indexer.index.quantizer import Codes
from sentsift.indexer.placement import Placement
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.top_rows import TopRows
from sentsift.indexer.storage.store import Store


class Scanner(Protocol):
    """Scores codes for queries. One instance serves all banks and all threads."""

    reads_only_probes: bool
    """Whether `scan` reads no list but the probes. If not, it gets probes only when the scope is the whole bank."""

    def serves(self, placement: Placement) -> bool:
        """Whether this scanner is the one for a bank that was opened with this placement."""

    def load(self, store: Store) -> None:
        """Read the codes to where they will be scanned, so that the first search need not."""

    def codes(self, store: Store, scope: Scope, lists: Ints | None) -> Codes:
        """A copy of the codes of a small scope that is not empty, in the order of its ids.

        If `lists` are given, all its rows are in those.
        """

    def scan(self, store: Store, scope: Scope, rotated: Floats, depth: int, probes: Ints | None) -> list[TopRows]:
        """Find each query's best rows by the approximate scores of their codes.

        Args:
            store: The bank.
            scope: The rows that may be returned.
            rotated: The queries after the bank's rotation, as float32 (queries, width).
            depth: Each query gets the rows that score above its `depth`-th best.
            probes: The lists that each query must read, as (queries, lists) padded with -1, or None for all codes.

        Returns:
            Each query's rows, merged.
        """
