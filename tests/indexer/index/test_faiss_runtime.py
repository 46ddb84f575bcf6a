"""faiss-gpu 1.15 lacks what faiss-cpu has. scripts/check_dependencies.py runs these tests with the real one."""

import faiss
import pytest
import toys

from sentsift import Bank

SAMPLE = toys.ROOT / "tests/samples/v1/bank"


@pytest.fixture
def older_faiss(monkeypatch):
    """Make this FAISS refuse to read the rotation."""
    read_index = faiss.read_index

    def read_unless_rotated(*arguments):
        index = read_index(*arguments)
        if isinstance(index, faiss.IndexPreTransform):
            raise RuntimeError('fourcc ("HR64") not recognized')
        return index

    def make_older():
        monkeypatch.setattr(faiss, "read_index", read_unless_rotated)

    return make_older


def test_a_bank_of_the_first_release_gives_the_rows_that_it_gave(older_faiss):
    """The ids and scores are those of the sample's stored selection."""
    older_faiss()
    rows = Bank.open(SAMPLE).select([("a good film", "film"), ("ten", "number")], 3, mode="blend").table
    assert rows["id"].to_pylist() == [0, 2, 5]
    assert rows["score"].to_pylist() == pytest.approx([0.133443, -0.280034, -0.415797], abs=1e-5)
