"""Reading what a user gives as texts: examples, exclusions, test rows and corpora, from files or Python objects.

Throughout, `given` is such an argument as the user passed it, and `name` is what an error message calls it.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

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

_Reader = Callable[[Source, ExampleOptions], Iterator[pa.Table]]


def make_request(examples: object, exclude: object, options: Mapping[str, object]) -> Request:
    """Read examples and exclusions into a request. The options are the fields of `ExampleOptions` and of `Request`."""
    reading, request_options = ExampleOptions.split_from(options)
    # Reading may be slow, so a request with a stand-in example refuses a wrong option first.
    Request.from_keywords({"examples": ["stand-in"], **request_options})
    texts = {"examples": read_examples(examples, reading), "exclude": read_texts(exclude, reading)}
    return Request.from_keywords({**texts, **request_options})


def read_examples(given: object, options: ExampleOptions) -> list[dict[str, str]]:
    """Read examples as dicts with a `text`, and with a `label` where their source has that column."""
    return _as_dicts(example_batches(given, options, "examples"), "examples")


def read_test(given: object, options: ExampleOptions) -> list[dict[str, str]]:
    """Read test rows like examples, allowing for other columns or another format than the examples have."""
    return _as_dicts(_example_batches(given, options, "test rows", _read_leniently), "test rows")


def read_texts(given: object, options: ExampleOptions, name: str = "exclude") -> list[str]:
    """Read the texts that are not blank, with no labels. Here `name` is a verb, as in "no text to exclude"."""
    if given is None:
        return []
    texts: list[str] = []
    for source in sources_of(given, name):
        count_before = len(texts)
        for batch in _read_leniently(source, options, with_labels=False):
            texts += filter(None, trim(batch["text"]).to_pylist())
            _check_count(len(texts), MAX_EXCLUDED, f"texts to {name}")
        # An empty list in memory is a fair way to say "none", but an empty file is likely the wrong one.
        if len(texts) == count_before and _is_file(source):
            raise InputError(f"{source.name} holds no text to {name}. Check that it is the right file.")
    return texts


def example_batches(given: object, options: ExampleOptions, name: str) -> Iterator[pa.Table]:
    """Read any number of examples, as tables of `text`, `line` and perhaps `label`."""
    return _example_batches(given, options, name, _read_exactly)


def whole_row_batches(given: object, options: ExampleOptions, name: str) -> Iterator[pa.Table]:
    """Like `example_batches`, with the sources' other columns too, each behind `FIELD_PREFIX`."""

    def read_whole_rows(source: Source, options: ExampleOptions) -> Iterator[pa.Table]:
        return read(source, Reading(source.name, options, labels=options.label_field or True, keeps_others=True))

    return _example_batches(given, options, name, read_whole_rows)


def text_batches(given: object, options: ExampleOptions, name: str, strict: bool = False) -> Iterator[pa.Table]:
    """Read any number of texts, as tables with a column `text`.

    A file that holds no text is skipped if it was found in a folder. A damaged record is skipped unless `strict`.
    """
    for source in sources_of(given, name):
        try:
            yield from read(source, Reading(source.name, options, strict=strict))
        except NotTextError:
            if not source.in_folder:
                raise


def corpus_batches(corpora: Iterable[str], options: ExampleOptions) -> Iterator[pa.Table]:
    """Read the texts of files and of banks, showing progress."""
    with progress("Reading", None) as advance:
        for corpus in corpora:
            if is_bank(corpus):
                batches = stored_batches(Store.open(Path(corpus)))
            else:
                batches = text_batches(corpus, options, name=corpus)
            for batch in batches:
                advance(len(batch))
                yield batch


def stored_batches(store: Store, sources: Sequence[str] = ()) -> Iterator[pa.Table]:
    """Read the texts of a bank, or of the sources named, as tables of one column, `text`."""
    id_batches = Scope(store, sources).batches()  # an unknown source is refused now, and not at the first batch
    return (pa.table({"text": store.texts(ids)}) for ids in id_batches)


def is_bank(path: StrPath) -> bool:
    """Say whether a path is the folder of a bank."""
    return _exists(Path(path, BANK_MARKER))


