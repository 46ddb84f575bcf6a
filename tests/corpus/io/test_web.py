"""Corpora on a web server."""

import base64
import gzip
import io
import json
import logging
import pickle
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toys
from web_server import serving_site

from sentsift import Bank, BankError, InputError, SentsiftWarning
from sentsift.corpus.io.sources import find_sources
from sentsift.indexer.storage.manifest import Manifest

TEXTS = toys.sentences("cook", 40)
OTHER_TEXTS = [text.replace("ook", "ode") for text in TEXTS]
"""Each as long as its like in TEXTS."""
NOISE = np.random.default_rng(0).bytes(700_000)
"""More than one buffer holds."""
SIGNED = "?X-Amz-Credential=me&X-Amz-Signature=s3cret"
SERVERS = {
    "usual": {},
    "chunked": {"length": False, "chunked": True, "ranges": False},
    "no length": {"length": False, "ranges": False, "etag": False},
    "no ranges": {"ranges": False},
    "ranges only promised": {"ranges": False, "promises_ranges": True},
    "no validator": {"etag": False},
    "gzip unasked": {"compresses": True},
}


def lines(texts):
    return "".join(f"{text}\n" for text in texts).encode()


def texts_of(bank):
    return [row["text"] for row in toys.everything(bank)]


def content(source):
    with source.open() as file:
        return file.read()


@pytest.fixture
def waits(monkeypatch):
    """The seconds of each wait between two attempts. None is really waited."""
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


@pytest.fixture
def site(waits):
    with serving_site() as site:
        site.files = {"/a.txt": lines(TEXTS), "/noise": NOISE}
        yield site


@pytest.fixture(params=SERVERS)
def any_site(site, request):
    vars(site).update(SERVERS[request.param])
    return site


@pytest.fixture
def build(tmp_path, encoder):
    return lambda inputs, **options: Bank.build(inputs, tmp_path / "bank", encoder=encoder, **options)


@pytest.fixture(scope="module")
def large_parquet():
    file = io.BytesIO()
    padding = [NOISE[row * 10_000 :][:10_000] for row in range(len(TEXTS))]
    pq.write_table(pa.table({"text": TEXTS, "padding": padding}), file, row_group_size=10)
    return file.getvalue()


def test_every_kind_of_server_gives_every_kind_of_file(any_site, build, large_parquet):
    more = toys.sentences("sail", 40)
    rows = gzip.compress(lines(json.dumps({"text": text}) for text in more))
    any_site.files = {"/a.txt": lines(OTHER_TEXTS), "/b.jsonl.gz": rows, "/c.parquet": large_parquet}
    any_site.script = [503, None, 502, 429]
    assert texts_of(build([any_site.url + path for path in any_site.files])) == OTHER_TEXTS + more + TEXTS


def test_a_download_goes_on_after_any_number_of_breaks(any_site):
    (source,) = find_sources(any_site.url + "/noise")
    assert source.size == len(NOISE)
    for round_number in range(1, 9):
        any_site.script += [("cut", 70_000 * round_number), 503]
    assert content(pickle.loads(pickle.dumps(source))) == NOISE


def test_it_asks_only_for_the_rest_and_waits_as_long_as_it_is_told(site, waits):
    (source,) = find_sources(site.url + "/noise")
    site.script = [("cut", 300_000), 503, 429]
    site.headers = {"Retry-After": 7}
    assert content(source) == NOISE
    assert site.requests[-1][1]["Range"] == "bytes=300000-"
    assert waits == [0.5, 7, 7]


def test_a_file_that_is_replaced_during_a_break_is_not_spliced(any_site):
    (source,) = find_sources(any_site.url + "/noise")
    any_site.script = [("cut", 300_000), lambda: any_site.files.update({"/noise": NOISE[::-1]})]
    with pytest.raises(InputError, match="noise changed while it was being read"):
        content(source)


def test_a_file_that_always_breaks_off_is_not_taken_for_whole(site):
    vars(site).update(SERVERS["no length"])
    (source,) = find_sources(site.url + "/noise")
    site.script = [("cut", 1000)] * 9
    with pytest.raises(InputError, match="ends after 1,000 of 700,000 bytes.*tried 6 times"):
        content(source)


@pytest.mark.parametrize(
    ("status", "said", "requests"),
    [(403, "403 Forbidden.*expired", 1), (401, "401", 1), (404, "matches no file.*404", 1), (503, "503.*later", 6)],
)
def test_a_refusal_gives_its_status_and_no_secret(site, build, status, said, requests):
    site.status = status
    with pytest.raises(InputError, match=f"^{site.url}/a.txt .*{said}") as refusal:
        build(site.url.replace("//", "//me:s3cret@") + "/a.txt" + SIGNED)
    assert "s3cret" not in str(refusal.value)
    assert len(site.requests) == requests


def test_a_signature_that_expires_within_a_parquet_file_is_not_taken_for_damage(site, build, large_parquet):
    site.files["/c.parquet"] = large_parquet
    site.script = [None, None]
    site.status = 403
    with pytest.raises(InputError, match=r"c.parquet cannot be read \(the server answered 403"):
        build(site.url + "/c.parquet" + SIGNED)


