"""A service's bank, used like one on this machine."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self, Unpack

import pyarrow as pa

from sentsift.clients.addresses import KEY_VARIABLE
from sentsift.clients.connection import Connection
from sentsift.clients.downloads import download_job
from sentsift.clients.exports import run_export
from sentsift.clients.jobs import check_done, delete_job, job_route, wait_for_job
from sentsift.clients.remote_backend import RemoteBackend
from sentsift.clients.remote_project import RemoteProject
from sentsift.clients.wire import Export, ExportsAnswer, ProjectsAnswer, SentenceAnswer, Texts, Wire
from sentsift.corpus.io.write_records import RECORD_SUFFIXES, record_suffix
from sentsift.corpus.options import ExclusionKeywords
from sentsift.errors import InputError, warn
from sentsift.files import StrPath
from sentsift.labelling.labelling import Labelling
from sentsift.labelling.plans import read_plan
from sentsift.selection.export import check_export_destination
from sentsift.selection.selector import ExportKeywords, Selector, request_of

LISTED_JOBS = 1000


class Client(Selector):
    """A connection to `sentsift serve`. Threads may share one.

    `select`, `replay`, `report` and `info` are those of a `Bank`, with the same results and errors. Files are read and
    written on this machine.

    Args:
        url: Where the service is, such as "http://127.0.0.1:8000".
        api_key: The service's key. It defaults to the environment's SENTSIFT_API_KEY.
        timeout: The seconds to wait for one answer, or None to wait without end.
        retries: How often a call is repeated after a broken connection or a busy service.

    Example:
        >>> with sentsift.Client(url) as client:
        ...     selection = client.select("train.jsonl", size=10)
        >>> len(selection)
        10
    """

    def __init__(self, url: str, *, api_key: str | None = None, timeout: float | None = 600, retries: int = 4) -> None:
        key = api_key or os.environ.get(KEY_VARIABLE) or None  # an empty key is no key
        self._connection = Connection(url, key, timeout, retries)
        self.backend = RemoteBackend(self._connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Client of {self._connection.url}>"

    def close(self) -> None:
        """Close the connection, as leaving a `with` block does. Selections that it gave can still be read.

        Example:
            >>> client = sentsift.Client(url)
            >>> client.close()
        """
        self._connection.close()

    def teachers(self) -> list[str]:
        """Name the teachers that run on the service.

        Returns:
            The names that `export` takes as its `teacher`. `select` loads any other teacher on this machine.

        Example:
            >>> with sentsift.Client(url) as client:
            ...     "ngram" in client.teachers()
            True
        """
        return self.backend.own_teachers()

    def predict(self, texts: Sequence[str], model: str | None = None, top: int | None = None) -> pa.Table:
        """Label texts with a model that the service offers.

        Args:
            texts: The texts, all sent in one request.
            model: A name that the operator gave to `serve --model`. It may be left out if there is only one.
            top: Give this many of the likeliest labels as `top`, in place of `probabilities`.

        Returns:
            A table of `label`, `confidence` and `probabilities`, with a row for each text.

        Example:
            >>> with sentsift.Client(url) as client:
            ...     client.predict(["Cookba cookde cookfi."])["label"].to_pylist()
            ['cook']
        """
        asked = Texts.from_keywords({"texts": texts, "model": model, "top": top})
        _, table = self._connection.read_table(Wire, "/v1/predict", asked.model_dump_json().encode())
        return table

    def sentence(self, id: int, context: int = 2) -> SentenceAnswer:
        """Fetch a sentence with its source and its neighbours.

        Args:
            id: The sentence's id, as in a selection.
            context: The most sentences to fetch on either side.

        Returns:
            An object with the `sentence`, and lists of those `before` and `after` it.

        Example:
            >>> with sentsift.Client(url) as client:
            ...     found = client.sentence(5, context=1)
            >>> found.before[0].id, found.sentence.id, found.after[0].id
            (4, 5, 6)
        """
        return self._connection.read(SentenceAnswer, "GET", f"/v1/sentences/{int(id)}", params={"context": context})

    def export(
        self,
        examples: object,
        size: int | None = None,
        *,
        out: StrPath,
        exclude: object = None,
        teacher: str | None = None,
        **options: Unpack[ExportKeywords],
    ) -> Export:
        """Select as a job on the service, and write the rows to a file with a manifest beside it.

        After a broken connection or Ctrl-C, the same call takes up the same job and the same download.

        Args:
            examples: As for `select`.
            size: How many rows to select.
            out: A name that ends in .parquet, .jsonl, .csv or .txt.
            exclude: As for `select`.
            teacher: One of the names that `teachers` gives.
            **options: As for `select`.

        Returns:
            The record of the job, with its `summary`. The job itself has been deleted from the service.

        Example:
            >>> with sentsift.Client(url) as client:
            ...     job = client.export("train.jsonl", size=100, out="selected.parquet")
            >>> job.state, job.summary.rows
            ('done', 100)
        """
        if not isinstance(teacher, str | None):
            raise InputError("An export runs on the service. Name one of its teachers, or use select(...).write(...).")
        request = request_of(examples, size, exclude, teacher, options)
        check_export_destination(Path(out), request.records)
        job = run_export(self._connection, request, Path(out))
        if job.summary:
            warn(job.summary.notices())
        return job

    def exports(self) -> list[Export]:
        """List the jobs that are on the service, whoever started them.

        Returns:
            The records of the latest thousand, newest first.

        Example:
            >>> with sentsift.Client(url) as client:
            ...     waiting = [job.id for job in client.exports() if job.state == "queued"]
        """
        return self._connection.read(ExportsAnswer, "GET", "/v1/exports", params={"limit": LISTED_JOBS}).exports

    def download(self, id: str, out: StrPath) -> Export:
        """Wait for a job, and write its rows and their manifest. The job stays on the service.

        Args:
            id: The job's id, as `exports` lists it.
            out: A name that ends in .parquet, .jsonl, .csv or .txt.

        Returns:
            The record of the job.

        Example:
            >>> import httpx
            >>> started = httpx.post(f"{url}/v1/exports", json={"examples": ["the film"], "size": 10}).json()
            >>> with sentsift.Client(url) as client:
            ...     client.download(started["id"], "selected.csv").state
            'done'
        """
        check_export_destination(Path(out), records=record_suffix(Path(out)) in RECORD_SUFFIXES)
        job = wait_for_job(self._connection, id)
        check_done(job)
        download_job(self._connection, job, Path(out))
        return job

    def cancel(self, id: str) -> Export:
        """Stop a job that is queued or running. Its record stays on the service.

        Args:
            id: The job's id, as `exports` lists it.

        Returns:
            The record of the job.

        Example:
            >>> import httpx
            >>> started = httpx.post(f"{url}/v1/exports", json={"examples": ["the film"], "size": 10}).json()
            >>> with sentsift.Client(url) as client:
            ...     job = client.cancel(started["id"])
            >>> job.id == started["id"]
            True
        """
        return self._connection.read(Export, "POST", f"{job_route(id)}/cancel")

    def delete(self, id: str) -> None:
        """Delete a job and its rows from the service. A job that is not there counts as deleted.

        Args:
            id: The job's id, as `exports` lists it.

        Example:
            >>> import httpx
            >>> started = httpx.post(f"{url}/v1/exports", json={"examples": ["the film"], "size": 10}).json()
            >>> with sentsift.Client(url) as client:
            ...     client.delete(started["id"])
            ...     started["id"] in [job.id for job in client.exports()]
            False
        """
        delete_job(self._connection, id)

    def start_labelling(
        self,
        name: str,
        examples: object,
        *,
        exclude: object = None,
        label_names: object = None,
        seed: int = 0,
        **options: Unpack[ExclusionKeywords],
    ) -> Labelling:
        """Start a labelling project on the service. The same call opens it again.

        Args:
            name: Up to 64 Latin letters, digits, - and _.
            examples: As for `Labelling.start`.
            exclude: As for `Labelling.start`.
            label_names: As for `Labelling.start`.
            seed: As for `Labelling.start`.
            **options: As for `Labelling.start`.

        Returns:
            The project. Its files are read and written on this machine.

        Example:
            >>> with sentsift.Client(url) as client:
            ...     len(client.start_labelling("topics", "train.jsonl").next(5))
            5
        """
        project = RemoteProject(self._connection, self, name)
        project.start(read_plan(examples, exclude, label_names, seed, options))
        return Labelling(project)

    def labelling(self, name: str) -> Labelling:
        """Open a labelling project on the service.

        Args:
            name: One that `labellings` lists.

        Returns:
            The project.

        Example:
            >>> with sentsift.Client(url) as client:
            ...     _ = client.start_labelling("topics", "train.jsonl")
            ...     client.labelling("topics").labels
            ['cook', 'sail']
        """
        project = RemoteProject(self._connection, self, name)
        project.outline()  # This refuses a name that the service lacks.
        return Labelling(project)

    def labellings(self) -> list[str]:
        """Name the labelling projects that are on the service, whoever started them.

        Returns:
            The names, in order.

        Example:
            >>> with sentsift.Client(url) as client:
            ...     _ = client.start_labelling("topics", "train.jsonl")
            ...     "topics" in client.labellings()
            True
        """
        return self._connection.read(ProjectsAnswer, "GET", "/v1/labelling").projects
