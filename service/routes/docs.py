"""The pages that show the OpenAPI description. FastAPI's own look for it at the root, and so break behind a prefix."""

from fastapi import APIRouter, Response
from fastapi.openapi.docs import get_redoc_html, get_swagger_ui_html

DESCRIPTION_URL = "openapi.json"

router = APIRouter(include_in_schema=False)


@router.get("/docs")
async def send_swagger_page() -> Response:
    return get_swagger_ui_html(openapi_url=DESCRIPTION_URL, title="sentsift - Swagger UI")


@router.get("/redoc")
async def send_redoc_page() -> Response:
    return get_redoc_html(openapi_url=DESCRIPTION_URL, title="sentsift - ReDoc")
