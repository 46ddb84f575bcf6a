"""Reading what a user gives as texts: examples, exclusions, test rows and corpora, from files or Python objects.

Throughout, `given` is such an argument as the user passed it, and `name` is what an error message calls it.
"""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from sentsift.corpus.io.class_folders import (
    FOLDER_FIELD,
    beside_class_folders,
    check_one_split_of_classes,
    folder_label,
    may_be_class_folders,
)
from sentsift.corpus.io.columns import FIELD_PREFIX
from sentsift.corpus.io.read import SUFFIXES, read
from sentsift.corpus.io.reading import NotTextError, Reading
from sentsift.corpus.io.source import Source
from sentsift.corpus.io.sources import BANK_MARKER, find_sources
from sentsift.corpus.io.streams import COMPRESSED_SUFFIXES
from sentsift.corpus.labels import describe_scores
from sentsift.corpus.options import ExampleOptions, ExclusionOptions, SplitOptions
from sentsift.corpus.other_files import read_excluded_texts, read_leniently, read_test_rows, read_texts_only
from sentsift.corpus.text.normalise import trim
from sentsift.errors import InputError, listed, warn
from sentsift.files import StrPath
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.store import Store
from sentsift.progress import progress
from sentsift.selection.request import MAX_EXAMPLES, MAX_EXCLUDED

Tell = Callable[[list[str]], None]
"""Takes warnings for the user."""

CLASS_NAMES = b"class_names"
"""The key in a batch's metadata under which its source's `class_names` are, as JSON."""


class LabelledRows(NamedTuple):
    rows: list[dict[str, str]]
    """Each has a `text`, and a `label` where its source has that column."""
    class_names: list[str]
    """If the source stores its labels as numbers, the name that each number was read as."""


def read_examples(given: object, options: ExampleOptions) -> list[dict[str, str]]:
    """The rows of `read_labelled`."""
    return read_labelled(given, options).rows


def read_labelled(given: object, options: ExampleOptions) -> LabelledRows:
    """Read examples, and warn of labels that may not be what the user thinks."""
    examples = _as_rows(example_batches(given, options, "examples"), "examples")
    warn(score_warnings(examples.rows))
    return examples


def score_warnings(rows: Iterable[dict[str, str]]) -> list[str]:
    """A warning if the rows' labels are a continuous score."""
    description = describe_scores(Counter(row["label"] for row in rows if row.get("label")))
    return [description] if description else []


def read_test(given: object, options: SplitOptions) -> LabelledRows:
    """Read test rows like examples, allowing for other columns or another format than the examples have."""
    sources = sources_of(given, "test rows")
    is_one_file = len(sources) == 1 and not sources[0].in_folder
    if options.label_field == FOLDER_FIELD and is_one_file:  # It is no folder for each class.
        options = options.model_copy(update={"label_field": None})
    reader = partial(read_test_rows, partial(_read_with_labels, warn), options=options)
    label_field = options.test_label_field or options.label_field
    return _as_rows(_example_batches(sources, "test rows", label_field, reader, warn), "test rows")


def read_texts(given: object, options: ExampleOptions, name: str, with_whole_lines: bool = False) -> list[str]:
    """Read the texts that are not blank, with no labels. Here `name` is a verb, as in "no text to remove"."""

    def texts_of(source: Source) -> Iterator[pa.Array]:
        reader = partial(read_texts_only, with_whole_lines=with_whole_lines)
        return (trim(batch["text"]) for batch in read_leniently(reader, source, options))

    return _as_texts(given, name, texts_of)


def read_exclusions(given: object, options: ExclusionOptions) -> list[str]:
    """Like `read_texts`, but where it is in doubt which part of a row is the text, all that may be are given."""
    found_fields: set[str] = set()

    def texts_of(source: Source) -> Iterator[pa.Array]:
        return (batch["text"] for batch in read_excluded_texts(source, options, found_fields))

    texts = _as_texts(given, "exclude", texts_of)
    if texts:
        check_fields_were_found(options, found_fields)
    return texts


def check_fields_were_found(options: ExclusionOptions, found_fields: set[str]) -> None:
    if missing := [name for name in options.exclude_text_field if name not in found_fields]:
        raise InputError(f'No file to exclude has the column "{missing[0]}". Check --exclude-text-field.')


def example_batches(given: object, options: ExampleOptions, name: str, tell: Tell = warn) -> Iterator[pa.Table]:
    """Read any number of examples, as tables of `text`, `line` and perhaps `label`."""
    return _example_batches(given, name, options.label_field, partial(_read_with_labels, tell, options=options), tell)


def whole_row_batches(given: object, options: ExampleOptions, name: str) -> Iterator[pa.Table]:
    """Like `example_batches`, with the sources' other columns too, each behind `FIELD_PREFIX`.

    If there are several sources, the column `source` names each row's.
    """
    sources = sources_of(given, name)

    def reader(source: Source) -> Iterator[pa.Table]:
        for batch in _read_with_labels(warn, source, options, keeps_others=True):
            yield batch if len(sources) == 1 else batch.append_column("source", pa.repeat(source.name, len(batch)))

    return _example_batches(sources, name, options.label_field, reader, warn)


def class_names_of(batch: pa.Table) -> list[str]:
    """The `class_names` of the source that a batch of examples is from."""
    names: list[str] = json.loads((batch.schema.metadata or {}).get(CLASS_NAMES, "[]"))
    return names


