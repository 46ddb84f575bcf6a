"""From a task to query vectors, mode by mode."""

from dataclasses import dataclass, replace

import numpy as np

from sentsift.arrays import Floats, Ints, unit
from sentsift.indexer.storage.store import Store
from sentsift.selection.modes.bank_statistics import Background
from sentsift.selection.modes.feedback import Feedback
from sentsift.selection.quotas import apportion
from sentsift.selection.request import Request
from sentsift.selection.task import NO_LABEL, Task

MAX_QUERIES = 1000
BLEND_QUERIES = 64
"""More bring a blend no better rows. Every example still counts in its averages and its wording."""
MAX_SENTENCE_PAIRS = 1_000_000
"""Sentence queries times their depth. Their lists overlap, so going deeper finds ever fewer new rows."""
MAX_LABEL_PAIRS = 8_000_000
MIN_TYPICAL = 20
"""Fewer examples cannot show that they are typical of the bank: their mean is mostly noise whatever they are."""
TYPICAL_NOISE = 1.4
"""Random rows' squared distance from the bank's mean stays under this many times its expectation."""
UNBOUNDED = 1 << 62
TASK_WEIGHT = 1.0
"""How much of the task's vector a blend adds to each query."""


@dataclass(frozen=True)
class Queries:
    vectors: Floats
    """(queries, dimensions), of unit length."""
    groups: Ints
    """The label that each query finds rows for, or NO_LABEL."""
    paces: Floats
    """The rows that each query offers in one turn of its label."""
    limits: Ints
    """How deep each query may go."""
    texts: Ints
    """The place in the task's texts that each was made from, or -1 for an average."""

    @classmethod
    def of(cls, vectors: Floats, groups: Ints, limit: int, texts: Ints | None = None) -> "Queries":
        """Queries that share their label's turns equally."""
        paces = 1 / np.bincount(groups + 1)[groups + 1]
        texts = np.full(len(groups), -1) if texts is None else texts
        return cls(unit(vectors).astype(np.float32), groups, paces, np.full(len(groups), limit), texts)

    @property
    def labels(self) -> Ints:
        """Whose quota each query fills. A query with no label is alone, and has the only quota."""
        return np.maximum(self.groups, 0)

    def __add__(self, other: "Queries") -> "Queries":
        return Queries(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))


class QueryMaker:
    def __init__(self, task: Task, request: Request, store: Store) -> None:
        self._task, self._request, self._store = task, request, store
        self._typical: list[str] = []
        self._feedback = Feedback.of(request, task, store)
        self._task_vector = self._average(task.vectors, "The examples")
        self._pull = TASK_WEIGHT * self._task_vector * (request.mode == "blend")

    def stages(self, quotas: Ints) -> list[Queries]:
        """The mode's own queries, and then those that fill in if these reach their limit."""
        whole = Queries.of(self._feedback.moved(self._task_vector[None]), np.array([NO_LABEL]), UNBOUNDED)
        match self._request.mode:
            case "label-average":
                return [self._label_averages(), whole]
            case "per-sentence":
                return [self._sentences(MAX_QUERIES), self._label_averages(), whole]
            case "blend":
                # The examples offer as many rows as the quota. Only the averages, which are cheap, go deeper.
                examples = self._sentences(BLEND_QUERIES)
                shallow = np.minimum(np.ceil(quotas[examples.groups] * examples.paces), examples.limits)
                return [replace(examples, limits=shallow.astype(np.int64)) + self._label_averages(), whole]
            case _:
                return [whole]

    def every_example(self) -> Floats:
        return unit(self._feedback.moved(self._task.vectors + self._pull))

    def warnings(self) -> list[str]:
        if not self._typical or self._request.mode in ("per-sentence", "random"):
            return self._feedback.warnings
        return [
            *self._feedback.warnings,
            f"{self._typical[0]} are typical of the whole bank, so their rows are barely more specific than random "
            "text. Give examples that are more alike, or use a bank of more varied text.",
        ]

    def _sentences(self, most: int) -> Queries:
        """A query for each example, or for a seeded sample of about `most` that has every label in it."""
        task, random = self._task, np.random.default_rng(self._request.seed)
        members = self._members()
        sizes = np.array(list(map(len, members)))
        if sizes.sum() > most:
            sizes = np.maximum(apportion(most, sizes), 1)
        rows = np.concatenate([random.permutation(rows)[:size] for rows, size in zip(members, sizes, strict=True)])
        rows.sort()
        vectors = self._feedback.moved(task.vectors[rows] + self._pull)
        return Queries.of(vectors, task.groups[rows], MAX_SENTENCE_PAIRS // len(rows), rows)

    def _label_averages(self) -> Queries:
        task = self._task
        names = [f'The examples of the label "{label}"' for label in task.labels]
        averages = [self._average(task.vectors[rows], name) for rows, name in zip(self._members(), names, strict=True)]
        limit = max(MAX_LABEL_PAIRS, 8 * (self._request.size or 0)) // len(names) if names[1:] else UNBOUNDED
        return Queries.of(self._feedback.moved(np.array(averages) + self._pull), np.arange(len(names)), limit)

    def _members(self) -> list[Ints]:
        groups = self._task.groups
        order = np.argsort(groups, kind="stable")
        return np.split(order, np.searchsorted(groups[order], np.arange(len(self._task.labels))))[1:]

    def _average(self, vectors: Floats, name: str) -> Floats:
        """The unit mean, less the bank's mean unless what would remain is mere sampling noise."""
        mean = vectors.mean(axis=0, dtype=np.float64)
        centred = mean - self._store.query_mean
        noise = (1 - mean @ mean) / len(vectors) if len(vectors) >= MIN_TYPICAL else 0
        if self._request.center and centred @ centred > max(TYPICAL_NOISE * noise, 1e-6):
            blending = self._request.mode == "blend"
            return unit(Background.of(self._store).whiten(centred, len(vectors)) if blending else centred)
        if self._request.center:
            self._typical.append(name)
        return unit(mean if mean @ mean > 1e-12 else vectors[0])
