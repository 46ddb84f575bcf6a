"""A selection: ids and scores, whose text is fetched from the bank a batch at a time."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import xxhash

from sentsift.arrays import Floats, Ints, Mask, slices
from sentsift.corpus.io.write import write_rows
from sentsift.errors import BankError, InputError, counted, warn
from sentsift.files import StrPath
from sentsift.indexer.storage.store import Store
from sentsift.progress import progress
from sentsift.selection.labelled import one_hot, places_of
from sentsift.selection.picks import Picks
from sentsift.selection.record import BankRecord, Record
from sentsift.selection.request import Request
from sentsift.selection.rows import Origin, rows_of
from sentsift.selection.summary import Summary
from sentsift.selection.teachers.pseudo_labels import PseudoLabels
from sentsift.version import VERSION


class Selection:
    """The rows that `Bank.select` chose, best first. `summary` says what the filters removed."""

    def __init__(
        self,
        rows: Origin,
        request: Request,
        summary: Summary,
        picks: Picks,
        labels: Sequence[str | None],
        added_examples: Sequence[int],
        pseudo: PseudoLabels | None,
        columns: Sequence[str] | None = None,
    ) -> None:
        self.request, self.summary = request, summary
        self._rows, self._picks, self._labels, self._added = rows, picks, list(labels), list(added_examples)
        self._pseudo = pseudo
        self.schema: pa.Schema = self._fetch(slice(0, 0)).schema
        if columns is not None:  # an append may have brought more
            self.schema = pa.schema(field for field in self.schema if field.name in columns)

    @classmethod
    def replay(cls, manifest: StrPath, bank: StrPath | None = None, *, skip_removed: bool = False) -> "Selection":
        """Fetch an export's rows again, without searching. Name the `bank` if it has moved."""
        record = Record.read(Path(manifest))
        store = Store.open(Path(bank) if bank else record.bank.find(Path(manifest)))
        return cls._replayed(record, rows_of(store, record.request.documents), skip_removed)

    @classmethod
    def _replayed(cls, record: Record, rows: Origin, skip_removed: bool) -> "Selection":
        picks = Picks(
            np.array(record.ids, np.int64), np.array(record.scores, np.float32), np.array(record.groups, np.int64)
        )
        names = record.teacher_labels
        pseudo = PseudoLabels(names, np.reshape(record.probabilities, (-1, len(names)))) if names else None
        gone = _removed_since(record, rows, picks.ids)
        summary = record.summary
        if gone.any():
            message = f"{counted(int(gone.sum()), 'row')} of the selection had been removed from {rows.bank}."
            if not skip_removed:
                raise BankError(f"{message} Pass --skip-removed to have the rest.")
            warn([message], depth=2)
            picks = picks[~gone]
            if pseudo:
                pseudo = pseudo[np.flatnonzero(~gone)]
                labels = pseudo.counts()
            else:
                labels = {label: int((picks.groups == record.labels.index(label)).sum()) for label in summary.labels}
            summary = summary.model_copy(update={"rows": len(picks), "labels": labels, "shortfall": message})
        return cls(rows, record.request, summary, picks, record.labels, record.added_examples, pseudo, record.columns)

    def __len__(self) -> int:
        return len(self._added) + len(self._picks)

    def __repr__(self) -> str:
        return f"<Selection of {counted(len(self), 'row')}, mode {self.summary.mode}>"

    @cached_property
    def table(self) -> pa.Table:
        """All rows in memory: id, text, score, query_label, source, line, any kept fields, and a teacher's columns."""
        return pa.concat_tables([self.schema.empty_table(), *self.batches()])

    def write(self, path: StrPath) -> Path:
        """Stream the rows to a .parquet, .jsonl, .csv or .txt file. Returns the manifest written beside it."""
        path = Path(path)
        return self._written(path, self._rows.bank).write(path)

    def _written(self, path: Path, bank: Path | str) -> Record:
        """Write the rows, and give their manifest."""
        if str(path.resolve()) in self._rows.inputs():
            raise InputError(f"{path} is a source of the bank, and would be overwritten. Name another file.")
        if self._pseudo and path.suffix.lower() == ".txt":
            warn([f"{path} holds only the texts. For the teacher's labels, replay it to .parquet, .jsonl or .csv."], 2)
        checksums: list[int] = []

        def checked(batch: pa.Table) -> pa.Table:
            checksums.extend(_checksums(batch["text"].to_pylist()))
            return batch

        write_rows(path, self.schema, map(checked, self.batches()))
        return Record(
            sentsift=VERSION,
            bank=BankRecord.of(bank, self._rows.stamp(), path),
            summary=self.summary,
            request=self.request,
            columns=self.schema.names,
            added_examples=self._added,
            labels=self._labels,
            ids=self._picks.ids.tolist(),
            scores=_rounded(self._picks).tolist(),
            groups=self._picks.groups.tolist(),
            checksums=checksums[len(self._added) :],
            teacher_labels=list(self._pseudo.labels) if self._pseudo else [],
            probabilities=self._pseudo.probabilities.ravel().tolist() if self._pseudo else [],
        )

    def batches(self) -> Iterator[pa.Table]:
        """The rows of `table`, a part at a time."""
        for part in slices(len(self._added), 16 * self._rows.batch):
            yield self._examples(self._added[part])
        with progress("Fetching", len(self._picks)) as advance:
            for part in slices(len(self._picks), 16 * self._rows.batch):
                yield self._fetch(part).select(self.schema.names)
                advance(part.stop - part.start)

    def _examples(self, places: list[int]) -> pa.Table:
        """An example keeps its own label, with full confidence."""
        examples = [self.request.examples[place] for place in places]
        columns = {
            "text": [example.text for example in examples],
            "query_label": [example.label for example in examples],
            "source": ["examples"] * len(places),
            "line": [place + 1 for place in places],
        }
        if self._pseudo:
            own = places_of(examples, self._pseudo.labels)
            gold = np.where(own[:, None] < 0, np.nan, one_hot(own, len(self._pseudo.labels)))
            columns |= PseudoLabels.of(self._pseudo.labels, gold).columns()
        return pa.table({name: columns.get(name, pa.nulls(len(places))) for name in self.schema.names}, self.schema)

    def _fetch(self, part: slice) -> pa.Table:
        picks = self._picks[part]
        return pa.table(
            {
                "id": picks.ids,
                "text": pa.array(self._rows.texts(picks.ids), pa.string()),
                "score": _rounded(picks),
                "query_label": pa.array([None, *self._labels], pa.string()).take(picks.groups + 1),
                **self._rows.provenance(picks.ids),
                **(self._pseudo[part].columns() if self._pseudo else {}),
            }
        )


def _rounded(picks: Picks) -> Floats:
    """Six decimals are all that float32 vectors hold, and they read the same from every format."""
    return picks.scores.astype(np.float64).round(6)


def _checksums(texts: list[str]) -> Iterator[int]:
    return map(xxhash.xxh32_intdigest, map(str.encode, texts))


def _removed_since(record: Record, rows: Origin, ids: Ints) -> Mask:
    """Which rows have lost their text to a removal. Any other difference means that this is another bank."""
    if not rows.has(ids):
        raise other_bank(rows.bank)
    batches = (_checksums(rows.texts(ids[part])) for part in slices(len(ids), rows.batch))
    changed: Mask = np.fromiter(chain.from_iterable(batches), np.int64) != record.checksums
    if not rows.lost_text(ids[changed]).all():
        raise other_bank(rows.bank)
    return changed


def other_bank(bank: Path | str) -> BankError:
    return BankError(f"{bank} is not the bank that the selection came from. Name that one with --bank.")
