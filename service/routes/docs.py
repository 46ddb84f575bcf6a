"""The pages that show the OpenAPI description.

FastAPI's own load their scripts from the internet. They also look for the description at the root, and so break
behind a prefix.
"""

from importlib.resources import files
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.openapi.docs import get_redoc_html, get_swagger_ui_html
from fastapi.responses import FileResponse

DESCRIPTION_URL = "openapi.json"
ICON_URL = "static/icon.svg"
NOTHING_FROM_ELSEWHERE = "default-src 'self' 'unsafe-inline' data: blob:"
"""ReDoc would otherwise fetch its logo."""

router = APIRouter(include_in_schema=False)


@router.get("/docs")
async def send_swagger_page() -> Response:
    page = get_swagger_ui_html(
        openapi_url=DESCRIPTION_URL,
        title="sentsift - Swagger UI",
        swagger_js_url="static/docs/swagger-ui-bundle.js",
        swagger_css_url="static/docs/swagger-ui.css",
        swagger_favicon_url=ICON_URL,
    )
    page.headers["Content-Security-Policy"] = NOTHING_FROM_ELSEWHERE
    return page


@router.get("/redoc")
async def send_redoc_page() -> Response:
    page = get_redoc_html(
        openapi_url=DESCRIPTION_URL,
        title="sentsift - ReDoc",
        redoc_js_url="static/docs/redoc.standalone.js",
        redoc_favicon_url=ICON_URL,
        with_google_fonts=False,
    )
    page.headers["Content-Security-Policy"] = NOTHING_FROM_ELSEWHERE
    return page


@router.get("/static/docs/{name}")
def send_viewer_file(name: Literal["swagger-ui-bundle.js", "swagger-ui.css", "redoc.standalone.js"]) -> Response:
    return FileResponse(str(files("fastapi_offline") / "static" / name))
