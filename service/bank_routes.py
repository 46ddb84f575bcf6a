"""The routes that read the bank."""

from typing import Annotated

import numpy as np
import pyarrow as pa
from fastapi import APIRouter, Path, Query, Response

from sentsift.arrays import Ints, slices
from sentsift.clients.wire import MAX_ID, Ids, SelectAnswer, SentenceAnswer, SentencesAnswer
from sentsift.indexer.documents import around
from sentsift.indexer.report import BankInfo
from sentsift.indexer.store import Store
from sentsift.selection.request import Request
from sentsift.selection.rows import SENTENCES_A_DOCUMENT, Rows, rows_of
from sentsift.selection.select import select
from sentsift.service import bodies
from sentsift.service.answers import EITHER, Accept, rows_answer
from sentsift.service.parts import Queued, Service
from sentsift.service.problems import RefusedError, documented

MAX_CONTEXT = 50

router = APIRouter(prefix="/v1", tags=["Bank"], responses=documented(401, 403, 429, 503))


@router.post(
    "/select",
    response_model=SelectAnswer,
    responses=EITHER | documented(408, 413, 422),
    openapi_extra=bodies.described(Request),
)
async def select_rows(service: Service, place: Queued, accept: Accept = "") -> Response:
    """Exactly `size` rows that look like the examples, or fewer and the reason."""
    request = await bodies.read(Request, place, service.limits)
    teacher = service.teachers.getter(request)
    bodies.checked_rows(request, service.limits, "max_rows")

    def answer(store: Store) -> Response:
        bodies.checked_rows(request, service.limits, "max_rows", store.manifest.split)
        selection = select(store, request, teacher)
        about = {"summary": selection.summary, "bank": store.stamp()}
        return rows_answer(accept, about, selection.schema, selection.batches(), len(selection))

    return await place.run(lambda: service.bank.use(answer), bodies.is_large(request, place))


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
        tables = (_table(rows, ids[part]) for part in slices(len(ids), rows.batch))
        return rows_answer(accept, {"bank": store.stamp()}, _table(rows, ids[:0]).schema, tables, sentences)

    return await place.run(lambda: service.bank.use(answer), large=sentences > bodies.SMALL_ROWS)


def _table(rows: Rows, ids: Ints) -> pa.Table:
    return pa.table({"id": ids, "text": pa.array(rows.texts(ids), pa.string()), **rows.provenance(ids)})
