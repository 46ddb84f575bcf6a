"""The selection that an export's worker makes, in as little memory as it can."""

import sys
from collections.abc import Callable
from functools import partial
from importlib.abc import MetaPathFinder
from pathlib import Path

from sentsift.clients.wire import SelectionMetadata
from sentsift.encoders.neural.trainer_tokens import TrainerTokenizer
from sentsift.indexer.placement import Placement
from sentsift.indexer.storage.bank_encoder import load_encoder
from sentsift.indexer.storage.store import Store
from sentsift.selection.export import write_export
from sentsift.selection.request import Request
from sentsift.selection.select import select
from sentsift.selection.teachers.protocol import Teacher
from sentsift.service.exports.messages import WorkerSettings


def select_to_file(bank_folder: Path, request: Request, rows_path: Path, settings: WorkerSettings) -> SelectionMetadata:
    """Select rows, and write them with their manifest."""
    # With no memory for codes, they are read a shard at a time, so this process holds no second copy of the bank.
    placement = Placement.of(settings.device, memory=0, scheduler=settings.scheduler)
    store = Store.open(bank_folder, placement)
    if not _may_need_pandas(store, settings):
        sys.meta_path.insert(0, _PandasBlocker())
    for shard in store.shards:
        shard.open_rows()  # so that a purge cannot take them away during the job

    get_teacher = _teacher_loader(store, request, settings)
    reranker = load_encoder(settings.reranker, device=settings.device) if settings.reranker else None
    tokenizer = TrainerTokenizer.load(settings.tokenizer) if settings.tokenizer else None
    selection = select(store, request, get_teacher, reranker, tokenizer)
    # The manifest must not give away the service's paths.
    write_export(selection.contents, rows_path, bank="", as_table=True)
    return SelectionMetadata(summary=selection.summary, bank=store.stamp())


def _teacher_loader(store: Store, request: Request, settings: WorkerSettings) -> Callable[[], Teacher] | None:
    if not settings.teacher:
        return None
    # Only a job with a teacher pays for these imports.
    from sentsift.selection.teachers.base import TeacherContext
    from sentsift.selection.teachers.specs import teacher_for

    context = TeacherContext(device=settings.device, multilingual=store.manifest.multilingual, llm=settings.llm)
    return partial(teacher_for, settings.teacher, request, context)


def _may_need_pandas(store: Store, settings: WorkerSettings) -> bool:
    """sentsift itself never does, but the libraries behind a model or a cluster may."""
    if settings.teacher or settings.reranker or settings.tokenizer or settings.scheduler:
        return True
    return store.manifest.encoder.is_slow


class _PandasBlocker(MetaPathFinder):
    """Makes pandas look uninstalled. Arrow imports it wherever it is installed, at a cost of 40 MB."""

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)
