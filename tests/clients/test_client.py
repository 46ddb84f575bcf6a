"""The client against a real service, and against the library."""

import json
import warnings

import pyarrow.parquet as pq
import pytest
import toys

import sentsift
from sentsift import BankError, Client, InputError, Request, SentsiftWarning

TASK = toys.examples("cook", "sail")


@pytest.fixture
def client(server):
    with Client(server.url + "/") as client:
        yield client


def outcome(select, *arguments, **options):
    """Everything that a caller of `select` can see, including the file that each warning points at."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        selection = select(*arguments, **options)
    return {
        "type": type(selection),
        "rows": len(selection),
        "table": selection.table,
        "summary": selection.summary,
        "request": selection.request,
        "warnings": [(str(warning.message), warning.filename) for warning in caught],
    }


@pytest.mark.parametrize(
    "options",
    [
        {"size": 50},
        {"size": 50, "mode": "random", "seed": 3, "with_examples": True, "source": "sail*"},
        {"neighbours": 3, "mode": "blend"},
        {"size": 5, "min_words": 99},
        {"size": 50, "teacher": toys.topic_teacher, "with_examples": True},
        {"size": 50, "teacher": toys.topic_teacher, "mode": "all-average", "shares": "equal", "pool": 2},
        {"size": 50, "teacher": toys.topic_teacher, "keep": "all"},
        {"size": 5, "teacher": toys.topic_teacher, "min_confidence": 1},
        {"neighbours": 2, "teacher": toys.topic_teacher},
        {"neighbours": 2, "teacher": toys.topic_teacher, "mode": "label-average"},
        {"size": 5, "teacher": "head"},
        {"size": 5, "teacher": "ngram"},
        {"size": 20, "teacher": toys.topic_teacher, "mode": "auto"},
    ],
)
def test_select_gives_what_the_library_gives(client, bank, options):
    task = [*TASK, {"text": "", "label": "cook"}]
    assert outcome(client.select, task, **options) == outcome(bank.select, task, **options)


def test_a_services_teacher_a_request_and_files_are_taken(client, bank, tmp_path):
    request = Request(examples=TASK, size=9, with_examples=True)
    local = bank.select(request, teacher=sentsift.load_teacher("ngram", TASK))
    remote = outcome(client.select, request, teacher="ngram")
    assert remote["table"] == local.table
    assert remote["summary"] == local.summary
    train = toys.write_jsonl(tmp_path / "train.jsonl", TASK)
    test = toys.write_lines(tmp_path / "test.txt", toys.texts(bank.select(TASK, 5)))
    assert client.select(train, 5, exclude=test).table == bank.select(train, 5, exclude=test).table
    assert client.info() == bank.info()
    assert client.teachers() == ["ngram", "topics"]


def test_a_teacher_that_the_service_does_not_list_is_loaded_here(client, bank, saved_teacher):
    on_the_service = client.select(TASK, 20, teacher="topics")
    here = client.select(TASK, 20, teacher=saved_teacher)
    assert here.table == on_the_service.table
    assert here.summary == bank.select(TASK, 20, teacher=saved_teacher).summary


@pytest.mark.parametrize(("task", "options"), [([""], {}), (TASK, {"source": "nowhere"}), (TASK, {"sise": 1})])
def test_errors_are_the_librarys(client, bank, task, options):
    with pytest.raises(InputError) as remote:
        client.select(task, 5, **options)
    with pytest.raises(InputError) as local:
        bank.select(task, 5, **options)
    assert repr(remote.value) == repr(local.value)


def test_a_written_selection_replays_from_the_service_and_from_the_folder(client, server, bank, bank_of, tmp_path):
    selection = client.select(TASK, 12_000, teacher=toys.topic_teacher, keep="all")
    manifest = selection.write(tmp_path / "rows.parquet")
    assert client.replay(manifest).table == bank.replay(manifest).table == pq.read_table(tmp_path / "rows.parquet")
    with pytest.raises(BankError, match=f"--bank {server.url}"):
        sentsift.Selection.replay(manifest)
    for row in 0, 24_000:  # a row with another text, and one that the bank never had
        content = json.loads(manifest.read_bytes())
        content["ids"][0] = row
        manifest.write_text(json.dumps(content))
        with pytest.raises(BankError, match="not the bank"):
            client.replay(manifest)


def test_an_export_is_the_librarys_file_and_leaves_nothing_behind(client, bank, tmp_path):
    with pytest.warns(SentsiftWarning, match="Only 6,000"):
        job = client.export(TASK, 7000, out=tmp_path / "remote/rows.csv", source="cook*")
    with pytest.warns(SentsiftWarning):
        bank.select(TASK, 7000, source="cook*").write(tmp_path / "rows.csv")
    assert (tmp_path / "remote/rows.csv").read_bytes() == (tmp_path / "rows.csv").read_bytes()
    assert sorted(path.name for path in (tmp_path / "remote").iterdir()) == ["rows.csv", "rows.csv.manifest.json"]
    assert job.id not in [other.id for other in client.exports()]
    assert len(client.replay(tmp_path / "remote/rows.csv")) == job.summary.rows == 6000


def test_a_failed_export_raises_the_librarys_error(client, tmp_path):
    with pytest.raises(InputError, match=r"teacher's labels \(cook, sail\) are not the task's \(code, farm\)"):
        client.export(toys.examples("code", "farm"), 5, out=tmp_path / "rows.csv", teacher="topics")
    assert list(tmp_path.iterdir()) == []


def test_anothers_job_can_be_downloaded_cancelled_and_deleted(client, server, bank, tmp_path):
    request = {"examples": TASK, "size": 9}
    first = server.http.post("/v1/exports", json=request).json()["id"]
    second = server.http.post("/v1/exports", json=request).json()["id"]
    assert client.cancel(second).state == "cancelled"
    with pytest.raises(sentsift.ServiceError, match="cancelled"):
        client.download(second, tmp_path / "rows.parquet")
    client.download(first, tmp_path / "rows.parquet")
    assert pq.read_table(tmp_path / "rows.parquet") == bank.select(TASK, 9).table
    client.delete(first)
    for name in first, "../bank":
        with pytest.raises(InputError, match="export"):
            client.download(name, tmp_path / "rows.parquet")


def test_a_url_works_in_the_shell_where_a_folder_does(command, server, bank_path, saved_teacher, tmp_path):
    train = toys.write_jsonl(tmp_path / "train.jsonl", TASK)
    for name, bank in ("local", bank_path), ("remote", server.url):
        out = tmp_path / name
        command("select", bank, train, "--size", 20, "--teacher", saved_teacher, "--out", out / "taught.jsonl")
        command("replay", out / "taught.jsonl", "--bank", bank, "--out", out / "again.csv")
        assert "Only 24,000" in command("select", bank, train, "--size", 60_000, "--out", out / "all.txt").stderr
    for name in "taught.jsonl", "again.csv", "all.txt":
        assert (tmp_path / "remote" / name).read_bytes() == (tmp_path / "local" / name).read_bytes()
    printed = command("self-train", server.url, train, "--teacher", "ngram", "--size", 50, "--out", tmp_path / "model")
    assert "Trained ngram" in printed.stdout
    assert "needs a bank's folder" in command("remove", server.url, "--id", 1, expect=2).stderr


def test_training_on_a_service_equals_training_on_its_bank(client, bank):
    test = [(text, topic) for topic in ("cook", "sail") for text in toys.sentences(topic, 20, "test")]
    options = {"test": test, "teacher": "ngram", "size": 30, "seeds": 1, "mode": "blend"}
    assert sentsift.compare(client, TASK, **options) == sentsift.compare(bank, TASK, **options)


@pytest.mark.parametrize("url", ["127.0.0.1:8000", "ftp://127.0.0.1", "http://", "http://a:b@127.0.0.1", "http://[", 5])
def test_a_url_that_cannot_be_a_services_is_refused(url):
    with pytest.raises(InputError, match="looks like"):
        Client(url)


def test_a_url_with_a_wrong_path_is_not_taken_for_a_missing_export(server):
    with Client(f"{server.url}/v1") as client, pytest.raises(sentsift.ServiceError, match="Check the URL"):
        client.delete("0")
