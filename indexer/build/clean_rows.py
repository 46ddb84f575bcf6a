"""From the records that were read to the rows of a bank: filtering, splitting and redacting."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Ints, Mask, run_starts
from sentsift.corpus.io.columns import FIELD_PREFIX
from sentsift.corpus.io.records import RECORD, json_records
from sentsift.corpus.io.redact_records import redact_records
from sentsift.corpus.text.clean import mostly_words, redact
from sentsift.corpus.text.normalise import as_mask, trim
from sentsift.corpus.text.split import split_sentences
from sentsift.corpus.text.words import word_counts
from sentsift.corpus.where import Condition, satisfying
from sentsift.indexer.build.tally import ReadTally
from sentsift.indexer.options import BuildOptions


class RowCleaner:
    """Applies a build's options to batches of records, and counts in the tally what it drops."""

    def __init__(self, options: BuildOptions, tally: ReadTally) -> None:
        self._options = options
        self._tally = tally
        self._conditions = [Condition.parse(text) for text in options.where]
        self.needed_fields = [*options.keep_field, *(condition.field for condition in self._conditions)]
        """The fields that the records must be read with."""
        self.schema = _row_schema(options)
        """Of the rows that `clean` returns."""

    def clean(self, records: pa.Table) -> pa.Table:
        """The rows that these records give, in one chunk. A table with no rows need not have the `schema`."""
        options = self._options
        self._tally.records += len(records)
        rows = self._without_blanks(records.drop_columns(RECORD) if options.records else records)
        if self._conditions:
            rows = self._meeting_conditions(rows)
        if options.split and len(rows):
            rows = _split(rows)
        if options.redact:
            rows = _with_text(rows, redact(rows["text"]))
        if options.min_words or options.max_words:
            words = word_counts(rows["text"].to_pylist())
            has_right_length = (words >= (options.min_words or 0)) & (words <= (options.max_words or np.inf))
            rows = self._keep(rows, has_right_length, "length")
        if options.drop_non_words:
            rows = self._keep(rows, mostly_words(rows["text"]), "non_words")
        if not len(rows):
            return rows
        if options.records:
            whole = json_records(records[RECORD].combine_chunks())
            whole = on_first_rows(whole, records["line"].to_numpy(), rows["line"].to_numpy())
            rows = rows.append_column(RECORD, redact_records(whole) if options.redact else whole)
        return rows.select(self.schema.names).cast(self.schema).combine_chunks()

    def _without_blanks(self, records: pa.Table) -> pa.Table:
        trimmed = trim(records["text"])
        if not self._options.split:  # a sentence's offset counts from the start of its record as it was
            records = _with_text(records, trimmed)
        return self._keep(records, as_mask(pc.not_equal(trimmed, "")), "blank")

    def _meeting_conditions(self, rows: pa.Table) -> pa.Table:
        return self._keep(rows, satisfying(self._conditions, lambda field: rows[FIELD_PREFIX + field]), "where")

    def _keep(self, rows: pa.Table, passed: Mask, reason: str) -> pa.Table:
        self._tally.dropped[reason] += int(np.count_nonzero(~passed))
        return rows if passed.all() else rows.filter(passed)


def on_first_rows(records: pa.Array, lines: Ints, kept_lines: Ints) -> pa.Array:
    """For each row that is kept, its record if it is the first of its line, and otherwise an empty text.

    `records` and `lines` are of the rows before some were dropped. There too, a record is on the first of its line.
    """
    firsts = pa.array(np.searchsorted(lines, kept_lines), mask=~run_starts(kept_lines))
    return records.take(firsts).fill_null("")


def _row_schema(options: BuildOptions) -> pa.Schema:
    columns = {"text": pa.string(), "line": pa.int64()}
    if options.split:
        columns |= {"start": pa.int32(), "gap": pa.int8()}
    columns |= {FIELD_PREFIX + name: pa.string() for name in options.keep_field}
    if options.records:
        columns[RECORD] = pa.string()
    return pa.schema(columns)


def _with_text(rows: pa.Table, texts: pa.Array) -> pa.Table:
    return rows.set_column(0, "text", texts)


def _split(records: pa.Table) -> pa.Table:
    """A row for each sentence, with its record's other columns and its place in that record."""
    sentences, record_of_sentence, starts, gaps = split_sentences(records["text"])
    rows = records.drop_columns("text").take(record_of_sentence).add_column(0, "text", sentences)
    return rows.append_column("start", [starts]).append_column("gap", [gaps])
