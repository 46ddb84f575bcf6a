"""Selecting rows, reporting on them, and starting exports, within the operator's limits."""

from functools import partial

from sentsift.clients.wire import Export
from sentsift.errors import InputError
from sentsift.indexer.storage.store import Store
from sentsift.selection.report.explain import finders
from sentsift.selection.report.make import make_report
from sentsift.selection.report.model import READ_ROWS, Report, Subject
from sentsift.selection.report.subject import subject_of
from sentsift.selection.request import Request
from sentsift.selection.select import check
from sentsift.service.context import ServiceContext
from sentsift.service.request_limits import check_answer_size, check_export_size, most_rows
from sentsift.service.row_stream import RowStream


def check_before_queueing(service: ServiceContext, request: Request) -> None:
    """Refuse what can be refused without the bank. This is quick enough for the event loop."""
    service.models.check(request)
    check_answer_size(request, most_rows(request), service.limits)


def select_rows(service: ServiceContext, store: Store, request: Request, explain: bool) -> RowStream:
    """Select rows. With `explain`, the answer also says which example or average found each one."""
    rows = most_rows(request, store.manifest.split)
    check_answer_size(request, rows, service.limits)
    if explain and rows > READ_ROWS:
        raise InputError(f"explain is for up to {READ_ROWS:,} rows. Ask for fewer, or leave it out.")

    selection = service.models.select(store, request)
    check_answer_size(request, len(selection.contents.picks), service.limits)  # Tokens gave only a guess.
    other_fields: dict[str, object] = {"summary": selection.summary, "bank": store.stamp()}
    if explain:
        other_fields["finders"] = finders(store, selection)
    return RowStream(selection.schema, selection.batches(), len(selection), other_fields, request.records)


def report(service: ServiceContext, store: Store, subject: Subject) -> Report:
    """Report on the rows that were sent with the request. If none were, select them first."""
    if subject.summary:
        return make_report(store, subject)
    check_answer_size(subject, most_rows(subject, store.manifest.split), service.limits)
    request = Request(**{name: getattr(subject, name) for name in Request.model_fields})
    selection = service.models.select(store, request)
    return make_report(store, subject_of(selection, subject.test))


def start_export(service: ServiceContext, request: Request, idempotency_key: str | None) -> Export:
    """Queue an export, or give the job that the same request has already started under this key."""
    earlier_job = service.exporter.find_repeat(request, idempotency_key)
    if earlier_job:
        return earlier_job
    return service.bank.use(partial(_check_and_submit, service, request, idempotency_key))


def _check_and_submit(service: ServiceContext, request: Request, idempotency_key: str | None, store: Store) -> Export:
    """Refuse now, with the cheapest checks first, a request whose job would be sure to fail."""
    service.models.check(request)
    check_export_size(request, most_rows(request, store.manifest.split), service.limits)
    service.exporter.check_room(needed_bytes=0)
    check(store, request)
    expected_rows = min(request.expected_rows or 0, store.rows)  # how many rows neighbours will give is not known
    return service.exporter.submit(request, idempotency_key, expected_rows)
