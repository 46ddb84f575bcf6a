"""The flat index: a shard's codes in the order of their ids, all of which every query scans."""

from typing import Any

import faiss

from sentsift.arrays import NO_IDS, Floats, Ints
from sentsift.indexer.index.protocol import IndexKind, PackedCodes
from sentsift.indexer.index.quantizer import CENTROID_BITS, Codes
from sentsift.indexer.index.rotation import FaissIndex

QUERY_BLOCKS = 0x222
"""FAISS's notation for three blocks of two queries. Two fit AVX2's registers, where FAISS's default three do not."""


class FlatIndex(IndexKind):
    def build(self, codes: Codes, list_numbers: Ints) -> FaissIndex:
        plain = faiss.IndexPQ(self.coder.width, self.coder.subspaces, CENTROID_BITS, faiss.METRIC_INNER_PRODUCT)
        self.coder.install_codebook(plain)
        plain.add_sa_codes(codes)
        packed = faiss.IndexPQFastScan(plain)
        packed.qbs = QUERY_BLOCKS
        packed.referenced_objects = [plain]  # it keeps a pointer to the plain codes
        return packed

    def search(
        self, index: FaissIndex, rotated: Floats, depth: int, probes: Ints | None, selector: Any
    ) -> tuple[Floats, Ints]:
        parameters = None if selector is None else faiss.SearchParameters(sel=selector)
        scores, positions = index.search(rotated, depth, params=parameters)
        return scores, positions

    def packed_codes(self, index: FaissIndex) -> PackedCodes:
        blocks = faiss.rev_swig_ptr(index.codes.data(), index.codes.size())
        return PackedCodes(blocks, positions=slice(index.ntotal), list_numbers=NO_IDS)
