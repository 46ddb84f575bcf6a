"""URLs as they may be shown and stored. A query or a password can be a secret, as in a signed URL."""

import re

import xxhash

# Before a web server's host, even a name alone may be a token. In other stores' URLs it may be a bucket.
_PASSWORD = re.compile(r"(?:(?<=http://)|(?<=https://)|(?<=://)[^/?\s:]*:)[^/?\s]*@", re.IGNORECASE)
_WEB_QUERY = re.compile(r"(https?://[^?\s]*)\?\S*", re.IGNORECASE)
# In other stores' paths a question mark may be a wildcard, so there a query must have a value.
_OTHER_QUERY = re.compile(r"\?\S*=\S*")


def is_web_url(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def without_secrets(text: str) -> str:
    """A URL, or a library's message that may quote some, less their queries and passwords."""
    if is_web_url(text):  # its query may hold spaces
        text = text.partition("?")[0]
    text = _PASSWORD.sub("", text)
    text = _WEB_QUERY.sub(r"\1", text)
    return _OTHER_QUERY.sub("", text)


def source_name(url: str) -> str:
    """What rows and manifests call a remote file. Files may differ only in their query, so its hash is kept."""
    address, _, query = url.partition("?")
    name = _PASSWORD.sub("", address)
    if query:
        name += f"?{xxhash.xxh32_hexdigest(query.encode())}"
    return name
