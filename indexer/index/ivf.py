"""The inverted index: the same codes as a flat one's, sorted into lists, of which a query reads only some.

The codes are of the vectors themselves, and not of their differences from the lists' centroids. So a query that
reads all lists gets a flat bank's scores.
"""

from dataclasses import replace
from functools import cached_property, partial

import faiss
import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.indexer.bank_files import FileEntry, path_to_search
from sentsift.indexer.index import faiss_runtime
from sentsift.indexer.index.centroids import ListCentroids, fit_lists
from sentsift.indexer.index.entries import IndexSpec, ListsEntry, Tuning
from sentsift.indexer.index.list_file import ListFile
from sentsift.indexer.index.open_index import OpenIndex
from sentsift.indexer.index.protocol import FitSample, IndexFacts, IndexKind, Prober, SearchTrial
from sentsift.indexer.index.quantizer import CENTROID_BITS, Codes
from sentsift.indexer.index.rotation import FaissIndex
from sentsift.indexer.index.tuning import fit_probe_rules
from sentsift.indexer.markers import once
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

    def open(self, file: FileEntry, rows: int) -> OpenIndex:
        return ListFile(self.coder, path_to_search(self.bank, file), file.checksum)

    def prober(self) -> Prober:
        return partial(self._centroids.probes, self._lists.rules)

    def ranked_lists(self, rotated: Floats) -> Ints:
        return self._centroids.ranked(rotated)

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
