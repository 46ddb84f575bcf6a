"""A web server on 127.0.0.1 with the habits of real ones, each of which a test can turn on or off."""

import gzip
import hashlib
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Site:
    url: str = ""
    files: dict = field(default_factory=dict)
    """Bytes by path. A path that ends with a slash or .html is served as a page."""
    length: bool = True
    """Without it, an answer is chunked if `chunked`, and otherwise ends with its connection."""
    chunked: bool = False
    ranges: bool = True
    promises_ranges: bool = False
    """Says that it takes them, whether it does or not."""
    etag: bool = True
    date: str | None = None
    compresses: bool = False
    script: list = field(default_factory=list)
    """What befalls the next requests: a status, ("cut", bytes), a function to call first, or None for nothing."""
    status: int | None = None
    """The answer to every request, once the script has run out."""
    headers: dict = field(default_factory=dict)
    """For every refusal."""
    requests: list = field(default_factory=list)
    """The path and the headers of each."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        site = self.server.site
        site.requests.append((self.path, self.headers))
        event = site.script.pop(0) if site.script else site.status
        if callable(event):
            event()
        path = self.path.partition("?")[0]
        if isinstance(event, int):
            self._answer(event, site.headers | {"Content-Length": 0})
        elif path + "/" in site.files:
            self._answer(301, {"Location": path + "/", "Content-Length": 0})
        elif path not in site.files:
            self._answer(404, {"Content-Length": 0})
        else:
            self._send_file(site, path, most=event[1] if isinstance(event, tuple) else None)

    def do_HEAD(self):
        self._answer(self.server.site.status or 403, self.server.site.headers | {"Content-Length": 0})

    def _send_file(self, site, path, most):
        body = site.files[path]
        status = 200
        headers = {"Content-Type": "text/html" if path.endswith(("/", ".html")) else "text/plain"}
        if site.etag:
            headers["ETag"] = f'"{hashlib.sha1(body).hexdigest()}"'
        if site.date:
            headers["Last-Modified"] = site.date
        if site.ranges or site.promises_ranges:
            headers["Accept-Ranges"] = "bytes"
        if site.compresses:
            headers["Content-Encoding"] = "gzip"
            body = gzip.compress(body, 1, mtime=0)
        if site.ranges and "Range" in self.headers:
            first, last = self.headers["Range"].removeprefix("bytes=").split("-")
            part = body[int(first) : int(last or len(body)) + 1]
            headers["Content-Range"] = f"bytes {first}-{int(first) + len(part) - 1}/{len(body)}"
            status = 206
            body = part
        if site.length:
            headers["Content-Length"] = len(body)
        elif site.chunked:
            headers["Transfer-Encoding"] = "chunked"
            body = b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
        self._answer(status, headers, body[:most])

    def _answer(self, status, headers, body=b""):
        with suppress(ConnectionError):  # a client that has what it wanted hangs up
            self.send_response(status)
            for name, value in (headers | {"Connection": "close"}).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving_site():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.site = Site(url=f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.site
        finally:
            server.shutdown()
