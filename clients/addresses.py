"""What the service and its client agree on about addresses and keys."""

import re

from sentsift.errors import InputError

KEY_VARIABLE = "SENTSIFT_API_KEY"

_VISIBLE_ASCII = re.compile(r"[!-~]+")


def is_url(bank: str) -> bool:
    """Say whether a bank is named by the URL of a service, and not by its folder."""
    return bank.lower().startswith(("http://", "https://"))


def checked_key(key: str) -> str:
    """Return an API key as it goes into a header, or refuse one that cannot."""
    key = key.strip()  # one that was read from a file ends in a line break
    if not _VISIBLE_ASCII.fullmatch(key):
        raise InputError("An API key is ASCII, with no space in it, and not empty. Try: openssl rand -hex 24")
    return key
