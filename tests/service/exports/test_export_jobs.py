"""Export jobs, from their start to their expiry, and across kills of the service."""

import io
import os
import re
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toys
import xxhash

import sentsift

TASK = toys.examples("cook", "sail")
BODY = {"examples": TASK, "size": 5000}


def start(server, key=None, **changes):
    answer = server.http.post("/v1/exports", json=BODY | changes, headers={"Idempotency-Key": key} if key else {})
    assert answer.status_code == 202, answer.text
    return answer.json()


def start_and_suspend(server, **changes):
    """Give a job that is running, and its worker, which is suspended so that the job stays so."""
    job = start(server, **changes)
    toys.eventually(lambda: f"export={job['id']} running" in server.log.read_text())
    worker = server.worker()
    worker.suspend()
    return job, worker


def get(server, job, what="", **options):
    return server.http.get(f"/v1/exports/{job['id']}{what}", **options)


def downloaded(server, job):
    return pq.read_table(io.BytesIO(get(server, job, "/download").content))


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture(scope="module")
def done(server):
    return server.ended(start(server, teacher="ngram", pool=2))


def test_posted_examples_end_as_a_training_set(server, done, bank, tmp_path):
    import datasets
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    content = get(server, done, "/download").content
    assert (len(content), xxhash.xxh3_128_hexdigest(content)) == (done["bytes"], done["checksum"])
    (tmp_path / "train.parquet").write_bytes(content)
    rows = datasets.Dataset.from_parquet(str(tmp_path / "train.parquet"), cache_dir=tmp_path)[:]
    model = make_pipeline(CountVectorizer(), MultinomialNB()).fit(rows["text"], rows["label"])
    test = toys.sentences("cook", 50, "test") + toys.sentences("sail", 50, "test")
    assert model.predict(test).tolist() == ["cook"] * 50 + ["sail"] * 50

    selection = bank.select(**BODY, teacher=sentsift.load_teacher("ngram", TASK), pool=2)
    assert downloaded(server, done).equals(selection.table)
    assert done["summary"] == selection.summary.model_dump()


def test_an_export_is_read_by_range_and_by_part(server, done):
    whole = get(server, done, "/download")
    rest = get(server, done, "/download", headers={"Range": "bytes=100-", "If-Range": whole.headers["etag"]})
    assert (rest.status_code, rest.content) == (206, whole.content[100:])
    assert get(server, done, "/download", headers={"Range": "bytes=-4"}).content == b"PAR1"
    assert server.http.head(whole.url).headers["content-length"] == str(done["bytes"])
    assert toys.problem(get(server, done, "/download", headers={"Range": "bytes=99999999-"}))[0] == 416
    assert toys.problem(get(server, done, "/download", headers={"Range": "bytes=9-1"}))[0] in (400, 416)

    rows = []
    offset = 0
    while offset is not None:
        part = get(server, done, "/rows", params={"offset": offset, "limit": 2500}).json()
        rows += part["rows"]
        offset = part["next_offset"]
    assert rows == downloaded(server, done).to_pylist()
    assert get(server, done, "/rows?offset=5000").json() == {"rows": [], "total": 5000, "next_offset": None}
    arrow = get(server, done, "/rows?offset=7&limit=3", headers={"Accept": "application/vnd.apache.arrow.stream"})
    assert pa.ipc.open_stream(arrow.content).read_all().to_pylist() == rows[7:10]


def test_an_exports_manifest_replays_and_names_no_folder_of_the_service(server, done, bank_path, tmp_path):
    manifest = tmp_path / "rows.manifest.json"
    manifest.write_bytes(get(server, done, "/manifest").content)
    assert bank_path.parent.name not in manifest.read_text()
    assert sentsift.Selection.replay(manifest, bank_path).table.equals(downloaded(server, done))
    with pytest.raises(sentsift.BankError, match="--bank URL"):
        sentsift.Selection.replay(manifest)


@pytest.mark.parametrize("changes", [{"examples": [""]}, {"source": "nowhere"}, {"documents": True}, {"size": 0}])
def test_a_request_that_cannot_work_is_refused_and_starts_no_job(server, changes):
    before = len(server.http.get("/v1/exports").json()["exports"])
    assert toys.problem(server.http.post("/v1/exports", json=BODY | changes))[:2] == (422, "InputError")
    assert len(server.http.get("/v1/exports").json()["exports"]) == before


def test_jobs_queue_start_once_and_can_be_cancelled_and_deleted(bank_path, tmp_path):
    with toys.serving(bank_path, "--exports", tmp_path, "--max-export-queue", 2) as server:
        first, worker = start_and_suspend(server)
        assert worker.nice() > psutil.Process(server.process.pid).nice()
        with ThreadPoolExecutor(8) as pool:
            repeats = list(pool.map(lambda _: start(server, "key", size=7), range(8)))
        second = repeats[0]
        assert {job["id"] for job in repeats} == {second["id"]}
        other_request = server.http.post("/v1/exports", json=BODY, headers={"Idempotency-Key": "key"})
        assert toys.problem(other_request)[0] == 409
        assert toys.problem(get(server, first, "/download"))[0] == 409
        full = server.http.post("/v1/exports", json=BODY)
        assert toys.problem(full)[0] == 429
        assert int(full.headers["retry-after"]) > 0
        listed = server.http.get("/v1/exports").json()["exports"]
        assert [(job["id"], job["state"]) for job in listed] == [(second["id"], "queued"), (first["id"], "running")]
        assert server.http.post("/v1/select", json=BODY | {"size": 3}).is_success

        assert server.http.post(f"/v1/exports/{first['id']}/cancel").json()["state"] == "cancelled"
        assert is_gone(worker)
        assert server.ended(second)["summary"]["rows"] == 7
        assert server.http.post(f"/v1/exports/{second['id']}/cancel").json()["state"] == "done"
        assert list((tmp_path / first["id"]).iterdir()) == []

        third, worker = start_and_suspend(server)
        for job in first, second, third:
            assert server.http.delete(f"/v1/exports/{job['id']}").status_code == 204
            assert toys.problem(get(server, job))[0] == 404
        assert is_gone(worker)
        assert {path.name for path in tmp_path.iterdir()} - {".lock"} == {"jobs.sqlite"}

        cut = server.ended(start(server, size=7))
        (tmp_path / cut["id"] / "rows.parquet").write_bytes(b"PAR1")
        assert [toys.problem(get(server, cut, what))[0] for what in ("/download", "/rows")] == [404, 404]

        fourth, worker = start_and_suspend(server)
        worker.kill()
        assert "memory" in server.ended(fourth)["error"]["message"]


