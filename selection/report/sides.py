"""The two sides of a report: the selection, and random rows that pass the same filters."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sentsift.arrays import Floats, Ints, slices
from sentsift.errors import cut
from sentsift.parallel import with_checkpoints
from sentsift.selection.report.model import Sample
from sentsift.selection.report.subject import evenly_spaced
from sentsift.selection.request import Request
from sentsift.selection.retrieval.retrieval import Candidates, Retrieval
from sentsift.selection.rows import Rows

SAMPLE_CHARACTERS = 400
READ_BYTES = 8 << 20
"""About the most text that is read of a side."""


@dataclass(frozen=True)
class Side:
    """The rows of one side, with all that a report reads of them."""

    ids: Ints
    scores: Floats
    texts: list[str]
    vectors: Floats
    """(rows, dimensions)"""
    sources: list[str]

    @classmethod
    def read(cls, rows: Rows, ids: Ints, scores: Floats) -> "Side":
        sources = rows.provenance(ids)["source"].to_pylist()
        return cls(ids, scores, rows.texts(ids), rows.vectors(ids), sources)

    def __len__(self) -> int:
        return len(self.ids)

    def samples(self, places: Iterable[int]) -> list[Sample]:
        return [
            Sample(
                id=self.ids[place],
                text=cut(self.texts[place], SAMPLE_CHARACTERS),
                score=round(self.scores[place], 6),
                source=self.sources[place],
            )
            for place in places
        ]


def readable_places(rows: Rows, ids: Ints) -> Ints:
    """The places of the rows that a report reads: all, or if their text is too much, fewer that are evenly spaced."""
    sizes = np.concatenate([rows.sizes(ids[part]) for part in with_checkpoints(slices(len(ids), rows.batch))])
    places = np.arange(len(ids))
    while len(places) > 1 and (size := sizes[places].sum()) > READ_BYTES:
        places = evenly_spaced(len(ids), max(1, len(places) * READ_BYTES // size))
    return places


def select_again(rows: Rows, request: Request, mode: str, size: int) -> Candidates:
    """Answer the request with this mode and size, and with no teacher and no reranking."""
    changed = request.model_copy(update={"mode": mode, "size": size, "neighbours": None})
    return Retrieval(rows, changed).find(size)
