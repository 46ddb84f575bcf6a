"""Deciding who gets in.

With an API key, every route needs it unless it is listed here. With none, any program that can connect gets in, but a
web page from another site does not.
"""

import hmac
import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from sentsift.clients.addresses import KEY_VARIABLE, checked_key
from sentsift.hosts import is_loopback
from sentsift.service.error_responses import refusal_response
from sentsift.service.errors import RefusedError
from sentsift.service.options import ServingOptions

PROBE_PATHS = {"/healthz", "/readyz"}
OPEN_PATHS = {*PROBE_PATHS, "/", "/docs", "/redoc", "/openapi.json"}
"""These need no key, because they give no data."""
STATIC_PREFIX = "/static/"
"""The dashboard's own files need no key either."""


class AccessCheck:
    """Middleware that answers 401 or 403 to a request that may not get in."""

    def __init__(self, app: ASGIApp, options: ServingOptions) -> None:
        self._app = app
        self._rule = _SiteRule(options) if options.api_key is None else _KeyRule(options.api_key)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            self._rule.check(scope["path"], Headers(scope=scope))
        except RefusedError as refusal:
            await refusal_response(refusal)(scope, receive, send)
        else:
            await self._app(scope, receive, send)


class _KeyRule:
    """Lets in the requests that carry the API key."""

    def __init__(self, key: str) -> None:
        self._key = checked_key(key).encode()

    def check(self, path: str, headers: Headers) -> None:
        if path in OPEN_PATHS or path.startswith(STATIC_PREFIX):
            return
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and hmac.compare_digest(token.strip().encode(), self._key):
            return
        cause = "The API key is wrong" if token else "This service needs an API key"
        remedy = f"Send Authorization: Bearer KEY. sentsift itself takes it from {KEY_VARIABLE}."
        raise RefusedError(401, f"{cause}. {remedy}", headers={"WWW-Authenticate": "Bearer"})


class _SiteRule:
    """Keeps out web pages of other sites, which can reach any port that their reader's machine can.

    Such a page gives itself away by its Origin header. If its site has pointed its own name at this machine (DNS
    rebinding), that name is in the Host header.
    """

    def __init__(self, options: ServingOptions) -> None:
        self._allow_remote = options.allow_remote
        self._allowed_names = {_hostname(name if "//" in name else f"//{name}") for name in options.allow_host}
        self._allowed_names.discard("")
        self._machine_names = {options.host.lower(), socket.gethostname().lower()}

    def check(self, path: str, headers: Headers) -> None:
        hosts = [host.lower() for host in headers.getlist("host")]
        hosts_are_ours = all(self._is_our_host(host) for host in hosts)
        origins_are_ours = all(self._is_our_origin(origin, hosts) for origin in headers.getlist("origin"))
        if not (hosts_are_ours and origins_are_ours):
            remedy = "Give the service an --api-key, or name that site with --allow-host."
            raise RefusedError(403, f"Host or Origin names another site. {remedy}")

    def _is_our_host(self, host: str) -> bool:
        name = _hostname(f"//{host}")
        if is_loopback(name) or name in self._allowed_names:
            return True
        # An IP address is safe, because unlike a name it cannot be pointed at this machine by another site.
        return self._allow_remote and (name in self._machine_names or _is_ip_address(name))

    def _is_our_origin(self, origin: str, hosts: list[str]) -> bool:
        _, _, host_and_port = origin.lower().partition("://")
        return host_and_port in hosts or _hostname(origin) in self._allowed_names


def _hostname(url: str) -> str:
    """Give a URL's host in lower case and without its port, or "" if it has none."""
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _is_ip_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
