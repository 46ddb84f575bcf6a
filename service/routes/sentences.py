"""The routes that describe the bank and read its rows, without a search."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from sentsift.clients.wire import MAX_ID, Ids, SentenceAnswer, SentencesAnswer
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.summaries import BankInfo
from sentsift.selection.overlap import SAMPLE_ROWS
from sentsift.service.bodies.requests import read_body
from sentsift.service.bodies.rows import rows_response
from sentsift.service.openapi import JSON_OR_ARROW, error_statuses, json_body
from sentsift.service.operations import sentences
from sentsift.service.request_limits import SMALL_ROWS, sentences_in
from sentsift.service.routes.parameters import Accept, Place, Service

MAX_CONTEXT = 50

router = APIRouter(prefix="/v1", tags=["Bank"], responses=error_statuses(401, 403, 429, 503))


@router.get("/bank")
def describe_bank(service: Service) -> BankInfo:
    """The bank's size, encoder and sources."""
    return service.bank.use(Store.info)


@router.get("/sentences", response_model=SentencesAnswer, responses=JSON_OR_ARROW | error_statuses(422))
async def sample_sentences(
    service: Service,
    place: Place,
    size: Annotated[int, Query(ge=1, le=SAMPLE_ROWS)] = 20,
    source: Annotated[str | None, Query(description="Only from sources with this name.")] = None,
    seed: Annotated[int, Query(ge=0, le=2**32)] = 0,
    accept: Accept = "",
) -> Response:
    """A random sample of the bank."""

    def answer(store: Store) -> Response:
        return rows_response(sentences.random_sample(store, size, source, seed), accept)

    return await place.run(lambda: service.bank.use(answer), large=size > SMALL_ROWS)


@router.get("/sentences/{id}", responses=error_statuses(404, 422))
async def read_sentence(
    service: Service,
    place: Place,
    id: Annotated[int, Path(ge=0, le=MAX_ID)],
    context: Annotated[int, Query(ge=0, le=MAX_CONTEXT, description="The most sentences on either side.")] = 2,
) -> SentenceAnswer:
    """A sentence with its source, and its neighbours in its document. In a bank that is not split, that is its file."""

    def answer(store: Store) -> SentenceAnswer:
        return sentences.sentence_in_context(store, id, context)

    return await place.run(lambda: service.bank.use(answer))


@router.post(
    "/sentences",
    response_model=SentencesAnswer,
    responses=JSON_OR_ARROW | error_statuses(404, 408, 413, 422),
    openapi_extra=json_body(Ids),
)
async def read_sentences(service: Service, place: Place, accept: Accept = "") -> Response:
    """Rows by id, in the order given. A replay is made of these."""
    wanted = await read_body(Ids, place, service.limits)

    def answer(store: Store) -> Response:
        return rows_response(sentences.rows_by_id(store, wanted), accept)

    large = sentences_in(len(wanted.ids), wanted.documents or wanted.records) > SMALL_ROWS
    return await place.run(lambda: service.bank.use(answer), large=large)
