"""Examples and exclusions from files and Python objects, as the plain data that a request holds."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from sentsift.corpus.columns import MissingColumnError
from sentsift.corpus.normalise import trim
from sentsift.corpus.options import ExampleOptions
from sentsift.corpus.read import SUFFIXES, read
from sentsift.corpus.reading import Reading
from sentsift.corpus.sources import Source, find_sources
from sentsift.corpus.streams import COMPRESSED_SUFFIXES
from sentsift.errors import InputError
from sentsift.selection.request import MAX_EXAMPLES, MAX_EXCLUDED, Request


def make_request(examples: Any, exclude: Any, options: dict[str, Any]) -> Request:
    """Read examples and exclusions as the options among `ExampleOptions` say. The rest go to the request."""
    reading = ExampleOptions(**{name: options[name] for name in options if name in ExampleOptions.model_fields})
    rest = {name: options[name] for name in options if name not in ExampleOptions.model_fields}
    Request(examples=["checked before any file is read"], **rest)  # type: ignore[arg-type]
    return Request(examples=read_examples(examples, reading), exclude=read_texts(exclude, reading), **rest)  # type: ignore[arg-type]


def read_examples(given: Any, options: ExampleOptions) -> list[dict[str, str]]:
    examples: list[dict[str, str]] = []
    for source in _sources(given, "examples"):
        before = len(examples)
        for batch in read(source, Reading(source.name, options, labels=options.label_field or True)):
            # In a file, a blank line or row is no example.
            rows = batch.drop_columns("line").set_column(0, "text", trim(batch["text"])).to_pylist()
            examples += rows if source.open is None else filter(lambda row: any(row.values()), rows)
            _check_count(len(examples), MAX_EXAMPLES, "examples")
        if len(examples) == before:
            raise InputError(f"{source.name} holds no examples. Give at least one text.")
    return examples


def read_texts(given: Any, options: ExampleOptions, name: str = "exclude") -> list[str]:
    texts: list[str] = []
    for source in [] if given is None else _sources(given, name):
        before = len(texts)
        for batch in _text_batches(source, options):
            texts += filter(None, trim(batch["text"]).to_pylist())
            _check_count(len(texts), MAX_EXCLUDED, f"texts to {name}")
        if len(texts) == before and source.open is not None:
            raise InputError(f"{source.name} holds no text to {name}. Check that it is the right file.")
    return texts


def _text_batches(source: Source, options: ExampleOptions) -> Iterator[pa.Table]:
    """--text-field and --format describe the examples. A test set may have been saved another way."""
    if Path(source.name).suffix:
        options = options.model_copy(update={"format": None})
    try:
        yield from read(source, Reading(source.name, options))
    except MissingColumnError as error:
        if not options.text_field or (source.open is not None and source.size is None):
            raise
        try:
            yield from read(source, Reading(source.name, options.model_copy(update={"text_field": ()})))
        except MissingColumnError:
            raise error from None


def _sources(given: Any, name: str) -> list[Source]:
    """A string or a path names files, and so does a list of paths. A list of strings holds the texts."""
    if isinstance(given, str | os.PathLike):
        return find_sources(given)
    if isinstance(given, list | tuple) and given:
        if all(isinstance(item, os.PathLike | Source) for item in given):
            return [found for item in given for found in ([item] if isinstance(item, Source) else find_sources(item))]
        if any(isinstance(item, os.PathLike) for item in given):
            raise InputError(f"{name} mixes paths with other things. Pass paths only, or texts only.")
    if isinstance(given, list | tuple | set) and given and all(map(_looks_like_a_path, given)):
        raise InputError(f"{name} is a list of file names, which would be taken as texts. Wrap each in Path.")
    return [Source.from_data(given, name)]


def _looks_like_a_path(item: Any) -> bool:
    if not isinstance(item, str):
        return False
    named_like_one = Path(item).suffix.lower() in {*SUFFIXES, *COMPRESSED_SUFFIXES} and len(item.split()) == 1
    return named_like_one or (any(mark in item.strip(".") for mark in "./") and os.path.exists(item))  # noqa: PTH110


def _check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"There are more than {limit:,} {what}, which is the limit. Pass a part of them.")
