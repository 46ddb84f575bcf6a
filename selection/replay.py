"""Making a selection again from the manifest of its export, without searching."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from sentsift.arrays import Ints, Mask
from sentsift.corpus.io.records import RECORD
from sentsift.errors import BankError, counted, warn
from sentsift.selection.contents import SelectionContents
from sentsift.selection.origin import Origin, batches_of
from sentsift.selection.picks import Picks
from sentsift.selection.record import Record, text_checksums
from sentsift.selection.teachers.pseudo_labels import PseudoLabels


def replay_record(record: Record, origin: Origin, skip_removed: bool) -> SelectionContents:
    """Return the selection that a manifest describes, having checked that `origin` still holds its texts."""
    contents = _as_recorded(record, origin)
    removed = _removed_since(record, origin, contents.picks.ids)
    if not removed.any():
        return contents
    message = f"{counted(int(removed.sum()), 'row')} of the selection had been removed from {origin.bank}."
    if not skip_removed:
        raise BankError(f"{message} Pass --skip-removed to have the rest.")
    warn([message], depth=2)
    return _narrowed(contents, np.flatnonzero(~removed), shortfall=message)


def wrong_bank(bank: Path | str) -> BankError:
    """Return the error for a bank that does not hold a manifest's rows."""
    return BankError(f"{bank} is not the bank that the selection came from. Name that one with --bank.")


def _as_recorded(record: Record, origin: Origin) -> SelectionContents:
    picks = Picks(
        ids=np.array(record.ids, np.int64),
        scores=np.array(record.scores, np.float32),
        groups=np.array(record.groups, np.int64),
    )
    pseudo_labels = None
    if record.teacher_labels:
        probabilities = np.reshape(record.probabilities, (-1, len(record.teacher_labels)))
        pseudo_labels = PseudoLabels(record.teacher_labels, probabilities)
    return SelectionContents(
        origin=origin,
        request=record.request,
        summary=record.summary,
        picks=picks,
        query_labels=record.labels,
        added_examples=record.added_examples,
        pseudo_labels=pseudo_labels,
        columns=record.columns,
    )


def _removed_since(record: Record, origin: Origin, ids: Ints) -> Mask:
    """Mark the rows that have lost their text to a removal. Any other difference means that this is another bank."""
    if not origin.has(ids):
        raise wrong_bank(origin.bank)

    def checked_texts(batch: Ints) -> list[str]:
        return origin.provenance(batch)[RECORD].to_pylist() if record.request.records else origin.texts(batch)

    batches = (text_checksums(checked_texts(ids[part])) for part in batches_of(origin, ids))
    checksums = np.fromiter(chain.from_iterable(batches), np.int64)
    changed: Mask = checksums != record.checksums
    if not origin.lost_text(ids[changed]).all():
        raise wrong_bank(origin.bank)
    return changed


def _narrowed(contents: SelectionContents, kept: Ints, shortfall: str) -> SelectionContents:
    """Keep only the picks at the positions `kept`, and count them again for the summary."""
    picks = contents.picks[kept]
    if contents.pseudo_labels is None:
        pseudo_labels = None
        sizes = picks.group_sizes(len(contents.query_labels))
        rows_by_label = {label: sizes[contents.query_labels.index(label)] for label in contents.summary.labels}
    else:
        pseudo_labels = contents.pseudo_labels[kept]
        rows_by_label = pseudo_labels.counts()
    changes = {"rows": len(picks), "labels": rows_by_label, "shortfall": shortfall, "mixture": None}
    summary = contents.summary.model_copy(update=changes)
    return replace(contents, picks=picks, pseudo_labels=pseudo_labels, summary=summary)
