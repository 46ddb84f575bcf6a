"""Reading pairs of sentences, with or without a score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Floats, Mask
from sentsift.corpus.io.columns import FIELD_PREFIX, MissingColumnError
from sentsift.corpus.io.read import read
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.source import Source
from sentsift.corpus.options import PairOptions, ReadOptions
from sentsift.corpus.text.normalise import trim
from sentsift.errors import InputError, counted, warn

PAIR_NAMES = (
    ("a", "b"),
    ("sentence1", "sentence2"),
    ("anchor", "positive"),
    ("text1", "text2"),
    ("question1", "question2"),
    ("premise", "hypothesis"),
    ("source", "target"),
)
SCORE_NAMES = ("score", "similarity", "label")
MAX_PAIRS = 10_000_000

_TABBED_SUFFIXES = {"tsv", "txt", "tab"}
_NUMBER = r"^[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d\d?)?$"  # with a decimal point or a decimal comma


@dataclass(frozen=True)
class Pairs:
    """Pairs of texts: `left[i]` goes with `right[i]`."""

    left: list[str]
    right: list[str]
    scores: Floats
    """(pairs,) How alike each pair is. It is empty unless scores were asked for."""

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, rows: Mask) -> "Pairs":
        left = np.array(self.left, object)[rows].tolist()
        right = np.array(self.right, object)[rows].tolist()
        scores = self.scores[rows] if len(self.scores) > 0 else self.scores
        return Pairs(left, right, scores)


def read_pairs(sources: Sequence[Source], options: PairOptions, scored: bool = False) -> Pairs:
    """Read the rows that have both texts, and if `scored` their scores. A row with only one text is warned of."""
    left: list[str] = []
    right: list[str] = []
    scores: list[Floats] = [np.empty(0)]
    for source in sources:
        pairs_before = len(left)
        half_pairs = 0
        for batch in _pair_batches(source, options, scored):
            has_left = np.asarray(pc.not_equal(batch.left, ""))
            has_right = np.asarray(pc.not_equal(batch.right, ""))
            is_whole = has_left & has_right
            half_pairs += int(np.count_nonzero(has_left != has_right))
            left += batch.left.filter(is_whole).to_pylist()
            right += batch.right.filter(is_whole).to_pylist()
            if batch.scores is not None:
                scores.append(_parse_scores(batch.scores.filter(is_whole), batch.lines.filter(is_whole), source))
            if len(left) > MAX_PAIRS:
                raise InputError(f"There are more than {MAX_PAIRS:,} pairs, which is the limit. Pass a part of them.")
        if len(left) == pairs_before:
            raise InputError(f"{source.name} holds no pair of texts. Check that it is the right file.")
        if half_pairs > 0:
            warn(f"Left out {counted(half_pairs, 'row')} of {source.name} with only one text.")
    return Pairs(left, right, np.concatenate(scores))


class _PairBatch(NamedTuple):
    """Line numbers, and columns of trimmed strings in which a missing value is empty."""

    lines: pa.Array
    left: pa.Array
    right: pa.Array
    scores: pa.Array | None = None

    @classmethod
    def from_columns(cls, lines: pa.Array, columns: Sequence[pa.Array]) -> "_PairBatch":
        return cls(lines, *[trim(pc.fill_null(column, "")) for column in columns])


def _pair_batches(source: Source, options: PairOptions, scored: bool) -> Iterator[_PairBatch]:
    """Read a source by the first set of column names that it has, or else as cells between tabs with no header."""
    can_read_again = source.size is not None
    failures = []
    for names in _names_to_try(options, scored):
        batches = _read_by_names(source, options, names, scored)
        try:
            first = next(batches, None)
        except MissingColumnError as error:
            failures.append(error)
            if not can_read_again:
                break
        else:
            return iter(()) if first is None else chain([first], batches)

    remedy = "Name its two text columns with --text-field, twice"
    if scored:
        remedy += ", and its scores with --score-field"
    message = f"{failures[0].problem}. {remedy}."
    may_be_tabbed = not _TABBED_SUFFIXES.isdisjoint(source.name.lower().split("."))
    if may_be_tabbed and can_read_again and not options.text_field:
        return _read_by_tabs(source, options, scored, message)
    raise InputError(message)


def _names_to_try(options: PairOptions, scored: bool) -> list[tuple[str, ...]]:
    """Each is the names of the two texts and then, if `scored`, that of the score."""
    text_names: list[tuple[str, ...]] = [options.text_field] if options.text_field else [*PAIR_NAMES]
    if not scored:
        return text_names
    if options.text_field:
        # --text-field may be meant for the training pairs, while the scored file beside them has the usual names.
        text_names += PAIR_NAMES
    score_names = [options.score_field] if options.score_field else SCORE_NAMES
    return [(*texts, score) for texts in text_names for score in score_names]


def _read_by_names(source: Source, options: PairOptions, names: tuple[str, ...], scored: bool) -> Iterator[_PairBatch]:
    """The first name is read as the text, and the others as fields."""
    text_name, *field_names = names
    read_options = options.model_copy(update={"text_field": (text_name,)})
    reading = Reading(source.name, read_options, field_names, labels=not scored)
    for number, batch in enumerate(read(source, reading)):
        if number == 0 and "label" in batch.schema.names and len(batch["label"].unique()) > 1:
            warn(f"{source.name} has labels, but every row is taken as a true pair. Leave out those that are not.")
        fields = [batch[FIELD_PREFIX + name] for name in field_names]
        yield _PairBatch.from_columns(batch["line"], [batch["text"], *fields])


def _read_by_tabs(source: Source, options: PairOptions, scored: bool, no_header_message: str) -> Iterator[_PairBatch]:
    width = 3 if scored else 2
    reading = Reading(source.name, ReadOptions(format="text", encoding=options.encoding))
    for batch in read(source, reading):
        rows = batch.filter(pc.not_equal(trim(batch["text"]), ""))
        cells = pc.split_pattern(rows["text"], "\t")
        bad_lines = rows["line"].filter(pc.not_equal(pc.list_value_length(cells), width))
        if len(bad_lines) > 0:
            raise InputError(
                f"{no_header_message} With no header, each line needs {width} cells between tabs; "
                f"line {bad_lines[0]} has not."
            )
        yield _PairBatch.from_columns(rows["line"], [pc.list_element(cells, place) for place in range(width)])


def _parse_scores(cells: pa.Array, lines: pa.Array, source: Source) -> Floats:
    bad_lines = lines.filter(pc.invert(pc.match_substring_regex(cells, _NUMBER)))
    if len(bad_lines) > 0:
        raise InputError(
            f"{source.name}, line {bad_lines[0]} has no number as its score. Mend it, or pass --score-field."
        )
    return np.asarray(pc.replace_substring(cells, ",", ".").cast(pa.float64()))
