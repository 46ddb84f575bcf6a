"""Query vectors, with what a search needs to know about each."""

from dataclasses import dataclass

import numpy as np

from sentsift.arrays import Floats, Ints, unit
from sentsift.errors import InputError
from sentsift.selection.quotas import NO_LABEL

MAX_QUERIES = 1000
"""About the most example queries that are searched for at once."""
NO_LIMIT = 1 << 62
"""As a depth limit, it lets a query go through the whole bank."""
NO_TEXT = -1
"""In place of the text that a query was made from, for a query that is an average."""


@dataclass(frozen=True)
class Queries:
    """A batch of queries. Make one with `Queries.of`, or get one from `QueryMaker`.

    A label collects its rows in *turns*. In each turn, each of its queries offers it their next best rows.
    """

    vectors: Floats
    """(queries, dimensions), of unit length."""
    groups: Ints
    """(queries,): the place of the label that each query finds rows for, or NO_LABEL."""
    paces: Floats
    """(queries,): how many rows each query offers in a turn. With 0.1, it offers one in every tenth turn."""
    limits: Ints
    """(queries,): the most rows that each query may be asked for."""
    text_places: Ints
    """(queries,): the place among the examples' texts of the one that each query was made from, or NO_TEXT."""
    are_sentences: bool
    """Whether each query stands for one sentence. Only then may a search pick an inverted index's lists at once."""

    @classmethod
    def of(
        cls,
        vectors: Floats,
        groups: Ints,
        limit: int = NO_LIMIT,
        text_places: Ints | None = None,
        are_sentences: bool = False,
    ) -> "Queries":
        """Make a query of each vector, scaled to length one. A label's queries offer one row a turn between them."""
        if not (np.linalg.norm(vectors, axis=1) > 0).all():
            raise InputError(
                "A query has no direction, because the examples that it was made from cancel out. "
                "Give more examples, or use another mode."
            )
        shifted_groups = groups - NO_LABEL  # bincount takes no negative number
        queries_of_same_label = np.bincount(shifted_groups)[shifted_groups]
        if text_places is None:
            text_places = np.full(len(groups), NO_TEXT)
        return cls(
            vectors=unit(vectors).astype(np.float32),
            groups=groups,
            paces=1 / queries_of_same_label,
            limits=np.full(len(groups), limit),
            text_places=text_places,
            are_sentences=are_sentences,
        )

    @property
    def have_labels(self) -> bool:
        return bool(self.groups[0] != NO_LABEL)

    @property
    def quota_places(self) -> Ints:
        """Which quota each query fills. That is its label's, and queries with no label share the only quota."""
        return np.maximum(self.groups, 0)

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, part: slice) -> "Queries":
        return Queries(
            vectors=self.vectors[part],
            groups=self.groups[part],
            paces=self.paces[part],
            limits=self.limits[part],
            text_places=self.text_places[part],
            are_sentences=self.are_sentences,
        )

    def __add__(self, other: "Queries") -> "Queries":
        """Join two batches. Each query keeps its pace, so a label is offered the rows of both in a turn."""
        return Queries(
            vectors=np.concatenate([self.vectors, other.vectors]),
            groups=np.concatenate([self.groups, other.groups]),
            paces=np.concatenate([self.paces, other.paces]),
            limits=np.concatenate([self.limits, other.limits]),
            text_places=np.concatenate([self.text_places, other.text_places]),
            are_sentences=self.are_sentences and other.are_sentences,
        )
