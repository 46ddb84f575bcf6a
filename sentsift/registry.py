"""A table from names to implementations, each of which is imported when it is first asked for."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import Generic, TypeVar

from sentsift.errors import InputError, cut, listed

Implementation = TypeVar("Implementation")


class Registry(Generic[Implementation]):
    """The implementations of one protocol, by name.

    The names can be listed without importing anything, which keeps `sentsift --help` free of NumPy and the models.
    Where the implementations are cheap to import, a plain dict is better, since mypy can check its values.

    Args:
        kind: What an implementation is called in an error message, such as "mode".
        locations: For each name, where its implementation is defined, as "package.module:attribute".
    """

    def __init__(self, kind: str, locations: Mapping[str, str]) -> None:
        self._kind = kind
        self._locations = dict(locations)
        self._imported: dict[str, Implementation] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._locations)

    def __contains__(self, name: object) -> bool:
        return name in self._locations

    def __getitem__(self, name: str) -> Implementation:
        if name not in self._locations:
            raise InputError(f'There is no {self._kind} "{cut(str(name), 40)}". Choose one of: {listed(self)}.')
        if name not in self._imported:
            self._imported[name] = resolve_name(self._locations[name])
        return self._imported[name]

    def items(self) -> list[tuple[str, Implementation]]:
        """Every name with its implementation, in the table's order. This imports them all."""
        return [(name, self[name]) for name in self]
