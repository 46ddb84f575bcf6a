import numpy as np
import pyarrow as pa
import pytest
import toys

from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.textfile import TextFile, serialise_text

EDGES = [0, 1, 255, 256, 257, 65_791, 65_792, 200_000, 3 << 20, 0, 1]
"""A frame's header changes its shape at these sizes."""


@pytest.mark.parametrize("others", [[], toys.sentences("cook", 3000)], ids=["alone", "with a dictionary"])
@pytest.mark.parametrize(
    "texts", [["a" * size for size in EDGES], ["好" * 100, "é"], [""]], ids=["edges", "wide", "purged"]
)
def test_sizes_are_the_bytes_of_the_texts_however_well_they_compress(tmp_path, texts, others):
    texts = others + texts
    (tmp_path / "text").write_bytes(serialise_text(pa.table({"text": texts, "line": range(len(texts))})))
    rows = np.arange(len(texts))[::-1]
    assert TextFile(tmp_path / "text").sizes(rows).tolist() == [len(texts[row].encode()) for row in rows]


@pytest.mark.parametrize("others", [[], toys.sentences("cook", 3000)], ids=["alone", "with a dictionary"])
@pytest.mark.parametrize("batch_bytes", [1, 1000, 1 << 30])
def test_batches_give_the_texts_that_were_stored(tmp_path, others, batch_bytes):
    texts = ["skipped", "", "好" * 100, *("a" * size for size in EDGES), *others, "é", "", ""]
    (tmp_path / "text").write_bytes(serialise_text(pa.table({"text": texts, "line": range(len(texts))})))
    batches = list(TextFile(tmp_path / "text").text_batches(slice(1, len(texts)), batch_bytes))
    assert pa.concat_arrays(batches).to_pylist() == texts[1:]
    assert all(sum(map(len, batch.to_pylist()[:-1])) < batch_bytes for batch in batches)


def test_a_shard_stores_its_word_counts_and_a_purge_erases_them(tmp_path, bank_of):
    bank = bank_of(["the film", "it's a good film", "the " * 300, "one"])
    assert Store.open(tmp_path / "bank-0").shards[0].text.word_counts().tolist() == [2, 5, 300, 1]
    bank.remove(ids=[2], purge=True)
    counts = Store.open(tmp_path / "bank-0").shards[0].text.word_counts()
    assert counts.tolist() == [2, 5, 0, 1]
    assert counts.dtype == np.uint8


def test_an_old_shard_has_no_word_counts():
    assert Store.open(toys.ROOT / "tests/samples/v1/bank").shards[0].text.word_counts() is None
