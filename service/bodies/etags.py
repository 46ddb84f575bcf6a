"""Telling whether a caller's cached copy is still good."""


def is_cached(etag: str, if_none_match: str) -> bool:
    """Compare weakly, as RFC 9110 asks, since a proxy that compresses an answer puts W/ before its tag."""
    cached = {tag.strip().removeprefix("W/") for tag in if_none_match.split(",")}
    return etag in cached or "*" in cached
