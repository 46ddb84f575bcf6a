"""Whatever a file holds, each reader gives rows or an `InputError`."""

import io
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentsift import InputError
from sentsift.corpus.io.formats.table import FORMATS
from sentsift.corpus.io.read import read
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.source import Source
from sentsift.corpus.options import ExampleOptions

PIECES = b'text label 1 __label__a , ; " [ ] { } : "text": "label": null \\ud800 \xff \xe4\xb8 \0'.split()
PIECES += [b"\t", b"\n", b"\r", b" "]
KEYS = [
    "text",
    "label",
    "data",
    "annotations",
    "result",
    "value",
    "choices",
    "taxonomy",
    "rating",
    "from_name",
    "answer",
    "accept",
]

scraps = st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join) | st.binary(max_size=60)
leaves = st.sampled_from([None, True, 1, 0.5, "a", "", "accept", "reject", "\ud800", "[1]"])
values = st.recursive(
    leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner), max_leaves=12
)


def assert_rows_or_refusal(content, **options):
    source = Source("a", "a", len(content), open=lambda: io.BytesIO(content))
    with suppress(InputError):
        for batch in read(source, Reading("a", ExampleOptions(**options), labels=True, strict=False)):
            batch.validate(full=True)
            assert batch.schema.names[:2] == ["text", "line"]
            assert batch["text"].null_count == 0


@pytest.mark.parametrize("name", [None, *FORMATS])
@given(content=scraps)
def test_scraps_in_any_format(name, content):
    assert_rows_or_refusal(content, format=name)


@given(content=scraps, name=st.sampled_from([None, "csv"]))
def test_scraps_with_no_header(name, content):
    assert_rows_or_refusal(content, format=name, no_header=True, text_field="1")


@pytest.mark.parametrize(
    "sample",
    ["fasttext.txt", "text-tab-label.txt", "stray-quotes.tsv", "prodigy.jsonl", "label-studio.json", "crawl.warc.wet"],
)
@given(start=st.floats(0, 1), length=st.integers(0, 40), scrap=scraps)
def test_a_sample_with_a_damaged_stretch(inputs, sample, start, length, scrap):
    content = (inputs / sample).read_bytes()
    place = int(start * len(content))
    assert_rows_or_refusal(content[:place] + scrap + content[place + length :])


@given(value=values, result=values)
def test_json_of_any_shape(value, result):
    annotations = [value, {"result": [result, {"value": result}, {"from_name": "a", "value": {"choices": [value]}}]}]
    tasks = [{"data": {"text": "a"}, "annotations": annotations}, {"data": value, "annotations": result}, value]
    assert_rows_or_refusal(json.dumps(tasks).encode(), format="label-studio")
    rows = [{"text": "a", "label": value, "answer": result}, value]
    for name in "prodigy", "jsonl":
        assert_rows_or_refusal("\n".join(map(json.dumps, rows)).encode(), format=name)
