"""The routes that read the bank."""

from typing import Annotated

import numpy as np
import pyarrow as pa
from fastapi import APIRouter, Path, Query, Response

from sentsift.arrays import Ints, slices
from sentsift.clients.wire import MAX_ID, Ids, SelectAnswer, SentenceAnswer, SentencesAnswer
from sentsift.errors import InputError
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.documents import around
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.summaries import BankInfo
from sentsift.selection.report.explain import finders
from sentsift.selection.report.make import make_report
from sentsift.selection.report.model import READ_ROWS, Report, Subject
from sentsift.selection.report.overlap import SAMPLE_ROWS
from sentsift.selection.report.subject import subject_of
from sentsift.selection.request import Request
from sentsift.selection.rows import SENTENCES_A_DOCUMENT, Rows, rows_of
from sentsift.service.parts import Queued, Service
from sentsift.service.problems import RefusedError, documented
from sentsift.service.routes import bodies
from sentsift.service.routes.answers import EITHER, Accept, rows_answer

MAX_CONTEXT = 50

Explain = Annotated[bool, Query(description="Also say which example, or which average, found each row.")]

router = APIRouter(prefix="/v1", tags=["Bank"], responses=documented(401, 403, 429, 503))


@router.post(
    "/select",
    response_model=SelectAnswer,
    responses=EITHER | documented(408, 413, 422),
    openapi_extra=bodies.described(Request),
)
async def select_rows(service: Service, place: Queued, explain: Explain = False, accept: Accept = "") -> Response:
    """Exactly `size` rows that look like the examples, or fewer and the reason."""
    request = await bodies.read(Request, place, service.limits)
    service.models.check(request)
    bodies.checked_rows(request, service.limits, "max_rows")

    def answer(store: Store) -> Response:
        if bodies.checked_rows(request, service.limits, "max_rows", store.manifest.split) > READ_ROWS and explain:
            raise InputError(f"explain is for up to {READ_ROWS:,} rows. Ask for fewer, or leave it out.")
        selection = service.models.select(store, request)
        about: dict[str, object] = {"summary": selection.summary, "bank": store.stamp()}
        if explain:
            about["finders"] = finders(store, selection)
        return rows_answer(accept, about, selection.schema, selection.batches(), len(selection))

    return await place.run(lambda: service.bank.use(answer), bodies.is_large(request, place))


@router.post("/report", responses=documented(408, 413, 422), openapi_extra=bodies.described(Subject))
async def report_on_rows(service: Service, place: Queued) -> Report:
    """What a request's selection is like, beside a random one."""
    subject = await bodies.read(Subject, place, service.limits)

    def answer(store: Store) -> Report:
        if subject.summary:
            return make_report(store, subject)
        bodies.checked_rows(subject, service.limits, "max_rows", store.manifest.split)
        request = Request(**{name: getattr(subject, name) for name in Request.model_fields})
        return make_report(store, subject_of(service.models.select(store, request), subject.test))

    return await place.run(lambda: service.bank.use(answer), not subject.summary and bodies.is_large(subject, place))


@router.get("/sentences", response_model=SentencesAnswer, responses=EITHER | documented(422))
async def sample_sentences(
    service: Service,
    place: Queued,
    size: Annotated[int, Query(ge=1, le=SAMPLE_ROWS)] = 20,
    source: Annotated[str | None, Query(description="Only from sources with this name.")] = None,
    seed: Annotated[int, Query(ge=0, le=2**32)] = 0,
    accept: Accept = "",
) -> Response:
    """A random sample of the bank."""

    def answer(store: Store) -> Response:
        return _rows_answer(accept, Rows(store), Scope(store, [source] if source else []).sample(size, seed), size)

    return await place.run(lambda: service.bank.use(answer), large=size > bodies.SMALL_ROWS)


@router.get("/bank")
def describe_bank(service: Service) -> BankInfo:
    """The bank's size, encoder and sources."""
    return service.bank.use(Store.info)


@router.get("/sentences/{id}", responses=documented(404, 422))
async def read_sentence(
    service: Service,
    place: Queued,
    id: Annotated[int, Path(ge=0, le=MAX_ID)],
    context: Annotated[int, Query(ge=0, le=MAX_CONTEXT, description="The most sentences on either side.")] = 2,
) -> SentenceAnswer:
    """A sentence with its source, and its neighbours in its document. In a bank that is not split, that is its file."""

    def answer(store: Store) -> SentenceAnswer:
        ids = np.array([id])
        if id >= store.manifest.next_id or store.removed.contains(ids)[0]:
            raise RefusedError.missing(
                f"The bank has no sentence {id}, or it was removed. Take an id from a selection."
            )
        before, after = (
            [{"id": row, "text": text} for row, text in zip(side.tolist(), store.texts(side), strict=True)]
            for side in around(store, id, context)
        )
        sentence = _table(Rows(store), ids).to_pylist()[0]
        return SentenceAnswer.model_validate({"sentence": sentence, "before": before, "after": after})

    return await place.run(lambda: service.bank.use(answer))


@router.post(
    "/sentences",
    response_model=SentencesAnswer,
    responses=EITHER | documented(404, 408, 413, 422),
    openapi_extra=bodies.described(Ids),
)
async def read_sentences(service: Service, place: Queued, accept: Accept = "") -> Response:
    """Rows by id, in the order given. A replay is made of these."""
    asked = await bodies.read(Ids, place, service.limits)
    sentences = len(asked.ids) * (SENTENCES_A_DOCUMENT if asked.documents else 1)

    def answer(store: Store) -> Response:
        rows, ids = rows_of(store, asked.documents), np.array(asked.ids, np.int64)
        if not rows.has(ids):
            raise RefusedError.missing(
                f"The bank has no sentence {ids.max()}. Take the ids from a selection of this bank."
            )
        return _rows_answer(accept, rows, ids, sentences)

    return await place.run(lambda: service.bank.use(answer), large=sentences > bodies.SMALL_ROWS)


def _rows_answer(accept: str, rows: Rows, ids: Ints, sentences: int) -> Response:
    tables = (_table(rows, ids[part]) for part in slices(len(ids), rows.batch))
    return rows_answer(accept, {"bank": rows.stamp()}, _table(rows, ids[:0]).schema, tables, sentences)


def _table(rows: Rows, ids: Ints) -> pa.Table:
    return pa.table({"id": ids, "text": pa.array(rows.texts(ids), pa.string()), **rows.provenance(ids)})
