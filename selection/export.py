"""Writing a selection to a file, with a manifest beside it."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from sentsift.corpus.io.write import holds_only_texts, write_rows
from sentsift.errors import InputError, warn
from sentsift.selection.contents import SelectionContents
from sentsift.selection.record import BankRecord, Record, text_checksums
from sentsift.version import VERSION


def write_export(contents: SelectionContents, path: Path, bank: Path | str) -> Path:
    """Stream the rows to `path`, and return the path of their manifest.

    `bank` is where the manifest says that the bank is. A service passes "", since its paths are its own affair.
    """
    if str(path.resolve()) in contents.origin.inputs():
        raise InputError(f"{path} is a source of the bank, and would be overwritten. Name another file.")
    if contents.pseudo_labels is not None and holds_only_texts(path):
        message = f"{path} holds only the texts. For the teacher's labels, replay it to .parquet, .jsonl or .csv."
        warn([message], depth=2)

    checksums: list[int] = []

    def batches_noting_checksums() -> Iterator[pa.Table]:
        for batch in contents.batches():
            checksums.extend(text_checksums(batch["text"].to_pylist()))
            yield batch

    schema = contents.schema()
    write_rows(path, schema, batches_noting_checksums())

    teacher_labels: list[str] = []
    probabilities: list[float] = []
    if contents.pseudo_labels is not None:
        teacher_labels = list(contents.pseudo_labels.labels)
        probabilities = contents.pseudo_labels.probabilities.ravel().tolist()
    record = Record(
        sentsift=VERSION,
        bank=BankRecord.of(bank, contents.origin.stamp(), path),
        summary=contents.summary,
        request=contents.request,
        columns=schema.names,
        added_examples=list(contents.added_examples),
        labels=list(contents.query_labels),
        ids=contents.picks.ids.tolist(),
        scores=contents.picks.rounded_scores().tolist(),
        groups=contents.picks.groups.tolist(),
        checksums=checksums[len(contents.added_examples) :],
        teacher_labels=teacher_labels,
        probabilities=probabilities,
    )
    return record.write(path)
