"""Corpora in fsspec's stores: a real S3 server on 127.0.0.1, and a stand-in for the Hugging Face hub."""

import gzip
import io
import os
import sys
import time
import zipfile

import fsspec
import httpx
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toys
from web_server import serving_site

from sentsift import Bank, BankError, InputError
from sentsift.corpus.io.sources import find_sources

TEXTS = toys.sentences("cook", 40)


def lines(texts):
    return "".join(f"{text}\n" for text in texts).encode()


@pytest.fixture(scope="module")
def s3_server():
    pytest.importorskip("s3fs", reason="it comes with the test extra")
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def s3(s3_server, monkeypatch, tmp_path):
    """A client of its own for the test's server, which has an empty bucket, "texts". No setting leads elsewhere."""
    import boto3
    import s3fs

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    variables = {
        "AWS_ENDPOINT_URL": s3_server,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
        "AWS_MAX_ATTEMPTS": "1",
        "NO_PROXY": "127.0.0.1",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setitem(fsspec.config.conf, "s3", {"endpoint_url": s3_server})
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
    httpx.post(f"{s3_server}/moto-api/reset", trust_env=False)
    client = boto3.client("s3", endpoint_url=s3_server)
    client.create_bucket(Bucket="texts")
    yield client
    client.close()


def put(s3, key, content):
    s3.put_object(Bucket="texts", Key=key, Body=content)


def test_a_folder_a_pattern_and_a_signed_url_of_s3(s3, encoder, tmp_path):
    parquet = io.BytesIO()
    pq.write_table(pa.table({"text": TEXTS[20:]}), parquet)
    put(s3, "web/", b"")  # as the console makes a folder
    put(s3, "web/_SUCCESS", b"")
    put(s3, "web/a.txt.gz", gzip.compress(lines(TEXTS[:20])))
    put(s3, "web/deep/b.parquet", parquet.getvalue())
    signed = s3.generate_presigned_url("get_object", {"Bucket": "texts", "Key": "web/a.txt.gz"})
    for number, inputs in enumerate(["s3://texts/web", [signed, "s3://texts/web/*/?.parquet"]]):
        bank = Bank.build(inputs, tmp_path / str(number), encoder=encoder)
        assert [row["text"] for row in toys.everything(bank)] == TEXTS
    for missing in "s3://texts/web/c.txt", "s3://texts/web/*.csv", "s3://no-bucket/a.txt":
        with pytest.raises(InputError, match="matches no file"):
            find_sources(missing)


def test_a_replaced_object_is_noticed_by_a_process_that_listed_it_before(s3, encoder, tmp_path):
    put(s3, "web/a.txt", lines(TEXTS))
    Bank.build("s3://texts/web/*.txt", tmp_path / "bank", encoder=encoder)
    put(s3, "web/a.txt", lines(reversed(TEXTS)))
    with pytest.raises(BankError, match="a.txt changed since it was built"):
        Bank.build("s3://texts/web/*.txt", tmp_path / "bank", encoder=encoder)


def test_an_object_that_goes_after_it_was_listed_is_not_taken_for_damaged(s3, bank):
    put(s3, "a.txt", lines(TEXTS))
    sources = find_sources("s3://texts/a.txt")
    s3.delete_object(Bucket="texts", Key="a.txt")
    with pytest.raises(InputError, match=r"^s3://texts/a.txt cannot be read \("):
        bank.select(sources, 5)


@pytest.mark.parametrize("path", ["a.txt", "*.txt"])
def test_keys_that_s3_refuses_are_told_as_that(s3, monkeypatch, path):
    put(s3, "a.txt", lines(TEXTS))
    monkeypatch.setattr("moto.settings.INITIAL_NO_AUTH_ACTION_COUNT", 0)  # it now checks keys, and knows none
    with pytest.raises(InputError, match=r"cannot be listed \(status 403.*credentials"):
        find_sources(f"s3://texts/{path}")


def test_botos_own_errors_are_messages(s3, monkeypatch):
    with pytest.raises(InputError, match=r"cannot be listed \(ParamValidationError.*Invalid bucket name"):
        find_sources("s3://no bucket/a.txt")
    with serving_site() as closed:
        pass
    monkeypatch.setitem(fsspec.config.conf, "s3", {"endpoint_url": closed.url})
    with pytest.raises(InputError, match=r"cannot be listed \(EndpointConnectionError.*the network"):
        find_sources("s3://texts/a.txt")


@pytest.mark.parametrize(("status", "remedy"), [(429, "later"), (401, "credentials"), (503, "later")])
def test_the_hubs_refusals_give_their_status(monkeypatch, status, remedy):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    with serving_site() as hub:
        hub.status = status
        monkeypatch.setitem(fsspec.config.conf, "hf", {"endpoint": hub.url, "token": False})
        with pytest.raises(InputError, match=rf"cannot be listed \(status {status}.*{remedy}"):
            find_sources("hf://datasets/someone/texts/train.jsonl")


def test_a_store_that_is_not_installed_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ocifs", None)
    with pytest.raises(InputError, match="ocifs.*Install that package"):
        find_sources("oci://bucket@namespace/a.txt")


def test_a_store_with_no_dates_tells_contents_apart(tmp_path, monkeypatch):
    def stamps(content, name):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr(zipfile.ZipInfo("a.txt"), content)
        store = fsspec.filesystem("memory")
        store.pipe("/stamped/a.txt", content)
        return [source.stamp for source in find_sources([f"zip://a.txt::{tmp_path / name}", "memory://stamped/a.txt"])]

    def undated_info(store, path):
        return {key: value for key, value in info(store, path).items() if key != "created"}

    memory = fsspec.get_filesystem_class("memory")
    info = memory.info
    monkeypatch.setattr(memory, "info", undated_info)
    first = stamps(b"one", "1.zip")
    assert stamps(b"one", "2.zip") == first
    assert set(stamps(b"two", "3.zip")).isdisjoint(first)


def test_a_data_sets_folder_is_read_as_it_would_be_on_disk(s3):
    put(s3, "set/README.md", b"---\nlicense: mit\n---\n")
    put(s3, "set/data/train.csv", b"text\nOne.\n")
    assert [source.name for source in find_sources("s3://texts/set/")] == ["s3://texts/set/data/train.csv"]
    put(s3, "set/data/test.csv", b"text\nTwo.\n")
    with pytest.raises(InputError, match=r'several splits.*"s3://texts/set/data/train\*"'):
        find_sources("s3://texts/set")
