"""From bytes to lines: compression, encodings, line ends and the limit on a line's length."""

import bz2
import gzip
import json
import lzma
import tracemalloc
from functools import partial

import pyarrow as pa
import pyarrow.feather
import pytest
import zstandard

from sentsift import InputError
from sentsift.corpus.io.read import read
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.sources import find_sources
from sentsift.corpus.options import ExampleOptions

LINES = "first café\n\nthird\n"

COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": partial(lzma.compress, preset=0),
    "zst": zstandard.compress,
}


@pytest.mark.parametrize("block", [5, 7, 1 << 20])
@pytest.mark.parametrize(
    "content",
    [
        LINES.encode(),
        LINES.rstrip().encode(),
        LINES.replace("\n", "\r\n").encode(),
        LINES.replace("\n", "\r").encode(),
        LINES.encode("utf-8-sig"),
        LINES.replace("\n", "\r\n").encode("utf-16"),
        b"\xfe\xff" + LINES.encode("utf-16-be"),
        LINES.encode("utf-32"),
        *(compress(LINES[:8].encode()) + compress(LINES[8:].encode()) for compress in COMPRESSORS.values()),
    ],
    ids=lambda content: content[:14].hex()[:8] + f"-{len(content)}",
)
def test_lines_are_numbered_as_in_an_editor(numbered, saved, monkeypatch, content, block):
    monkeypatch.setattr("sentsift.corpus.io.encoding.BLOCK_BYTES", block)
    assert numbered(saved("a.txt", content))[0] == [(1, "first café"), (3, "third")]


def test_only_line_ends_end_a_line(numbered, saved):
    odd = "a\u2028b\x85c\x0cd\x00e\x0bf"
    assert numbered(saved("a.txt", f"{odd}\nnext\n"))[0] == [(1, odd), (2, "next")]


@pytest.mark.parametrize("suffix", ["txt", "csv", "jsonl"])
@pytest.mark.parametrize(
    ("encoding", "text"), [("windows-1252", "Café – 5 €"), ("gb18030", "送餐很快"), ("utf-16-le", "plain words")]
)
def test_another_encoding_is_named_and_never_garbled(numbered, examples, saved, encoding, text, suffix):
    line = json.dumps({"text": text}, ensure_ascii=False) if suffix == "jsonl" else text
    header = "text\n" if suffix == "csv" else ""
    path = saved(f"a.{suffix}", (header + f"{line}\n" * 3).encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        numbered(path)
    assert examples(path, encoding=encoding) == [{"text": text}] * 3


def test_a_unicode_file_among_others_is_not_garbled(examples, saved):
    assert examples(saved("a.txt", "Café\n"), encoding="windows-1252") == [{"text": "Café"}]


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_truncated_file_is_refused(numbered, saved, suffix):
    whole = COMPRESSORS[suffix]("".join(f"line {n * n}\n" for n in range(100_000)).encode())
    with pytest.raises(InputError, match=f"a.txt.{suffix} .*cut short"):
        numbered(saved(f"a.txt.{suffix}", whole[: len(whole) * 3 // 4]))


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_damage_at_the_start_of_a_later_stream_is_not_taken_for_the_end(numbered, saved, suffix):
    stream = COMPRESSORS[suffix](LINES.encode())
    with pytest.raises(InputError, match="corrupt"):
        numbered(saved(f"a.txt.{suffix}", stream + b"!" + stream[1:] + stream))


def test_padding_between_xz_streams(numbered, saved):
    assert len(numbered(saved("a.txt.xz", (lzma.compress(LINES.encode()) + bytes(4)) * 2))[0]) == 4


def test_a_huge_line_is_refused_or_skipped_in_bounded_memory(numbered, saved):
    path = saved("a.txt.gz", gzip.compress(b"before\n" + b"x" * 150_000_000 + b"\nafter\n", 1))
    with pytest.raises(InputError, match=r"line 2 is longer than the limit of 16 MiB"):
        numbered(path)
    reading = Reading("a", ExampleOptions(), skip_oversized=True)
    tracemalloc.start()
    table = pa.concat_tables(read(find_sources(path)[0], reading))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.to_pydict() == {"text": ["before\n", "after\n"], "line": [1, 3]}
    assert reading.dropped["oversized"] == 1
    assert peak < 75_000_000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_a_replacement_character_is_text_but_a_cut_character_is_damage(numbered, saved, encoding):
    content = "kept \ufffd\ncut é".encode(encoding)[:-1]
    found, reading = numbered(saved("a.txt", content))
    assert found == [(1, "kept \ufffd")]
    assert reading.dropped["damaged"] == 1
