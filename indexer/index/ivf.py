"""The inverted index: the same codes as a flat one's, sorted into lists, of which a query reads only some.

The codes are of the vectors themselves, and not of their differences from the lists' centroids. So a query that
reads all lists gets a flat bank's scores.
"""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import faiss
import numpy as np

from sentsift.arrays import Floats, Ints, ranges
from sentsift.indexer.bank_files import FileEntry, path_to_search
from sentsift.indexer.index import faiss_runtime
from sentsift.indexer.index.blocks import padded_sizes
from sentsift.indexer.index.centroids import ListCentroids, fit_lists
from sentsift.indexer.index.entries import IndexSpec, ListsEntry, Tuning
from sentsift.indexer.index.list_file import ListFile
from sentsift.indexer.index.list_reader import ListReader, blocks_in_list, list_sizes, rows_in_list
from sentsift.indexer.index.protocol import (
    Bitmap,
    FitSample,
    IndexFacts,
    IndexKind,
    OpenIndex,
    PackedCodes,
    Prober,
    SearchTrial,
)
from sentsift.indexer.index.quantizer import CENTROID_BITS, Codes
from sentsift.indexer.index.rotation import FaissIndex, read_inner_index
from sentsift.indexer.index.tuning import fit_probe_rules
from sentsift.indexer.mapped import mapped
from sentsift.indexer.markers import once
from sentsift.indexer.receipts import Receipt
from sentsift.progress import announce


class InvertedIndex(IndexKind):
    remedy = "To mend the lists, run reindex with --index ivf."

    def fitted(self, sample: FitSample) -> IndexSpec:
        marker = sample.scratch_folder() / "lists.json"
        lists = once(marker, ListsEntry, lambda: fit_lists(self.bank, sample))
        return replace(self.spec, lists=lists)

    def assign(self, rotated: Floats) -> Ints:
        return self._centroids.nearest(rotated)

    def build(self, codes: Codes, list_numbers: Ints) -> FaissIndex:
        coder = self.coder
        no_centroids = faiss.IndexFlatIP(coder.width)  # all shards share them, so they have a file of their own
        plain = faiss.IndexIVFPQ(
            no_centroids, coder.width, self._lists.count, coder.subspaces, CENTROID_BITS, faiss.METRIC_INNER_PRODUCT
        )
        coder.install_codebook(plain)
        plain.by_residual = False
        add_to_lists(plain, codes, list_numbers, np.arange(len(codes)))
        packed = faiss.IndexIVFPQFastScan(plain)
        packed.referenced_objects = [plain]  # it keeps pointers into the plain index
        return packed

    def tuned(self, trial: SearchTrial) -> IndexSpec:
        announce("Tuning the inverted index")
        rules = fit_probe_rules(self._centroids, trial)
        return replace(self.spec, lists=self._lists.model_copy(update={"rules": rules}))

    def load(self) -> None:
        _ = self._centroids

    def open(self, file: FileEntry) -> OpenIndex:
        """A file is read whole once, which shows where its lists are. From then on, only those that are needed are."""
        path = path_to_search(self.bank, file)
        receipt = Receipt(path, file.checksum, "lists")
        mapping = mapped(path)  # first, since a purge may delete the file while it is read
        whole = None
        if not (sizes := receipt.read()):
            whole = read_inner_index(path)
            sizes = list_sizes(whole).tobytes()
            receipt.keep(sizes)
        return ListReader(self, ListFile(path, mapping, np.frombuffer(sizes, np.int64), self.coder.code_bytes), whole)

    def prober(self) -> Prober:
        return partial(self._centroids.probes, self._lists.rules)

    def ranked_lists(self, rotated: Floats) -> Ints:
        return self._centroids.ranked(rotated)

    def search(
        self, index: FaissIndex, rotated: Floats, depth: int, probes: Ints | None, allowed: Bitmap | None
    ) -> tuple[Floats, Ints]:
        if probes is None:
            probes = np.tile(np.arange(index.nlist), (len(rotated), 1))
        selector = None if allowed is None else faiss.IDSelectorBitmap(allowed)
        return search_lists(index, rotated, depth, probes, selector)

    def packed_codes(self, index: FaissIndex) -> PackedCodes:
        stored = index.invlists
        sizes = list_sizes(index)
        lists = np.flatnonzero(sizes)
        sizes = sizes[lists]
        padded = padded_sizes(sizes)
        code_bytes = padded * self.coder.code_bytes
        rows = np.concatenate(list(map(partial(rows_in_list, stored), lists.tolist(), sizes.tolist())))
        blocks = np.concatenate(list(map(partial(blocks_in_list, stored), lists.tolist(), code_bytes.tolist())))
        positions = np.empty(index.ntotal, np.int64)
        positions[rows] = ranges(np.cumsum(padded) - padded, sizes)
        list_numbers = np.zeros(index.ntotal, np.int16)
        list_numbers[rows] = np.repeat(lists.astype(np.int16), sizes)
        return PackedCodes(blocks, positions, list_numbers)

    def facts(self) -> IndexFacts:
        return IndexFacts(
            lists=self._lists.count,
            tuning=[Tuning(**rule.model_dump(exclude={"weights"})) for rule in self._lists.rules],
            gpu_search="faiss" if faiss_runtime.has_gpu_indexes() else "pytorch",
        )

    @property
    def _lists(self) -> ListsEntry:
        assert self.spec.lists is not None, "only `fitted` may be called before there are lists"
        return self.spec.lists

    @cached_property
    def _centroids(self) -> ListCentroids:
        return ListCentroids(self.bank, self._lists)


def add_to_lists(index: FaissIndex, codes: Codes, list_numbers: Ints, ids: Ints) -> None:
    """Add finished codes to a FAISS inverted index, each to the list that is given for it."""
    # FAISS wants each code to start with its list's number, in as few little-endian bytes as the index needs.
    number_bytes = list_numbers.astype("<u4").view(np.uint8).reshape(-1, 4)
    prefixes = number_bytes[:, : index.coarse_code_size()]
    index.add_sa_codes(np.hstack([prefixes, codes]), ids)


def search_lists(
    index: FaissIndex, rotated: Floats, depth: int, probes: Ints, selector: Any = None
) -> tuple[Floats, Ints]:
    """Search each query's own lists in a FAISS inverted index. The arguments are those of `IndexKind.search`.

    This calls FAISS's C function, since its Python wrapper takes no selector, and only the index's own `nprobe`.
    """
    probes = np.ascontiguousarray(probes, np.int64)
    centroid_scores = np.zeros(probes.shape, np.float32)
    scores = np.empty((len(rotated), depth), np.float32)
    rows = np.empty((len(rotated), depth), np.int64)
    store_pairs = False
    index.search_preassigned_c(
        len(rotated),
        faiss.swig_ptr(rotated),
        depth,
        faiss.swig_ptr(probes),
        faiss.swig_ptr(centroid_scores),
        faiss.swig_ptr(scores),
        faiss.swig_ptr(rows),
        store_pairs,
        faiss.SearchParametersIVF(nprobe=probes.shape[1], sel=selector),
    )
    scores[rows < 0] = -np.inf
    return scores, rows
