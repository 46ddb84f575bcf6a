"""What a selection consists of, and how that becomes tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sentsift.arrays import Floats, slices
from sentsift.progress import progress
from sentsift.selection.example import Example
from sentsift.selection.origin import Origin, batches_of
from sentsift.selection.picks import Picks
from sentsift.selection.request import Request
from sentsift.selection.summary import Summary
from sentsift.selection.teachers.pseudo_labels import PseudoLabels
from sentsift.selection.training_data import one_hot, places_of

ORIGIN_BATCHES_PER_TABLE = 16
"""Each table that `batches` yields holds this many of the origin's own batches."""
TABLE_BYTES = 4 << 20
"""Or, if that is less, about this much text."""


@dataclass(frozen=True)
class SelectionContents:
    """The ids, scores and labels of a selection. Its text stays in the `origin` until a table is asked for."""

    origin: Origin
    request: Request
    summary: Summary
    picks: Picks
    query_labels: Sequence[str | None]
    """The labels that `picks.groups` index."""
    added_examples: Sequence[int]
    """The places among the request's examples of those that are put before the picks."""
    pseudo_labels: PseudoLabels | None = None
    """The teacher's answer for each pick."""
    columns: Sequence[str] | None = None
    """If given, other columns are left out. A replay names them, since an append may have given the bank more."""

    def __len__(self) -> int:
        return len(self.added_examples) + len(self.picks)

    def schema(self) -> pa.Schema:
        """Return the columns of the tables that `batches` yields."""
        available = self._pick_table(slice(0, 0)).schema
        if self.columns is None:
            return available
        return pa.schema(field for field in available if field.name in self.columns)

    def batches(self) -> Iterator[pa.Table]:
        """Yield the added examples and then the picks, a part at a time."""
        schema = self.schema()
        rows_per_table = ORIGIN_BATCHES_PER_TABLE * self.origin.batch
        for part in slices(len(self.added_examples), rows_per_table):
            yield self._example_table(self.added_examples[part], schema)
        with progress("Fetching", len(self.picks)) as advance:
            for part in batches_of(self.origin, self.picks.ids, rows_per_table, TABLE_BYTES):
                yield self._pick_table(part).select(schema.names)
                advance(part.stop - part.start)

    def _example_table(self, places: Sequence[int], schema: pa.Schema) -> pa.Table:
        """Make rows of some examples. They are null in the columns that only a bank's row has."""
        examples = [self.request.examples[place] for place in places]
        known = {
            "text": [example.text for example in examples],
            "query_label": [example.label for example in examples],
            "source": ["examples"] * len(places),
            "line": [place + 1 for place in places],
        }
        if self.pseudo_labels is not None:
            labels = self.pseudo_labels.labels
            known |= PseudoLabels.of(labels, _own_probabilities(examples, labels)).columns()
        nulls = pa.nulls(len(places))
        return pa.table({name: known.get(name, nulls) for name in schema.names}, schema)

    def _pick_table(self, part: slice) -> pa.Table:
        picks = self.picks[part]
        # The group -1 stands for no label, so a null goes first and every group moves up by one.
        label_of_group = pa.array([None, *self.query_labels], pa.string())
        columns = {
            "id": picks.ids,
            "text": pa.array(self.origin.texts(picks.ids), pa.string()),
            "score": picks.rounded_scores(),
            "query_label": label_of_group.take(picks.groups + 1),
            **self.origin.provenance(picks.ids),
        }
        if self.pseudo_labels is not None:
            columns |= self.pseudo_labels[part].columns()
        return pa.table(columns)


def _own_probabilities(examples: Sequence[Example], labels: Sequence[str]) -> Floats:
    """Give each example its own label with full confidence, as (examples, labels). One with no label gets NaN."""
    places = places_of(examples, labels)
    probabilities = one_hot(places, len(labels))
    probabilities[places < 0] = np.nan
    return probabilities
