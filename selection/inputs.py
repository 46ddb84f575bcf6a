"""Examples and exclusions from files and Python objects, as the plain data that a request holds."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sentsift.corpus.io.columns import MissingColumnError
from sentsift.corpus.io.read import SUFFIXES, read
from sentsift.corpus.io.reading import NotTextError, Reading
from sentsift.corpus.io.sources import BANK_MARKER, Source, find_sources
from sentsift.corpus.io.streams import COMPRESSED_SUFFIXES
from sentsift.corpus.options import ExampleOptions
from sentsift.corpus.text.normalise import trim
from sentsift.errors import InputError
from sentsift.files import StrPath
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.store import Store
from sentsift.progress import progress
from sentsift.selection.request import MAX_EXAMPLES, MAX_EXCLUDED, Request


def make_request(examples: Any, exclude: Any, options: dict[str, Any]) -> Request:
    """Read examples and exclusions as the options among `ExampleOptions` say. The rest go to the request."""
    rest = dict(options)
    reading = ExampleOptions.taken_from(rest)
    Request(examples=["checked before any file is read"], **rest)  # type: ignore[arg-type]
    return Request(examples=read_examples(examples, reading), exclude=read_texts(exclude, reading), **rest)  # type: ignore[arg-type]


def read_examples(given: Any, options: ExampleOptions) -> list[dict[str, str]]:
    return _listed(example_batches(given, options, "examples"), "examples")


def read_test(given: Any, options: ExampleOptions) -> list[dict[str, str]]:
    return _listed(example_batches(given, options, "test rows", _lenient_batches), "test rows")


def _batches(source: Source, options: ExampleOptions, labels: bool = True) -> Iterator[pa.Table]:
    return read(source, Reading(source.name, options, labels=labels and (options.label_field or True)))


def example_batches(
    given: Any,
    options: ExampleOptions,
    name: str,
    batches: Callable[[Source, ExampleOptions], Iterator[pa.Table]] = _batches,
) -> Iterator[pa.Table]:
    """Batches of `text`, `line` and perhaps `label`."""
    for source in sources_of(given, name):
        rows = 0
        for batch in batches(source, options):
            batch = batch.set_column(0, "text", trim(batch["text"]))
            if source.open is not None:  # in a file, a blank line or row is no example
                filled = pc.not_equal(batch["text"], "")
                batch = batch.filter(
                    pc.or_(filled, batch["label"].is_valid()) if "label" in batch.schema.names else filled
                )
            rows += len(batch)
            yield batch
        if not rows:
            raise InputError(f"{source.name} holds no {name}. Give at least one text.")


def _listed(batches: Iterator[pa.Table], name: str) -> list[dict[str, str]]:
    rows: list[dict[str, str]] = []
    for batch in batches:
        rows += batch.drop_columns("line").to_pylist()
        _check_count(len(rows), MAX_EXAMPLES, name)
    return rows


def read_texts(given: Any, options: ExampleOptions, name: str = "exclude") -> list[str]:
    texts: list[str] = []
    for source in [] if given is None else sources_of(given, name):
        before = len(texts)
        for batch in _lenient_batches(source, options, labels=False):
            texts += filter(None, trim(batch["text"]).to_pylist())
            _check_count(len(texts), MAX_EXCLUDED, f"texts to {name}")
        if len(texts) == before and source.open is not None:
            raise InputError(f"{source.name} holds no text to {name}. Check that it is the right file.")
    return texts


def text_batches(given: Any, options: ExampleOptions, name: str, strict: bool = False) -> Iterator[pa.Table]:
    """Any number of texts. A folder's file of no text is passed over, and unless it is `strict` a damaged record."""
    for source in sources_of(given, name):
        try:
            yield from read(source, Reading(source.name, options, strict=strict))
        except NotTextError:
            if not source.in_folder:
                raise


def corpus_batches(corpora: Iterable[str], options: ExampleOptions) -> Iterator[pa.Table]:
    """The texts of files and of banks."""
    with progress("Reading", None) as advance:
        for corpus in corpora:
            for batch in (
                stored_batches(Store.open(Path(corpus))) if is_bank(corpus) else text_batches(corpus, options, corpus)
            ):
                advance(len(batch))
                yield batch


def is_bank(path: StrPath) -> bool:
    return os.path.exists(Path(path, BANK_MARKER))  # noqa: PTH110 (Path raises on a name that is too long)


def stored_batches(store: Store, sources: Sequence[str] = ()) -> Iterator[pa.Table]:
    return (pa.table({"text": store.texts(ids)}) for ids in Scope(store, sources).batches())


def _lenient_batches(source: Source, options: ExampleOptions, labels: bool = True) -> Iterator[pa.Table]:
    """--text-field, --label-field and --format describe the examples. A test set may have been saved another way."""
    if Path(source.name).suffix:
        options = options.model_copy(update={"format": None})
    changes: list[dict[str, Any]] = [
        {},
        {"text_field": ()},
        {"label_field": None},
        {"text_field": (), "label_field": None},
    ]
    errors = []
    for tried in dict.fromkeys(options.model_copy(update=change) for change in changes):
        try:
            yield from _batches(source, tried, labels)
            return
        except MissingColumnError as error:
            errors.append(error)
            if source.open is not None and source.size is None:  # a stream cannot be read again
                break
    raise errors[0]


def sources_of(given: Any, name: str) -> list[Source]:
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
