"""Print the bytes of memory that a bank takes for each row, once it has been searched: measure_resident.py BANK

That is the anonymous memory after a search of every shard, less that with only the encoder loaded. Mapped text is
page cache, and does not count. It needs a process of its own, and Linux.
"""

import re
import sys
from pathlib import Path

import numpy as np

from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Search
from sentsift.indexer.storage.store import Store


def anonymous_bytes() -> int:
    status = Path("/proc/self/status").read_text()
    kibibytes = re.search(r"RssAnon:\s+(\d+)", status)[1]
    return int(kibibytes) * 1024


def main() -> None:
    store = Store.open(Path(sys.argv[1]))
    query = store.encoder.encode(["a question about the weather"])
    store.texts(np.array([0]))
    before = anonymous_bytes()
    Search(store, Scope(store), query).best(np.array([10]))
    store.texts(np.array([shard.first_id for shard in store.shards]))
    print((anonymous_bytes() - before) / store.rows)


if __name__ == "__main__":
    main()
