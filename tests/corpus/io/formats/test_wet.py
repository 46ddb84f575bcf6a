"""Common Crawl's text."""

import gzip
import sys

import pytest

from sentsift import InputError


def record(kind, body, url="http://example.com/"):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nContent-Length: {len(body)}\r\n\r\n"
    return head.encode() + body + b"\r\n\r\n"


def test_each_page_is_a_record_with_its_url(bank_of, inputs, clean):
    bank = bank_of(inputs / "crawl.warc.wet", split=True, keep_field="url")
    rows = bank.select(["The salad"], 6, mode="random").table.sort_by("id").to_pylist()
    assert [row["text"] for row in rows] == [row["text"] for row in clean]
    assert [row["url"] for row in rows] == 3 * ["http://example.com/0"] + 3 * ["http://example.com/1"]


def test_each_record_may_be_gzipped_by_itself_and_a_page_may_quote_a_header(numbered, saved):
    pages = ["第一页\nWARC/1.0\nContent-Length: 3", "The second page"]
    records = [record("warcinfo", b"about"), *(record("conversion", page.encode()) for page in pages)]
    assert numbered(saved("a.gz", b"".join(map(gzip.compress, records))))[0] == list(enumerate(pages, 1))


def test_a_page_that_is_not_utf8_is_counted(numbered, saved):
    rows, reading = numbered(saved("a.wet", record("conversion", b"caf\xe9") + record("conversion", b"tea")))
    assert rows == [(2, "tea")]
    assert reading.dropped["damaged"] == 1


@pytest.mark.parametrize("lost_bytes", [8, 25, 60, 100])
def test_a_file_that_is_cut_short_is_refused(numbered, saved, lost_bytes):
    content = 2 * record("conversion", b"A page of some length.")
    with pytest.raises(InputError, match="cut short"):
        numbered(saved("a.wet", content[:-lost_bytes]))


def test_a_warc_file_of_raw_pages_is_refused(numbered, saved):
    with pytest.raises(InputError, match="Use the WET file"):
        numbered(saved("a.warc", record("response", b"HTTP/1.1 200 OK\r\n\r\n<html></html>")))


def test_the_missing_extra_is_named(numbered, inputs, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastwarc.warc", None)
    with pytest.raises(InputError, match=r"pip install .*\[crawl\]"):
        numbered(inputs / "crawl.warc.wet")
