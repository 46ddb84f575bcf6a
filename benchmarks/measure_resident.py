"""Print the bytes of memory that a bank takes for each row, once it has been searched: measure_resident.py BANK

That is the anonymous memory and the mapped codes after a search of every shard, less that with only the encoder
loaded. Mapped text does not count, since a search needs little of it. It needs a process of its own, and Linux.
"""

import re
import sys
from pathlib import Path

import numpy as np

from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Search
from sentsift.indexer.storage.store import Store


def resident_bytes() -> int:
    anonymous = re.findall(r"RssAnon:\s+(\d+)", Path("/proc/self/status").read_text())
    codes = re.findall(r"\.faiss\n.*?\nRss:\s+(\d+)", Path("/proc/self/smaps").read_text(), re.DOTALL)
    return 1024 * sum(map(int, anonymous + codes))


def main() -> None:
    store = Store.open(Path(sys.argv[1]))
    query = store.encoder.encode(["a question about the weather"])
    store.texts(np.array([0]))
    before = resident_bytes()
    Search(store, Scope(store), query).best(np.array([10]))
    store.texts(np.array([shard.first_id for shard in store.shards]))
    print((resident_bytes() - before) / store.rows)


if __name__ == "__main__":
    main()
