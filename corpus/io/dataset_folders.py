"""Folders that the `datasets` library saves or reads. Only some of their files are data, and those are in splits."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from sentsift.corpus.io.source import Source
from sentsift.errors import InputError, listed

CARD = "README.md"
CARD_BYTES = 1 << 14

_CARD_HEADING = re.compile(
    rb"(?:\xef\xbb\xbf)?---\r?\n(?:.*\n)*?(?:dataset_info|configs|task_categories|size_categories|pretty_name):"
)
_SHARD = re.compile(r"(?P<split>.+)-[0-9]{5}-of-[0-9]{5}.*\.(?:parquet|arrow)")
_SPLIT = re.compile(r"(?i)(?<![a-z])(train(?:ing)?|valid(?:ation)?|val|dev|test(?:ing)?|eval(?:uation)?)(?![a-z])")
_TABLE = re.compile(r"\.(?:parquet|arrow|jsonl?|[ct]sv)(?:\.\w+)?$")
_NOT_DATA = re.compile(
    r"(?i:readme|licen[cs]e|citation|changelog)(?:\.(?:md|txt|rst|cff|bib))?|.*\.py|dataset_infos?\.json"
)

Peek = Callable[[str], bytes]
"""From a file's name to its first `CARD_BYTES`."""


class DataFiles(NamedTuple):
    names: list[str]
    several_splits: str | None
    """If they are of several splits, the message that says so."""

    def as_found(self, source: Source) -> Source:
        """The source of one of these files, with what is known of its folder."""
        return replace(source, in_folder=True, several_splits=self.several_splits)


def data_files(folder: str, names: Sequence[str], peek: Peek) -> DataFiles:
    """Of all the files in and below a folder, by their paths from it, those that hold data."""
    all_names = set(names)
    in_order = sorted(names)
    not_data: set[str] = set()
    messages = []
    for name in names:
        directory, slash, file = name.rpartition("/")
        prefix = directory + slash
        is_saved = file == "state.json" and f"{prefix}dataset_info.json" in all_names
        if not is_saved and file not in (CARD, "dataset_dict.json"):
            continue
        inside = [other.removeprefix(prefix) for other in _starting_with(prefix, in_order)]
        place = f"{folder.rstrip('/')}/{directory}".rstrip("/")
        if is_saved:  # `map` leaves its results beside the data, as cache-*.arrow.
            not_data.update(prefix + other for other in inside if not _is_saved_data(other))
        elif file != CARD:
            not_data.add(name)
            splits = {other.partition("/")[0]: other for other in inside if "/" in other}
            messages.append(_several_splits(place, splits))
        elif _is_repository(peek(name), inside):
            data = [other for other in inside if not _NOT_DATA.fullmatch(other)]
            if any(not other.endswith(".md") for other in data):
                not_data.update(prefix + other for other in set(inside).difference(data))
                messages.append(_several_splits(place, _splits_of(data)))
    data = [name for name in names if name not in not_data]
    shards = [name for name in data if _SHARD.fullmatch(name) and _SPLIT.match(name.removeprefix("data/"))]
    messages.append(_several_splits(folder.rstrip("/"), _splits_of(shards)))
    return DataFiles(data, several_splits=next(filter(None, messages), None))


def is_about_data(name: str) -> bool:
    """Whether a file is one that comes with a data set, as its README does."""
    return _NOT_DATA.fullmatch(PurePosixPath(name).name) is not None


def _starting_with(prefix: str, sorted_names: list[str]) -> list[str]:
    return sorted_names[bisect_left(sorted_names, prefix) : bisect_left(sorted_names, prefix + "\U0010ffff")]


def _is_repository(card: bytes, names: list[str]) -> bool:
    """Any folder's README may state a licence, so that counts only beside tables, or files named for splits."""
    if _CARD_HEADING.match(card) or any(map(_SHARD.fullmatch, names)):
        return True
    is_like_data = any(_TABLE.search(name) or _SPLIT.fullmatch(name.partition(".")[0]) for name in names)
    return is_like_data and card.startswith(b"---") and (b"\nlicense:" in card or b"\nlanguage:" in card)


def check_one_split(folder: str, names: Iterable[str]) -> None:
    """Refuse a folder if these paths from it tell of several splits."""
    if message := _several_splits(folder, _splits_of(names)):
        raise InputError(message)


def _is_saved_data(name: str) -> bool:
    return name.endswith(".arrow") and not name.startswith("cache-")


def _splits_of(names: Iterable[str]) -> dict[str, str]:
    """Each split that these files' names tell of, with one of its files."""
    splits: dict[str, str] = {}
    for name in names:
        if shard := _SHARD.fullmatch(PurePosixPath(name).name):
            if shard["split"] != "data":  # which is how `save_to_disk` names every split's files
                splits.setdefault(shard["split"], name)
        elif word := _SPLIT.search(name):
            splits.setdefault(word[0], name)
    return splits


def _several_splits(folder: str, splits: dict[str, str]) -> str | None:
    if len(splits) < 2:
        return None
    split = next((name for name in splits if name.lower() == "train"), next(iter(splits)))
    before, _, after = splits[split].partition(split)
    example = before + split if after.startswith("/") else f"{before}{split}*"
    return f'{folder} has several splits ({listed(splits)}). Name one, as in "{folder}/{example}".'
