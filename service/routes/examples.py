"""The route that reads a file of examples, such as one that was dropped on the dashboard."""

from typing import Annotated

from fastapi import APIRouter, Query

from sentsift.clients.wire import ExamplesAnswer
from sentsift.corpus.options import ExampleOptions
from sentsift.service.openapi import FILE_BODY, error_statuses
from sentsift.service.operations.uploads import examples_in, file_source
from sentsift.service.routes.parameters import Place, Service

router = APIRouter(prefix="/v1", tags=["Bank"], responses=error_statuses(401, 403, 408, 413, 422, 429, 503))


@router.post("/examples", openapi_extra=FILE_BODY)
async def read_examples(
    service: Service,
    place: Place,
    name: Annotated[str, Query(max_length=255, description="The file's name, whose suffix tells its format.")] = "file",
    text_field: str | None = None,
    label_field: str | None = None,
    encoding: str | None = None,
    format: str | None = None,
    no_header: bool = False,
) -> ExamplesAnswer:
    """The texts and labels of the file that is the body, in any format that `sentsift select` reads."""
    options = ExampleOptions(
        text_field=(text_field,) if text_field else (),
        label_field=label_field or None,
        encoding=encoding or None,
        format=format or None,
        no_header=no_header,
    )
    file = file_source(name, await place.receive_body())
    return await place.run(lambda: examples_in(file, options, service.limits), large=place.has_large_body)
