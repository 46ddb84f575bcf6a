"""Parquet files of any layout."""

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from sentsift.corpus.io.read import read
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.sources import find_sources
from sentsift.corpus.options import ExampleOptions


@pytest.mark.parametrize(
    "kind", [pa.large_string(), pa.string_view(), pa.binary(), pa.dictionary(pa.int8(), pa.string())]
)
def test_parquet_strings_of_any_kind_with_nulls(numbered, tmp_path, kind):
    pq.write_table(pa.table({"text": pa.array(["a", None, "b"], kind)}), tmp_path / "a.parquet")
    assert numbered(tmp_path / "a.parquet")[0] == [(1, "a"), (3, "b")]


@pytest.mark.parametrize("repeated", [False, True])
def test_one_huge_row_group_is_read_in_bounded_memory(tmp_path, repeated):
    texts = pa.array(["x" * 20_000] * 4000 if repeated else [f"{n:0200}" for n in range(400_000)])
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet", row_group_size=len(texts), compression="none")
    before = pa.total_allocated_bytes()
    source = find_sources(tmp_path / "a.parquet")[0]
    seen = [(len(batch), pa.total_allocated_bytes() - before) for batch in read(source, Reading("a", ExampleOptions()))]
    assert sum(rows for rows, _ in seen) == len(texts)
    assert max(held for _, held in seen) < texts.nbytes / 3
