"""The table of scanners."""

from sentsift.indexer.search.cpu import CpuScanner
from sentsift.indexer.search.dask import DaskScanner
from sentsift.indexer.search.gpu.scanner import GpuScanner
from sentsift.indexer.search.protocol import Scanner
from sentsift.indexer.storage.shard import Shard
from sentsift.indexer.storage.store import Store
from sentsift.parallel import in_parallel

SCANNERS: dict[str, Scanner] = {"dask": DaskScanner(), "gpu": GpuScanner(), "cpu": CpuScanner()}
"""A bank gets the first that serves its placement. The last serves any."""


def scanner_for(store: Store) -> Scanner:
    return next(scanner for scanner in SCANNERS.values() if scanner.serves(store.placement))


def preload(store: Store) -> None:
    """Check and open every file of a bank, and load its codes where they are scanned.

    From then on the store answers even if the files that it holds are deleted. A damaged file raises `BankError`.
    """
    list(in_parallel(Shard.open_rows, store.shards))
    store.index.load()
    scanner_for(store).load(store)
