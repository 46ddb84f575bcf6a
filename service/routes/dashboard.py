"""The routes that send the dashboard's files."""

import hashlib
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import PurePath
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Response

from sentsift.selection.report.html import PAGE
from sentsift.service.bodies.etags import is_cached

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

CachedETag = Annotated[str, Header(alias="If-None-Match")]

router = APIRouter(include_in_schema=False)


@router.get("/")
async def send_dashboard(cached_etag: CachedETag = "") -> Response:
    return await send_static_file("index.html", cached_etag)


@router.get("/static/{name:path}")
async def send_static_file(name: str, cached_etag: CachedETag = "") -> Response:
    content = _static_files().get(name)
    if content is None:
        raise HTTPException(404)
    etag = f'"{hashlib.sha256(content).hexdigest()[:16]}"'
    headers = {"ETag": etag, "Cache-Control": "no-cache", "Content-Security-Policy": CONTENT_SECURITY_POLICY}
    if is_cached(etag, cached_etag):
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=MEDIA_TYPES[PurePath(name).suffix])


@cache
def _static_files() -> dict[str, bytes]:
    """Read the dashboard's files, and those that it shares with the HTML report, as if they were in one folder."""
    return _files_in(PAGE) | _files_in(files("sentsift.service") / "dashboard")


def _files_in(folder: Traversable) -> dict[str, bytes]:
    contents: dict[str, bytes] = {}
    for entry in folder.iterdir():
        if entry.is_dir():
            contents |= {f"{entry.name}/{name}": content for name, content in _files_in(entry).items()}
        elif PurePath(entry.name).suffix in MEDIA_TYPES:
            contents[entry.name] = entry.read_bytes()
    return contents