def text_batches(given: object, options: ExampleOptions, name: str, strict: bool = False) -> Iterator[pa.Table]:
    """Read any number of texts, as tables with a column `text`.

    A file that holds no text is skipped if it was found in a folder. A damaged record is skipped unless `strict`.
    """
    return batches_from(given, name, lambda source: read(source, Reading(source.name, options, strict=strict)))


def batches_from(given: object, name: str, reader: Callable[[Source], Iterator[pa.Table]]) -> Iterator[pa.Table]:
    """Read each source, but for those in a folder that hold no text."""
    for source in sources_of(given, name):
        try:
            yield from reader(source)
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


def sources_of(given: object, name: str, every_split: bool = False) -> list[Source]:
    """Find what an argument stands for.

    A string or a path names files, and so does a list of paths. Anything else, such as a list of strings, is the data.
    """
    if isinstance(given, str | os.PathLike):
        return find_sources(given, every_split)
    if isinstance(given, list | tuple) and given:
        if all(isinstance(item, os.PathLike | Source) for item in given):
            return _sources_of_each(given, every_split)
        if any(isinstance(item, os.PathLike) for item in given):
            raise InputError(f"{name} mixes paths with other things. Pass paths only, or texts only.")
    if isinstance(given, list | tuple | set) and given and all(map(looks_like_a_path, given)):
        raise InputError(f"{name} is a list of file names, which would be taken as texts. Wrap each in Path.")
    return [Source.from_data(given, name)]


def _example_batches(
    given: object, name: str, label_field: str | None, reader: Callable[[Source], Iterator[pa.Table]], tell: Tell
) -> Iterator[pa.Table]:
    sources = sources_of(given, name)
    if label_field == FOLDER_FIELD:
        sources = _in_class_folders(sources, tell)
    has_labels = False
    for source in sources:
        rows = 0
        for batch in reader(source):
            batch = batch.set_column(0, "text", trim(batch["text"]))
            if _is_file(source):  # There, a row with no value at all is a blank line.
                is_example = _has_text_or_label(batch)
                rows += pc.sum(is_example, min_count=0).as_py()
                batch = batch.filter(reduce(pc.or_, _have_other_values(batch), is_example))
            else:
                rows += len(batch)
            has_labels = has_labels or "label" in batch.schema.names
            yield batch
        if not rows:
            raise InputError(f"{source.name} holds no {name}. Give at least one text.")
    if not has_labels and may_be_class_folders(sources):
        tell([f"The {name} have no labels. If each of their folders is a class, pass --label-field {FOLDER_FIELD}."])


def _in_class_folders(sources: list[Source], tell: Tell) -> list[Source]:
    strays = beside_class_folders(sources) | {source.name for source in sources if source.in_folder and not source.size}
    if len(strays) == len(sources):
        raise InputError("No class's folder holds a text. Check the path.")
    if strays:
        tell([f"Not read, since they are empty or in no class's folder: {listed(sorted(strays), 5)}."])
    kept = [source for source in sources if source.name not in strays]
    check_one_split_of_classes(kept)
    return kept


def _read_with_labels(
    tell: Tell, source: Source, options: ExampleOptions, keeps_others: bool = False
) -> Iterator[pa.Table]:
    reading = Reading(
        source.name,
        options,
        labels=options.label_field or True,
        folder_label=folder_label(source, options.label_field),
        keeps_others=keeps_others,
    )
    for batch in read(source, reading):
        yield batch.replace_schema_metadata({CLASS_NAMES: json.dumps(reading.class_names)})
    tell(reading.warnings())


def _has_text_or_label(batch: pa.Table) -> pa.ChunkedArray:
    has_text = pc.not_equal(batch["text"], "")
    return pc.or_(has_text, batch["label"].is_valid()) if "label" in batch.schema.names else has_text


def _have_other_values(batch: pa.Table) -> Iterator[pa.ChunkedArray]:
    """For each of the user's other columns, whether each row has a value in it."""
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        if name.startswith(FIELD_PREFIX):
            is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
            yield pc.not_equal(trim(column), "").fill_null(False) if is_text else column.is_valid()


def _as_rows(batches: Iterator[pa.Table], name: str) -> LabelledRows:
    rows: list[dict[str, str]] = []
    class_names: list[str] = []
    for batch in batches:
        rows += batch.drop_columns("line").to_pylist()
        class_names = class_names or class_names_of(batch)
        _check_count(len(rows), MAX_EXAMPLES, name)
    return LabelledRows(rows, class_names)


def _as_texts(given: object, name: str, texts_of: Callable[[Source], Iterator[pa.Array]]) -> list[str]:
    if given is None:
        return []
    texts: list[str] = []
    sources = sources_of(given, name, every_split=name == "exclude")
    for source in [source for source in sources if source.size or not source.in_folder] or sources:
        count_before = len(texts)
        for batch in texts_of(source):
            texts += filter(None, batch.to_pylist())
            _check_count(len(texts), MAX_EXCLUDED, f"texts to {name}")
        # An empty list in memory is a fair way to say "none", but an empty file is likely the wrong one.
        if len(texts) == count_before and _is_file(source):
            raise InputError(f"{source.name} holds no text to {name}. Check that it is the right file.")
    return texts


def _sources_of_each(items: Iterable[StrPath | Source], every_split: bool) -> list[Source]:
    sources: list[Source] = []
    for item in items:
        sources += [item] if isinstance(item, Source) else find_sources(item, every_split)
    return sources


def _is_file(source: Source) -> bool:
    """Say whether a source is a file or a stream, as against data in memory."""
    return source.open is not None


def looks_like_a_path(item: object) -> bool:
    """Say whether a string that should be a text is more likely the name of a file."""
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
