"""The two sides of a report: the selection, and random rows that pass the same filters."""

from collections.abc import Iterable
from dataclasses import dataclass

from sentsift.arrays import Floats, Ints
from sentsift.errors import cut
from sentsift.selection.report.model import Sample
from sentsift.selection.request import Request
from sentsift.selection.retrieval.retrieval import Candidates, Retrieval
from sentsift.selection.rows import Rows

SAMPLE_CHARACTERS = 400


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


def select_again(rows: Rows, request: Request, mode: str, size: int) -> Candidates:
    """Answer the request with this mode and size, and with no teacher and no reranking."""
    changed = request.model_copy(update={"mode": mode, "size": size, "neighbours": None})
    return Retrieval(rows, changed).find(size)
