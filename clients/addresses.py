"""What the service and its client agree on about addresses and keys."""

import re
from ipaddress import ip_address

from sentsift.errors import InputError

KEY_VARIABLE = "SENTSIFT_API_KEY"


def is_url(bank: str) -> bool:
    return bank.lower().startswith(("http://", "https://"))


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def checked_key(key: str) -> str:
    """A key that was read from a file ends in a line break, which is no part of it."""
    if not re.fullmatch(r"[!-~]+", key.strip()):
        raise InputError("An API key is ASCII, with no space in it, and not empty. Try: openssl rand -hex 24")
    return key.strip()
