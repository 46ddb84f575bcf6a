"""The verdicts of an unfinished run, in a hidden file beside its output. With them, it checks no batch twice."""

import json
from collections.abc import Iterator
from pathlib import Path

import xxhash

from sentsift.selection.decontamination.checker import Match, Verdict


class Journal:
    """Its first line is a hash of all that the verdicts depend on. Each further line is one batch's."""

    def __init__(self, out: Path, identity: object) -> None:
        self._path = out.with_name(f".{out.name}.checked")
        self._key = xxhash.xxh3_128_hexdigest(json.dumps(identity).encode()).encode() + b"\n"

    def earlier_verdicts(self) -> Iterator[Verdict]:
        """Those of the same run, if it was interrupted. Go through all of them before adding any."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a+b") as file:
            file.seek(0)
            if file.readline() != self._key:
                file.truncate(0)
                file.write(self._key)
                return
            while (line := file.readline()).endswith(b"\n"):
                matches, damaged = json.loads(line)
                yield Verdict([Match(*match) for match in matches], damaged)
            file.truncate(file.tell() - len(line))  # A kill may have cut the last line short.

    def add(self, verdict: Verdict) -> None:
        with self._path.open("ab") as file:
            file.write(json.dumps(verdict).encode() + b"\n")

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)
