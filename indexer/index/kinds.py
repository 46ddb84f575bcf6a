"""The table of index kinds. Importing it loads neither NumPy nor FAISS, so the shell can list the names."""

from typing import TYPE_CHECKING, Literal

from sentsift.registry import Registry

if TYPE_CHECKING:
    from sentsift.indexer.index.protocol import IndexKind

INDEX_KINDS: "Registry[type[IndexKind]]" = Registry(
    "index",
    {
        "flat": "sentsift.indexer.index.flat:FlatIndex",  # every query scans every code
        "ivf": "sentsift.indexer.index.ivf:InvertedIndex",  # a query scans only some lists
    },
)
DEFAULT_INDEX = "flat"

if TYPE_CHECKING:
    IndexName = str
else:
    IndexName = Literal[tuple(INDEX_KINDS)]
