"""Finding the server's answer behind a library's error."""

from collections.abc import Mapping


def status_behind(error: BaseException | None) -> int | None:
    """The HTTP status of an error or of its causes, wherever the hub, aiohttp or boto keeps it."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        response = getattr(error, "response", None)
        if isinstance(response, Mapping):
            status = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        else:
            status = getattr(response, "status_code", None) or getattr(error, "status", None)
        if isinstance(status, int):
            return status
        error = error.__cause__ or error.__context__
    return None