def test_secrets_reach_the_server_and_no_file_or_log(site, command, encoder, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    site.files["/b.txt"] = lines(OTHER_TEXTS)
    corpus, examples = (site.url.replace("//", "//me:s3cret@") + path + SIGNED for path in ("/a.txt", "/b.txt"))
    said = command("index", corpus, "--out", tmp_path / "bank", "--encoder", encoder).output
    selecting = [tmp_path / "bank", examples, "--exclude", examples, "--size", 5, "--out", tmp_path / "rows.jsonl"]
    said += command("select", *selecting).output
    said += command("index", site.url + "/*.csv" + SIGNED, "--out", tmp_path / "other", expect=2).output

    path, headers = site.requests[0]
    assert path == "/a.txt" + SIGNED
    assert headers["Authorization"] == "Basic " + base64.b64encode(b"me:s3cret").decode()
    assert "s3cret" not in said + caplog.text + repr(find_sources(corpus))
    assert [name for name, stored in toys.contents(tmp_path).items() if b"s3cret" in stored] == []


def test_nothing_listening_is_told_as_that(waits):
    with serving_site() as site:
        pass
    with pytest.raises(InputError, match=r"a.txt cannot be read \(.*refused.*the network"):
        find_sources(site.url + "/a.txt" + SIGNED)


@pytest.mark.parametrize("known_by", ["etag", "date", "hash"])
def test_a_resumed_build_notices_a_replacement_of_the_same_size(site, build, monkeypatch, known_by):
    def interrupt(*_):
        raise KeyboardInterrupt

    site.etag = known_by == "etag"
    site.date = "Mon, 01 Jun 2026 10:00:00 GMT" if known_by == "date" else None
    with monkeypatch.context() as patch:
        patch.setattr(Manifest, "write", interrupt)
        with pytest.raises(KeyboardInterrupt):
            build(site.url + "/a.txt")
    site.files["/a.txt"] = lines(OTHER_TEXTS)
    site.date = site.date and "Mon, 01 Jun 2026 10:00:01 GMT"
    with pytest.warns(SentsiftWarning, match="Changed since the interrupted build"):
        assert texts_of(build(site.url + "/a.txt")) == OTHER_TEXTS
    assert len(build(site.url + "/a.txt")) == len(TEXTS)  # and this time it has not changed


def test_a_bank_that_knows_only_its_inputs_size_still_knows_that_input(site, build, tmp_path):
    site.etag = False
    build(site.url + "/a.txt")
    manifest = Manifest.read(tmp_path / "bank").model_dump()
    manifest["builds"][0]["sources"][0]["stamp"] = str(len(lines(TEXTS)))  # as release 0.1 wrote it
    Manifest.model_validate(manifest).write(tmp_path / "bank")
    assert len(build(site.url + "/a.txt")) == len(TEXTS)
    site.files["/a.txt"] += b"One more.\n"
    with pytest.raises(BankError, match="changed since it was built"):
        build(site.url + "/a.txt")


def test_index_pages_are_folders_and_take_patterns(site):
    links = ["../", "?C=N;O=D", "b%20c.txt", "/texts/a.txt", ".hidden", "deep/", "http://127.0.0.1:1/texts/far.txt"]
    site.files = {
        "/texts/": "".join(f'<a href="{link}">x</a>' for link in links).encode(),
        "/texts/deep/": b'<a href="/texts/">up</a><a href="d.txt">d</a><A HREF=e.csv>e</A>',
        "/page.html": b'<a href="texts/a.txt">A page with links is still a file.</a>',
    }
    files = ["a.txt", "b%20c.txt", "deep/d.txt", "deep/e.csv"]
    site.files |= {f"/texts/{name}": b"Some text.\n" for name in files}

    def found(path):
        return [source.name.removeprefix(site.url).removeprefix("/texts/") for source in find_sources(site.url + path)]

    site.script = [None, None, 503]  # at the subfolder, which must not be passed over
    assert found("/texts") == found("/texts/") == files
    assert found("/texts/*.txt") == files[:2]
    assert found("/texts/**/*.txt") == files[:3]
    assert found("/texts/*/[e].csv") == files[3:]
    assert found("/page.html") == ["/page.html"]
    with pytest.raises(InputError, match=r"\*.tsv matches no file"):
        found("/texts/*.tsv")


def test_a_data_sets_folder_is_read_as_it_would_be_on_disk(site):
    def folder_of(*names):
        site.files = {f"/set/{name}": b"---\nlicense: mit\n---\n" for name in names}
        site.files["/set/"] = "".join(f'<a href="{name}">x</a>' for name in names).encode()
        return site.url + "/set"

    assert [source.name for source in find_sources(folder_of("README.md", "a.csv"))] == [site.url + "/set/a.csv"]
    with pytest.raises(InputError, match=r"several splits \(test, train\)"):
        find_sources(folder_of("README.md", "train.csv", "test.csv"))


def test_a_token_before_the_host_is_a_secret_too(site):
    (source,) = find_sources(site.url.replace("//", "//s3cret@") + "/a.txt")
    assert source.name == source.path == site.url + "/a.txt"


@pytest.mark.parametrize("url", ["http://", "http://[::1/a.txt", "http://127.0.0.1:port/a.txt", "http://a..b/"])
def test_a_url_that_names_no_server_is_a_message(url, waits):
    with pytest.raises(InputError, match="cannot be read.*Check the URL"):
        find_sources(url)
