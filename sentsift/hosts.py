"""Telling this machine from others."""

from ipaddress import ip_address


def is_loopback(host: str) -> bool:
    """Say whether a name or an address stands for this machine alone. No name is looked up."""
    if host == "localhost":
        return True
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return False
