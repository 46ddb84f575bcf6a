"""Pairs of sentences, with or without a score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Floats, Mask
from sentsift.corpus.io.columns import FIELD_PREFIX, MissingColumnError
from sentsift.corpus.io.read import read
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.sources import Source
from sentsift.corpus.options import PairOptions, ReadOptions
from sentsift.corpus.text.normalise import trim
from sentsift.errors import InputError, counted, warn

SIDES = (
    ("a", "b"),
    ("sentence1", "sentence2"),
    ("anchor", "positive"),
    ("text1", "text2"),
    ("question1", "question2"),
    ("premise", "hypothesis"),
    ("source", "target"),
)
SCORES = "score", "similarity", "label"
MAX_PAIRS = 10_000_000
_NUMBER = r"^[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d\d?)?$"


@dataclass(frozen=True)
class Pairs:
    left: list[str]
    right: list[str]
    scores: Floats
    """Empty unless they were asked for."""

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, rows: Mask) -> "Pairs":
        left, right = (np.array(side, object)[rows].tolist() for side in (self.left, self.right))
        return Pairs(left, right, self.scores[rows] if len(self.scores) else self.scores)


def read_pairs(sources: Sequence[Source], options: PairOptions, scored: bool = False) -> Pairs:
    left: list[str] = []
    right: list[str] = []
    scores: list[Floats] = [np.empty(0)]
    for source in sources:
        before, halves = len(left), 0
        for lines, columns in _columns(source, options, scored):
            first, second, *rest = (trim(pc.fill_null(column, "")) for column in columns)
            has_first, has_second = (np.asarray(pc.not_equal(side, "")) for side in (first, second))
            whole, halves = has_first & has_second, halves + int((has_first ^ has_second).sum())
            left += first.filter(whole).to_pylist()
            right += second.filter(whole).to_pylist()
            scores += [_numbers(column.filter(whole), lines.filter(whole), source) for column in rest]
            if len(left) > MAX_PAIRS:
                raise InputError(f"There are more than {MAX_PAIRS:,} pairs, which is the limit. Pass a part of them.")
        if len(left) == before:
            raise InputError(f"{source.name} holds no pair of texts. Check that it is the right file.")
        warn([f"Left out {counted(halves, 'row')} of {source.name} with only one text."] * bool(halves))
    return Pairs(left, right, np.concatenate(scores))


def _columns(source: Source, options: PairOptions, scored: bool) -> Iterator[tuple[pa.Array, list[pa.Array]]]:
    """By the first of the usual names that the file has, or else by tabs."""
    reading, errors = ReadOptions(format=options.format, encoding=options.encoding), []
    # A scored file that goes with the training pairs may have the usual names, whatever those have.
    named = [options.text_field, *SIDES * scored] if options.text_field else SIDES
    scores = [(name,) for name in ([options.score_field] if options.score_field else SCORES)] if scored else [()]
    for first, *rest in ((*sides, *score) for sides in (named) for score in scores):
        batches = read(
            source, Reading(source.name, reading.model_copy(update={"text_field": (first,)}), rest, labels=not scored)
        )
        try:
            head = [next(batches)]
        except StopIteration:
            return
        except MissingColumnError as error:
            errors.append(str(error))
            if source.size is None:  # a stream cannot be read again
                break
            continue
        if "label" in head[0].schema.names and len(head[0]["label"].unique()) > 1:
            warn([f"{source.name} has labels, but every row is taken as a true pair. Leave out those that are not."])
        for batch in chain(head, batches):
            yield batch["line"], [batch[name] for name in ("text", *(FIELD_PREFIX + name for name in rest))]
        return
    remedy = "Name its two text columns with --text-field, twice" + ", and its scores with --score-field" * scored
    problem = InputError(f"{errors[0].rpartition('). ')[0]}). {remedy}.")
    if options.text_field or source.size is None or not {"tsv", "txt", "tab"} & set(source.name.lower().split(".")):
        raise problem
    yield from _tabbed(source, reading, 2 + scored, problem)


def _tabbed(
    source: Source, options: ReadOptions, width: int, problem: InputError
) -> Iterator[tuple[pa.Array, list[pa.Array]]]:
    for batch in read(source, Reading(source.name, options.model_copy(update={"format": "text"}))):
        batch = batch.filter(pc.not_equal(trim(batch["text"]), ""))
        cells = pc.split_pattern(batch["text"], "\t")
        if len(odd := batch["line"].filter(pc.not_equal(pc.list_value_length(cells), width))):
            raise InputError(
                f"{problem} With no header, each line needs {width} cells between tabs; line {odd[0]} has not."
            )
        yield batch["line"], [pc.list_element(cells, place) for place in range(width)]


def _numbers(column: pa.Array, lines: pa.Array, source: Source) -> Floats:
    if len(odd := lines.filter(pc.invert(pc.match_substring_regex(column, _NUMBER)))):
        raise InputError(f"{source.name}, line {odd[0]} has no number as its score. Mend it, or pass --score-field.")
    return np.asarray(pc.replace_substring(column, ",", ".").cast(pa.float64()))
