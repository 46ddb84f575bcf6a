"""Sending an export's file, whole or by range."""

from pathlib import Path

from fastapi.responses import FileResponse, Response
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from sentsift.service.bodies.etags import is_cached
from sentsift.service.errors import RefusedError
from sentsift.service.exports.results import ExportGoneError
from sentsift.service.options import MEBIBYTE


class DownloadResponse(FileResponse):
    """A FileResponse whose errors have the service's own format, and which heeds If-None-Match."""

    chunk_size = MEBIBYTE

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unless_refused(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] >= 400:
                raise _bad_range(message)
            await send(message)

        try:
            self.set_stat_headers(Path(self.path).stat())
            etag = self.headers["etag"]
            if is_cached(etag, ",".join(Headers(scope=scope).getlist("if-none-match"))):
                await Response(status_code=304, headers={"ETag": etag})(scope, receive, send)
            else:
                await super().__call__(scope, receive, send_unless_refused)
        except (RuntimeError, FileNotFoundError):  # Starlette raises either if the export was deleted meanwhile
            if Path(self.path).exists():
                raise
            raise ExportGoneError from None


def _bad_range(start: Message) -> RefusedError:
    """Turn the start of Starlette's plain-text refusal into ours, keeping the header that gives the file's size."""
    content_range = Headers(raw=start["headers"]).get("content-range")
    headers = {"content-range": content_range} if content_range else None
    message = "That range cannot be given. Ask for bytes=FIRST-LAST within the file's size."
    return RefusedError(start["status"], message, headers=headers)
