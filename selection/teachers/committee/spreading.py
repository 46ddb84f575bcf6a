"""A member that spreads labels over the graph of a pool's nearest neighbours (Zhou et al. 2003)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse
from scipy.special import softmax

from sentsift.arrays import Floats, Ints, Mask, slices, unit
from sentsift.parallel import checkpoint
from sentsift.selection.folds import NO_FOLD
from sentsift.selection.teachers.committee.members import RIDGE_TO_LOGITS, HeadMember, as_logits
from sentsift.selection.teachers.kernel_ridge import fit_kernel_ridge
from sentsift.selection.training_data import TrainingData

NEIGHBOURS = 10
COSINE_POWER = 3
"""A link's weight is the cosine to this power."""
NEIGHBOURS_SHARE = 0.8
"""At each step, a row takes this share of its probabilities from its neighbours, and the rest from the heads."""
STEPS = 20
ROWS_AT_ONCE = 512
TINY = 1e-9

WeightedHeads = Sequence[tuple[HeadMember, float]]


@dataclass(frozen=True)
class SpreadMember:
    """Gives a text the spread probabilities of its nearest rows among the examples and the pool."""

    name: ClassVar[str] = "neighbours"
    size_bytes: ClassVar[int] = 0
    heads: WeightedHeads
    nodes: Floats
    """(examples + pool, dimensions). Where each row of the graph lies."""
    spread: Floats
    """(examples + pool, labels)"""
    held_out_logits: Floats

    @classmethod
    def fit(cls, heads: WeightedHeads, data: TrainingData, pool: Sequence[str], folds: Ints) -> "SpreadMember":
        texts = [*data.texts, *pool]
        features = [head.features.of(texts) for head, _ in heads]
        nodes = _positions(heads, features)
        links = _links(nodes, nodes)
        graph = _Graph(heads, features, data, _rows_adding_to_one(links + links.T))

        held_out_logits = np.zeros(data.targets.shape)
        for fold in np.unique(folds[folds != NO_FOLD]):
            held_out = np.flatnonzero(folds == fold)
            held_out_logits[held_out] = as_logits(links[held_out] @ graph.spread_from(folds != fold))
        return cls(heads, nodes, graph.spread_from(np.ones(len(data), bool)), held_out_logits)

    def logits(self, texts: Sequence[str]) -> Floats:
        positions = _positions(self.heads, [head.features.of(texts) for head, _ in self.heads])
        return as_logits(_links(positions, self.nodes) @ self.spread)


@dataclass(frozen=True)
class _Graph:
    heads: WeightedHeads
    features: list[Floats]
    """For each head, what it reads of each node. The examples are the first nodes."""
    data: TrainingData
    links: sparse.csr_array

    def spread_from(self, is_known: Mask) -> Floats:
        """Spread the labels of some examples. The heads are fitted anew, so that they know nothing of the others."""
        known = np.flatnonzero(is_known)
        known_data = self.data[is_known]
        logits = np.zeros((self.links.shape[0], len(self.data.labels)))
        for (_, weight), features in zip(self.heads, self.features, strict=True):
            ridge, _ = fit_kernel_ridge(features[known], known_data)
            logits += weight * RIDGE_TO_LOGITS * ridge.scores(features)
        start = softmax(logits, axis=1)
        start[known] = known_data.targets

        spread: Floats = start
        for _ in range(STEPS):
            checkpoint()
            spread = NEIGHBOURS_SHARE * (self.links @ spread) + (1 - NEIGHBOURS_SHARE) * start
            spread[known] = known_data.targets
        return spread


def _positions(heads: WeightedHeads, features: list[Floats]) -> Floats:
    """The heads' vectors side by side, so that rows are near in the ways that matter to the task."""
    parts = [weight**0.5 * head.ridge.centred(vectors) for (head, weight), vectors in zip(heads, features, strict=True)]
    return unit(np.hstack(parts))


def _links(positions: Floats, nodes: Floats) -> sparse.csr_array:
    """(positions, nodes). Each position's weights on its nearest nodes, which add up to one."""
    count = min(NEIGHBOURS, len(nodes))
    nearest = np.empty((len(positions), count), np.int64)
    weights = np.empty((len(positions), count))
    for part in slices(len(positions), ROWS_AT_ONCE):
        checkpoint()
        cosines = positions[part] @ nodes.T
        nearest[part] = np.argpartition(cosines, -count, axis=1)[:, -count:]
        weights[part] = np.take_along_axis(cosines, nearest[part], axis=1).clip(0) ** COSINE_POWER + TINY
    row_starts = count * np.arange(len(positions) + 1)
    return _rows_adding_to_one(
        sparse.csr_array((weights.ravel(), nearest.ravel(), row_starts), (len(positions), len(nodes)))
    )


def _rows_adding_to_one(links: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(sparse.diags_array(1 / links.sum(axis=1)) @ links)
