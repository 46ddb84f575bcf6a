"""Which format reads a file."""

import pyarrow as pa
import pytest

from sentsift.corpus.io.formats.base import Format
from sentsift.corpus.io.formats.table import FORMATS
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.recognise import choose_format
from sentsift.corpus.options import ReadOptions


@pytest.mark.parametrize(
    ("name", "head", "options", "expected"),
    [
        ("a.csv", b"PAR1\x15", {"format": "text"}, "parquet"),
        ("a.xlsx", b"PK\x03\x04", {}, "xlsx"),
        ("a.txt", b'{"text": "a"}\n', {}, "jsonl"),
        ("a.txt", b'{"text": "a"}\n', {"format": "text"}, "text"),
        ("a.csv", b'{"text": "a"}\n', {}, "csv"),
        ("a", b'[{"text": "a"}]', {}, "json"),
        ("a.txt", b'[{"text": "a"}]', {}, "text"),
        ("a", b'["a"]', {"format": "jsonl"}, "json"),
        ("a.txt", b"text,label\n", {}, "csv"),
        ("a.txt", b"Text, as they all say\n", {}, "text"),
        ("a", b"review\n", {"text_field": "review"}, "csv"),
        ("https://host/A.TSV.gz?x.csv", b"review\n", {}, "tsv"),
        ("a.unknown", b"words\n", {}, "text"),
    ],
)
def test_the_content_the_option_and_the_name_decide(name, head, options, expected):
    assert choose_format(head, Reading(name, ReadOptions(**options))) is FORMATS[expected]


class Shouted(Format):
    suffixes = (".shout",)

    @classmethod
    def recognises(cls, preview):
        return preview.is_undecided and preview.start.startswith("!!")

    @classmethod
    def read(cls, stream, reading):
        yield pa.table({"text": [stream.read().decode().upper()], "line": [1]})


@pytest.mark.parametrize(("name", "content"), [("a.shout", "hello"), ("a.txt", "!! hello")])
def test_a_new_format_needs_only_its_entry_in_the_table(numbered, saved, monkeypatch, name, content):
    monkeypatch.setattr("sentsift.corpus.io.recognise.FORMATS", dict(FORMATS.items()) | {"shout": Shouted})
    assert numbered(saved(name, content))[0] == [(1, content.upper())]
