"""The `Backend` of a bank whose folder is on this machine."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path

import pyarrow as pa

from sentsift.devices import Device
from sentsift.encoders.neural.trainer_tokens import TrainerTokenizer
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.bank_encoder import load_encoder
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.summaries import BankInfo
from sentsift.selection.backend import SAMPLE_BYTES, TeacherLoader, warn_and_write
from sentsift.selection.inputs import stored_batches
from sentsift.selection.origin import Origin, leading_ids
from sentsift.selection.record import Record
from sentsift.selection.record_rows import rows_of
from sentsift.selection.report.model import Report, Subject
from sentsift.selection.request import Request
from sentsift.selection.result import Selection
from sentsift.selection.rows import Rows
from sentsift.selection.select import select
from sentsift.selection.summary import Summary


class LocalBackend:
    """Answers from an open store. `Backend` says what each method does."""

    def __init__(self, store: Store, device: Device) -> None:
        self.store = store
        self.device: Device = device
        # A reranker is large and slow to load, so the latest is kept for the next request.
        self._load_reranker = lru_cache(maxsize=1)(partial(load_encoder, device=device))
        self._load_tokenizer = lru_cache(maxsize=1)(TrainerTokenizer.load)

    def info(self) -> BankInfo:
        return self.store.info()

    def identity(self) -> str:
        # Hash files change no row, and the keys of release 0.1's unfinished runs were made without them.
        return self.store.manifest.model_dump_json(exclude={"shards": {"__all__": {"hashes"}}})

    def check_scope(self, request: Request) -> None:
        Scope(self.store, request.source, request.skip_source, request.where)

    def own_teachers(self) -> list[str]:
        return []

    def select(self, request: Request, get_teacher: TeacherLoader | None) -> Selection:
        reranker = self._load_reranker(request.rerank) if request.rerank else None
        tokenizer = self._load_tokenizer(request.tokenizer) if request.tokenizer else None
        return select(self.store, request, get_teacher, reranker, tokenizer)

    def select_into_file(self, request: Request, get_teacher: TeacherLoader | None, out: Path) -> Summary:
        return warn_and_write(self.select(request, get_teacher), out)

    def origin(self, record: Record) -> Origin:
        return rows_of(self.store, record.request.documents, record.request.records)

    def report(self, subject: Subject) -> Report:
        from sentsift.selection.report.make import make_report  # SciPy is slow to import, and a search needs none of it

        return make_report(self.store, subject)

    def sample(self, source: str, size: int) -> list[str]:
        ids = Scope(self.store, [source]).sample(size, seed=0)
        return self.store.texts(leading_ids(Rows(self.store), ids, SAMPLE_BYTES))

    def source_batches(self, sources: Sequence[str]) -> Iterator[pa.Table]:
        return stored_batches(self.store, sources)