def test_jobs_outlive_a_kill_and_a_stop(refused_start, bank_path, bank, tmp_path):
    with toys.serving(bank_path, "--exports", tmp_path) as server:
        early = server.ended(start(server, size=10))
        job, worker = start_and_suspend(server, key="key")
        queued = start(server, size=20)
        (tmp_path / job["id"] / "rows.parquet").write_bytes(b"PAR1 and half")
        server.process.kill()
        server.process.wait()
        worker.resume()
        toys.eventually(lambda: is_gone(worker))
    with toys.serving(bank_path, "--exports", tmp_path) as server:
        worker = server.worker()
        worker.suspend()
        assert get(server, job, "/download").status_code == 409
        assert "Another service" in refused_start(bank_path, "--exports", tmp_path)
        server.process.terminate()
        assert server.process.wait(30) == 0
        assert is_gone(worker)
    with toys.serving(bank_path, "--exports", tmp_path) as server:
        assert start(server, "key")["id"] == job["id"]
        assert [server.ended(one)["summary"]["rows"] for one in (job, queued)] == [5000, 20]
        assert downloaded(server, job).equals(bank.select(**BODY).table)
        assert get(server, early).json() == early


def test_the_disk_has_a_cap_and_old_exports_expire(bank_path, tmp_path):
    with toys.serving(bank_path, "--exports", tmp_path, "--max-export-gb", 0.0003) as server:
        assert "would not fit" in toys.problem(server.http.post("/v1/exports", json=BODY | {"size": 20_000}))[2]
        failed = server.ended(start(server, size=10_000))
        assert (failed["state"], failed["error"]["limit"]) == ("failed", "max_export_gb")
        kept = server.ended(start(server, size=2000))
        full = server.http.post("/v1/exports", json=BODY | {"size": 10_000})
        assert full.status_code == 429
        assert 23 * 3600 < int(full.headers["retry-after"]) <= 24 * 3600
        assert sum(path.stat().st_size for path in tmp_path.glob("*/*")) < 300_000
    with toys.serving(bank_path, "--exports", tmp_path, "--export-hours", 0.0002) as server:
        last = start(server, size=10)
        toys.eventually(lambda: [get(server, job).status_code for job in (kept, failed, last)] == [404] * 3)
        toys.eventually(lambda: not list(tmp_path.glob("*/*")))


def test_a_stored_job_store_opens_whole(refused_start, bank_path, tmp_path):
    """It holds one job of each state, made on the sample bank. One was under way at three crashes."""
    samples = toys.ROOT / "tests/samples"
    shutil.copytree(samples / "jobs-v1", tmp_path / "jobs")
    with toys.serving(samples / "v1/bank", "--exports", tmp_path / "jobs", "--export-hours", 1e6) as server:
        jobs = [server.ended(job) for job in reversed(server.http.get("/v1/exports").json()["exports"])]
        assert [job["state"] for job in jobs] == ["done", "failed", "cancelled", "failed", "done"]
        assert "broke off 3 times" in jobs[3]["error"]["message"]
        assert xxhash.xxh3_128_hexdigest(get(server, jobs[0], "/download").content) == jobs[0]["checksum"]
        assert downloaded(server, jobs[4])["id"].equals(downloaded(server, jobs[0])["id"])
    with closing(sqlite3.connect(tmp_path / "jobs/jobs.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    assert "Upgrade" in refused_start(bank_path, "--exports", tmp_path / "jobs")


def test_a_folder_of_other_files_is_left_alone(refused_start, bank_path, tmp_path):
    (tmp_path / "0123456789abcdef").mkdir()
    assert "other files" in refused_start(bank_path, "--exports", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["0123456789abcdef"]


def test_by_default_two_services_of_a_bank_keep_their_exports_apart_and_outside_it(bank_path, tmp_path):
    before = sorted(bank_path.rglob("*"))
    command = [toys.SENTSIFT, "serve", bank_path, "--port", "0"]
    options = {"env": os.environ | {"SENTSIFT_CACHE": str(tmp_path)}, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **options) as one, subprocess.Popen(command, **options) as two:
        try:
            urls = [re.search(r"http://\S+", process.stdout.readline())[0] for process in (one, two)]
            with sentsift.Client(urls[0]) as client:
                client.export(TASK, 5, out=tmp_path / "rows.txt")
        finally:
            one.terminate()
            two.terminate()
    assert len(list(tmp_path.glob("exports/*/*/jobs.sqlite"))) == 2
    assert sorted(bank_path.rglob("*")) == before
