"""The route that labels texts with a trained model."""

from fastapi import APIRouter, Response

from sentsift.clients.wire import PredictionsAnswer, Texts
from sentsift.service.bodies.requests import read_body
from sentsift.service.bodies.rows import rows_response
from sentsift.service.openapi import JSON_OR_ARROW, error_statuses, json_body
from sentsift.service.operations.predictions import SMALL_CHARACTERS, predictions
from sentsift.service.routes.parameters import Accept, Place, Service

router = APIRouter(prefix="/v1", tags=["Models"], responses=error_statuses(401, 403, 429, 503))


@router.post(
    "/predict",
    response_model=PredictionsAnswer,
    responses=JSON_OR_ARROW | error_statuses(408, 413, 422),
    openapi_extra=json_body(Texts),
)
async def predict_labels(service: Service, place: Place, accept: Accept = "") -> Response:
    """Each text's label, from one of the models that the operator lists."""
    asked = await read_body(Texts, place, service.limits)
    model = service.models.classifier(asked.model)

    def answer() -> Response:
        return rows_response(predictions(model, asked), accept)

    return await place.run(answer, large=place.body_bytes > SMALL_CHARACTERS)
