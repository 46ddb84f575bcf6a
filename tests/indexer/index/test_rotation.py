"""Our rotation and our file header, against FAISS's own."""

import faiss
import numpy as np
import pytest
import toys

from sentsift import Bank
from sentsift.indexer.index import hadamard, rotation


def faiss_index(dimensions):
    try:
        return faiss.index_factory(dimensions, "HRk1,Flat", faiss.METRIC_INNER_PRODUCT)
    except RuntimeError:
        pytest.skip("this FAISS lacks the rotation to compare with")


@pytest.mark.parametrize("dimensions", [1, 32, 64, 100, 192, 256, 300, 384, 768, 1024, 1088])
def test_the_rotation_in_numpy_equals_that_of_faiss_to_the_bit(dimensions):
    index = faiss_index(dimensions)
    vectors = np.random.default_rng(dimensions).normal(size=(600, dimensions)).astype(np.float32)
    ours = hadamard.rotate(vectors, rotation.rotated_width(dimensions), seed=1)
    assert np.array_equal(ours, index.chain.at(0).apply(vectors))


def test_an_index_file_has_the_bytes_that_faiss_writes(tmp_path):
    index = faiss_index(100)
    vectors = np.random.default_rng(0).normal(size=(5, 100)).astype(np.float32)
    index.add(vectors)
    faiss.write_index(index, str(tmp_path / "theirs.faiss"))

    inner = rotation.read_inner_index(tmp_path / "theirs.faiss")
    assert np.array_equal(inner.reconstruct_n(), rotation.rotate(vectors))
    assert bytes(rotation.serialise_index(inner, 100)) == (tmp_path / "theirs.faiss").read_bytes()


def test_a_faiss_without_the_rotation_builds_the_same_bank_and_finds_the_same_rows(tmp_path, encoder, monkeypatch):
    def built(name):
        bank = Bank.from_texts(toys.sentences("cook", 300), tmp_path / name, encoder=encoder)
        (index_file,) = (tmp_path / name).rglob("*.faiss")
        return index_file.read_bytes(), bank.select(toys.examples("cook"), 20).table

    with_rotation = built("with")
    monkeypatch.setattr(rotation, "_rotating_index", lambda dimensions: None)
    assert built("without") == with_rotation
