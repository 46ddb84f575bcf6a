"""Reading records, having them checked, and writing the clean ones."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np
import pyarrow as pa

from sentsift.arrays import Ints
from sentsift.corpus.io.dataset_folders import is_about_data
from sentsift.corpus.io.read import read
from sentsift.corpus.io.reading import NOTED_PLACES, NotTextError, Reading
from sentsift.corpus.io.records import RECORD
from sentsift.corpus.io.source import Source
from sentsift.corpus.io.sources import find_sources
from sentsift.corpus.io.spooled import SpooledArrays
from sentsift.corpus.io.streams import COMPRESSED_SUFFIXES
from sentsift.corpus.io.tables import FEATURES
from sentsift.corpus.io.write import check_destination, check_writable, holds_only_texts, write_rows
from sentsift.corpus.io.write_records import FLAT_SUFFIXES, check_record_destination, record_suffix, write_records
from sentsift.errors import InputError, counted, warn
from sentsift.files import StrPath
from sentsift.indexer.cluster import Cluster
from sentsift.parallel import in_parallel
from sentsift.progress import progress
from sentsift.selection.decontamination.benchmarks import Benchmarks
from sentsift.selection.decontamination.checker import Checker, Verdict
from sentsift.selection.decontamination.journal import Journal
from sentsift.selection.decontamination.options import (
    BenchmarkSummary,
    DecontaminationKeywords,
    DecontaminationOptions,
    DecontaminationSummary,
)
from sentsift.version import VERSION

MATCH_COLUMNS = pa.schema(
    {
        "source": pa.string(),
        "line": pa.int64(),
        "benchmark": pa.string(),
        "benchmark_line": pa.int64(),
        "shared": pa.string(),
    }
)


def decontaminate(
    inputs: StrPath | Iterable[StrPath],
    against: object,
    out: StrPath,
    *,
    matches: StrPath | None = None,
    **options: Unpack[DecontaminationKeywords],
) -> DecontaminationSummary:
    """Copy the records of some files, without those that copy or quote an item of a test set.

    Args:
        inputs: A file, folder, pattern or URL, or several of them. Every text of a record is checked, at any depth.
        against: The path of a test set, or a list of them. It may also be texts or records in memory.
        out: Where the clean records go. The same call resumes a run that was interrupted.
        matches: A file in which to list each pair of a record and an item, with the words that they share.
        **options: Those of `sentsift decontaminate`, such as `exclude_text_field`, `workers` and `scheduler`.

    Returns:
        What `sentsift decontaminate --json` prints, as an object.

    Example:
        >>> summary = sentsift.decontaminate(["train.jsonl", "test.jsonl"], "test.jsonl", "clean.jsonl")
        >>> summary.kept, summary.removed, summary.benchmarks[0].share
        (20, 20, 1.0)
    """
    settings = DecontaminationOptions.from_keywords(options)
    sources = find_sources(inputs)
    out = Path(out)
    matches_path = None if matches is None else Path(matches)
    _check_destinations(sources, out, matches_path)
    benchmarks = Benchmarks.read(against, settings)
    _check_nothing_is_overwritten([*sources, *benchmarks.sources], [out, *filter(None, [matches_path])])

    run = _Run(sources, benchmarks, settings, out, shows_words=matches_path is not None)
    out.parent.mkdir(parents=True, exist_ok=True)
    try:
        with SpooledArrays(out.parent) as spooled_matches, closing(run.clean_records(spooled_matches)) as clean:
            write_records(out, clean, features=run.features, with_header=not settings.no_header)
            if matches_path is not None:
                write_rows(matches_path, MATCH_COLUMNS, map(pa.Table.from_struct_array, spooled_matches))
    except InputError:
        run.journal.delete()  # The command or its input must change, so there is nothing to resume.
        raise
    run.journal.delete()
    summary = run.summary()
    warn(summary.warnings)
    return summary


class _Batch(NamedTuple):
    reading: Reading
    lines: pa.Array
    records: pa.Array


class _Run:
    def __init__(
        self,
        sources: Sequence[Source],
        benchmarks: Benchmarks,
        options: DecontaminationOptions,
        out: Path,
        shows_words: bool,
    ) -> None:
        self._sources = sources
        self._benchmarks = benchmarks
        # Lines that go to a text file keep any label that they have.
        self._options = options.model_copy(update={"format": "text"}) if record_suffix(out) == ".txt" else options
        self._shows_words = shows_words
        stamps = [(source.path, source.stamp) for source in sources]
        reading = self._options.model_dump(include={"format", "encoding", "no_header"})
        self.journal = Journal(
            out, [VERSION, stamps, reading, shows_words, benchmarks.texts, benchmarks.text_items.tolist()]
        )
        self.features: dict[bytes, bytes] = {}
        """The metadata of a Parquet file. It is known once the records have been read."""

        self._kept = 0
        self._removed = 0
        self._readings: list[Reading] = []
        self._skipped: list[str] = []
        self._is_item_found = np.zeros(len(benchmarks.item_lines), bool)
        self._records_by_benchmark = np.zeros(len(benchmarks.names), np.int64)

    def clean_records(self, spooled_matches: SpooledArrays) -> Generator[pa.Array, None, None]:
        for batch, verdict in self._checked_batches():
            batch.reading.damaged(
                batch.lines.take(pa.array(verdict.damaged, pa.int64())).to_pylist(), "is not a JSON object"
            )
            records, items = np.array([match[:2] for match in verdict.matches], np.int64).reshape(-1, 2).T
            is_kept = np.ones(len(batch.records), bool)
            is_kept[records] = False
            self._removed += int(np.count_nonzero(~is_kept))
            is_kept[verdict.damaged] = False
            self._kept += int(np.count_nonzero(is_kept))

            self._is_item_found[items] = True
            pairs = np.unique(np.stack([records, self._benchmarks.item_benchmarks[items]]), axis=1)
            np.add.at(self._records_by_benchmark, pairs[1], 1)
            if self._shows_words and verdict.matches:
                spooled_matches.add(self._match_rows(batch, verdict, records, items))
            yield batch.records.filter(is_kept)
        described = {reading.features for reading in self._readings}
        if len(described) == 1 and (features := described.pop()):
            self.features[FEATURES] = features

    def summary(self) -> DecontaminationSummary:
        benchmarks = []
        for place, name in enumerate(self._benchmarks.names):
            is_found = self._is_item_found[self._benchmarks.item_benchmarks == place]
            found = int(is_found.sum())
            records = int(self._records_by_benchmark[place])
            benchmarks.append(
                BenchmarkSummary(
                    name=name, items=len(is_found), found=found, share=found / len(is_found), records=records
                )
            )
        damaged = sum(reading.dropped["damaged"] for reading in self._readings)
        warnings = []
        if self._skipped:
            warnings.append(f"Skipped {counted(len(self._skipped), 'file')}. {' '.join(self._skipped[:NOTED_PLACES])}")
        if damaged:
            places = [place for reading in self._readings for place in reading.damage]
            warnings.append("\n  ".join([f"Left out {counted(damaged, 'damaged record')}:", *places[:NOTED_PLACES]]))
        return DecontaminationSummary(
            records=self._kept + self._removed + damaged,
            kept=self._kept,
            removed=self._removed,
            damaged=damaged,
            benchmarks=benchmarks,
            warnings=warnings,
        )

    def _checked_batches(self) -> Iterator[tuple[_Batch, Verdict]]:
        batches = self._batches()
        for verdict, batch in zip(self.journal.earlier_verdicts(), batches, strict=False):
            yield batch, verdict

        being_checked: deque[_Batch] = deque()

        def records_to_check() -> Iterator[pa.Array]:
            for batch in batches:
                being_checked.append(batch)
                yield batch.records

        make_checker = partial(Checker, self._benchmarks.texts, self._benchmarks.text_items, self._shows_words)
        if self._options.scheduler is None:
            verdicts = in_parallel(make_checker().check, records_to_check(), self._options.workers)
        else:
            verdicts = Cluster.at(self._options.scheduler).map_with(make_checker, Checker.check, records_to_check())
        for verdict in verdicts:
            self.journal.add(verdict)
            yield being_checked.popleft(), verdict

    def _batches(self) -> Iterator[_Batch]:
        has_stream = any(source.size is None for source in self._sources)
        total_bytes = None if has_stream else sum(source.size or 0 for source in self._sources)
        with progress("Checking", total_bytes, "B") as advance:
            for source in self._sources:
                reading = Reading(
                    source.name, self._options, strict=self._options.strict, with_records=True, needs_text=False
                )
                if source.in_folder and is_about_data(source.name):
                    self._skipped.append(f"{source.name} seems to describe the data. To have it checked, name it.")
                    continue
                try:
                    for batch in read(source, reading, advance):
                        yield _Batch(reading, batch["line"].combine_chunks(), batch[RECORD].combine_chunks())
                    self._readings.append(reading)
                except NotTextError as error:
                    if not source.in_folder or self._options.strict:
                        raise
                    self._skipped.append(str(error))

    def _match_rows(self, batch: _Batch, verdict: Verdict, records: Ints, items: Ints) -> pa.Array:
        benchmarks = self._benchmarks
        columns = {
            "source": [batch.reading.name] * len(records),
            "line": batch.lines.take(records),
            "benchmark": [benchmarks.sources[source].name for source in benchmarks.item_sources[items]],
            "benchmark_line": benchmarks.item_lines[items],
            "shared": [match.shared for match in verdict.matches],
        }
        return pa.record_batch(columns, MATCH_COLUMNS).to_struct_array()


def _check_destinations(sources: Sequence[Source], out: Path, matches: Path | None) -> None:
    suffix = record_suffix(out)
    if suffix in FLAT_SUFFIXES and all(_suffix_of(source) in (suffix, "") for source in sources):
        check_writable(out)
    else:
        check_record_destination(out)
    if matches is not None:
        check_destination(matches)
        if holds_only_texts(matches) or matches.resolve() == out.resolve():
            raise InputError(f"--matches cannot go to {matches}. Name a .csv, .jsonl or .parquet file of its own.")


def _check_nothing_is_overwritten(sources: Sequence[Source], destinations: Sequence[Path]) -> None:
    paths = {source.path for source in sources}
    for path in destinations:
        if str(path.resolve()) in paths:
            raise InputError(f"{path} is also an input, and would be overwritten. Name another file.")


def _suffix_of(source: Source) -> str:
    suffixes = [suffix for suffix in Path(source.name.lower()).suffixes if suffix not in COMPRESSED_SUFFIXES]
    return suffixes[-1] if suffixes else ""
