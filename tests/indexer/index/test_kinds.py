"""What every kind of index must do, whatever its arrangement of the codes."""

from types import SimpleNamespace

import numpy as np
import pytest

from sentsift.arrays import unit
from sentsift.indexer.bank_files import write_shard_file
from sentsift.indexer.index.entries import IndexSpec
from sentsift.indexer.index.kinds import INDEX_KINDS
from sentsift.indexer.index.rotation import rotate, serialise_index
from sentsift.indexer.search.gpu import torch_scan


def build_shard(folder, name, rows, dimensions, halved=False):
    """Index random vectors, and return the fitted kind, the opened index and the codes that went into it."""
    rotated = rotate(unit(np.random.default_rng(0).normal(size=(rows, dimensions)).astype(np.float32)))
    sample = SimpleNamespace(bank_rows=rows, rotated=lambda count, _: rotated[:count], scratch_folder=lambda: folder)
    spec = INDEX_KINDS[name](folder, IndexSpec(name, dimensions, halved)).fitted(sample)
    kind = INDEX_KINDS[name](folder, spec)
    codes = kind.coder.codes(rotated)
    content = serialise_index(kind.build(codes, kind.assign(rotated)), dimensions)
    return kind, kind.open(write_shard_file(folder, 0, "faiss", content), rows), codes


@pytest.mark.parametrize("name", list(INDEX_KINDS))
@pytest.mark.parametrize(("rows", "dimensions"), [(1, 64), (33, 100), (1000, 256)])
def test_the_packed_codes_unpack_to_those_that_went_in(tmp_path, device, name, rows, dimensions):
    kind, index, codes = build_shard(tmp_path, name, rows, dimensions)
    packed = index.packed()
    unpacked = torch_scan.unpacked(packed.blocks, kind.coder.code_bytes, device)[packed.positions]
    assert np.array_equal(unpacked.cpu().numpy(), codes)


@pytest.mark.parametrize("name", list(INDEX_KINDS))
@pytest.mark.parametrize(("rows", "dimensions"), [(1, 64), (33, 100), (9000, 256)])
def test_any_rows_codes_are_those_that_went_in(tmp_path, name, rows, dimensions):
    _, index, codes = build_shard(tmp_path, name, rows, dimensions)
    chosen = np.sort(np.random.default_rng(0).permutation(rows)[: 1 + rows // 2])
    assert np.array_equal(index.codes(chosen, lists=None), codes[chosen])


@pytest.mark.parametrize("name", list(INDEX_KINDS))
def test_a_search_scores_the_selected_rows_as_their_centroids_do(tmp_path, name):
    kind, index, codes = build_shard(tmp_path, name, rows=500, dimensions=64)
    centroid_numbers = np.stack([codes & 15, codes >> 4], axis=2).reshape(len(codes), -1)
    decoded = kind.coder.centroids[centroid_numbers].reshape(len(codes), -1)
    query = decoded[:1]

    first_hundred = np.packbits(np.arange(500) < 100, bitorder="little")
    scores, positions = index.search(query, 100, None, first_hundred)
    assert sorted(positions[0]) == list(range(100))
    assert scores[0] == pytest.approx(decoded[positions[0]] @ query[0], abs=0.02)  # FAISS rounds its tables to 8 bits


@pytest.mark.parametrize("name", list(INDEX_KINDS))
@pytest.mark.parametrize(("dimensions", "halved"), [(1024, False), (256, True)])
def test_a_row_is_its_own_best_match_however_it_is_asked_for(tmp_path, name, dimensions, halved):
    kind, index, codes = build_shard(tmp_path, name, 200, dimensions, halved)
    centroid_numbers = np.stack([codes & 15, codes >> 4], axis=2).reshape(len(codes), -1)
    queries = kind.coder.centroids[centroid_numbers[:5]].reshape(5, -1)
    scores, rows = index.search(queries, 1, None, None)
    assert rows[:, 0].tolist() == list(range(5))
    assert scores[:, 0] == pytest.approx(np.vecdot(queries, queries), abs=0.02)

    (ranked_scores,), (ranked_rows,) = index.search(queries[:1], 4, None, None)
    scores, rows = index.search_one(queries[0], 200, ranked_scores[3], None, None)
    assert set(rows[scores > ranked_scores[3]]) == set(ranked_rows[:3])
