"""Reading the folder of public corpora that docs/benchmark-data.md describes."""

import json
import random
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Rows = list[dict]
"""The objects of a JSON Lines file. Those of a task have a "text" and a "label"."""


class DataFolder:
    """The bank's sentences and the labelled tasks."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def bank_files(self) -> list[Path]:
        """The bank's files, one for each source, in the order of their names."""
        return sorted((self.path / "bank").glob("*.zst"))

    @cached_property
    def domain_of_sentence(self) -> dict[str, str]:
        """The domain of each distinct sentence of the bank. That of news_bbc.txt.zst is "news"."""
        domains = {}
        for path in self.bank_files():
            source = path.name.partition(".")[0]
            domain = source.partition("_")[0]
            domains.update(dict.fromkeys(read_lines(path), domain))
        return domains

    def task(self, name: str, part: str) -> Rows:
        """The shuffled rows of a task's "train" or "test" part."""
        return shuffled(read_rows(self.path / "tasks" / name / f"{part}.jsonl.zst"))


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 file that are not empty. Its suffix says whether it is compressed."""
    with pa.input_stream(str(path)) as stream:
        content = stream.read().decode()
    # str.splitlines would also cut a sentence at characters such as U+2028.
    return [line for line in content.split("\n") if line]


def read_rows(path: Path) -> Rows:
    return [json.loads(line) for line in read_lines(path)]


def write_rows(path: Path, rows: Iterable[dict]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def texts_of(rows: Rows) -> list[str]:
    return [row["text"] for row in rows]


def shuffled(items: Sequence[Item]) -> list[Item]:
    """The items in a random order that is the same on every run. The published figures depend on that order."""
    return random.Random(0).sample(items, len(items))