def sources_of(given: object, name: str) -> list[Source]:
    """Find what an argument stands for.

    A string or a path names files, and so does a list of paths. Anything else, such as a list of strings, is the data.
    """
    if isinstance(given, str | os.PathLike):
        return find_sources(given)
    if isinstance(given, list | tuple) and given:
        if all(isinstance(item, os.PathLike | Source) for item in given):
            return _sources_of_each(given)
        if any(isinstance(item, os.PathLike) for item in given):
            raise InputError(f"{name} mixes paths with other things. Pass paths only, or texts only.")
    if isinstance(given, list | tuple | set) and given and all(map(_looks_like_a_path, given)):
        raise InputError(f"{name} is a list of file names, which would be taken as texts. Wrap each in Path.")
    return [Source.from_data(given, name)]


def _example_batches(given: object, options: ExampleOptions, name: str, reader: _Reader) -> Iterator[pa.Table]:
    for source in sources_of(given, name):
        rows = 0
        for batch in reader(source, options):
            batch = batch.set_column(0, "text", trim(batch["text"]))
            if _is_file(source):
                batch = _without_blank_rows(batch)
            rows += len(batch)
            yield batch
        if not rows:
            raise InputError(f"{source.name} holds no {name}. Give at least one text.")


def _without_blank_rows(batch: pa.Table) -> pa.Table:
    """Drop the rows that have neither a text nor a label. In a file, those are blank lines and no examples."""
    has_content = pc.not_equal(batch["text"], "")
    if "label" in batch.schema.names:
        has_content = pc.or_(has_content, batch["label"].is_valid())
    return batch.filter(has_content)


def _as_dicts(batches: Iterator[pa.Table], name: str) -> list[dict[str, str]]:
    rows: list[dict[str, str]] = []
    for batch in batches:
        rows += batch.drop_columns("line").to_pylist()
        _check_count(len(rows), MAX_EXAMPLES, name)
    return rows


def _read_exactly(source: Source, options: ExampleOptions, with_labels: bool = True) -> Iterator[pa.Table]:
    """Read a source just as the options say."""
    if with_labels and options.label_field:
        return read(source, Reading(source.name, options, labels=options.label_field))
    return read(source, Reading(source.name, options, labels=with_labels))


def _read_leniently(source: Source, options: ExampleOptions, with_labels: bool = True) -> Iterator[pa.Table]:
    """Read a source as the options say if it has those columns, and otherwise by its own columns.

    --text-field, --label-field and --format describe the examples, and a test set may have been saved another way.
    """
    if Path(source.name).suffix:
        options = options.model_copy(update={"format": None})
    any_text_field = options.model_copy(update={"text_field": ()})
    any_label_field = options.model_copy(update={"label_field": None})
    any_fields = any_text_field.model_copy(update={"label_field": None})
    distinct_attempts = dict.fromkeys([options, any_text_field, any_label_field, any_fields])

    is_stream = _is_file(source) and source.size is None
    errors = []
    for attempt in distinct_attempts:
        try:
            yield from _read_exactly(source, attempt, with_labels)
            return
        except MissingColumnError as error:
            errors.append(error)
            if is_stream:  # it cannot be read again
                break
    raise errors[0]  # the one that names the column which the user asked for


def _sources_of_each(items: Iterable[StrPath | Source]) -> list[Source]:
    sources: list[Source] = []
    for item in items:
        sources += [item] if isinstance(item, Source) else find_sources(item)
    return sources


def _is_file(source: Source) -> bool:
    """Say whether a source is a file or a stream, as against data in memory."""
    return source.open is not None


def _looks_like_a_path(item: object) -> bool:
    if not isinstance(item, str):
        return False
    suffix = Path(item).suffix.lower()
    is_one_word = len(item.split()) == 1
    if is_one_word and (suffix in SUFFIXES or suffix in COMPRESSED_SUFFIXES):
        return True
    # A plain word such as "data", or "...", is a text even if a file has that name.
    inner = item.strip(".")
    return ("." in inner or "/" in inner) and _exists(item)


def _exists(path: StrPath) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path.exists raises on a name that is too long, as a text may be)


def _check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"There are more than {limit:,} {what}, which is the limit. Pass a part of them.")
