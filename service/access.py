"""Who gets in. A route is closed unless it is listed here."""

import hmac
import socket
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from sentsift.clients.addresses import KEY_VARIABLE, checked_key, is_loopback
from sentsift.service.options import Serving
from sentsift.service.problems import RefusedError

PROBES = {"/healthz", "/readyz"}
OPEN = {*PROBES, "/", "/docs", "/redoc", "/openapi.json"}
"""These give no data, and nor do the dashboard's files."""


class Access:
    def __init__(self, app: ASGIApp, serving: Serving) -> None:
        self._app, self._remote = app, serving.allow_remote
        self._key = None if serving.api_key is None else checked_key(serving.api_key).encode()
        self._allowed = {_hostname(name if "//" in name else f"//{name}") for name in serving.allow_host} - {""}
        self._own = {serving.host.lower(), socket.gethostname().lower()} if serving.allow_remote else set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope["path"], Headers(scope=scope))
        await (refusal.response if refusal else self._app)(scope, receive, send)

    def _refusal(self, path: str, headers: Headers) -> RefusedError | None:
        if self._key is None:
            remedy = "Give the service an --api-key, or name that site with --allow-host."
            return None if self._is_ours(headers) else RefusedError(403, f"Host or Origin names another site. {remedy}")
        scheme, _, token = headers.get("authorization", "").partition(" ")
        is_open = path in OPEN or path.startswith("/static/")
        if is_open or (scheme.lower() == "bearer" and hmac.compare_digest(token.strip().encode(), self._key)):
            return None
        cause = "The API key is wrong" if token else "This service needs an API key"
        remedy = f"Send Authorization: Bearer KEY. sentsift itself takes it from {KEY_VARIABLE}."
        return RefusedError(401, f"{cause}. {remedy}", headers={"WWW-Authenticate": "Bearer"})

    def _is_ours(self, headers: Headers) -> bool:
        """A web page can reach any port that its reader can. Its Origin gives it away, or else its name in Host."""
        hosts = [host.lower() for host in headers.getlist("host")]
        return all(self._is_our_name(_hostname(f"//{host}")) for host in hosts) and all(
            origin.lower().partition("://")[2] in hosts or _hostname(origin) in self._allowed
            for origin in headers.getlist("origin")
        )

    def _is_our_name(self, name: str) -> bool:
        if is_loopback(name) or name in self._allowed or name in self._own:
            return True
        with suppress(ValueError):
            return bool(ip_address(name)) and self._remote  # unlike a name, an address cannot be pointed at us
        return False


def _hostname(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
