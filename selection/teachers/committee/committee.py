"""A teacher that adds up its members' weighted logits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from sentsift.arrays import Floats, Ints
from sentsift.selection.folds import NO_FOLD
from sentsift.selection.teachers.committee.members import HeadMember, Member
from sentsift.selection.teachers.committee.spreading import SpreadMember
from sentsift.selection.teachers.committee.weights import fit_weights
from sentsift.selection.training_data import TrainingData

LEADER_PRIOR = 1.0
"""The first member's weight before the examples have their say. That of the others is zero."""
SPREAD_PRIOR = 0.4
SMALLEST_POOL = 100
"""Fewer rows say nothing about the shape of the task's text."""
LARGEST_POOL = 20_000
"""Finding neighbours takes the square of the rows, so the graph is made of no more."""
NAMES_LOGIT_DEVIATION = 1.5
"""With nothing to hold out, the logits are scaled to differ by about this much over the pool."""


@dataclass(frozen=True)
class Committee:
    name: str
    data: TrainingData
    folds: Ints
    """(examples,). Only the examples that have a fold have a say in the weights."""
    members: list[Member]
    weights: Floats
    """(members,)"""
    bias: Floats | float = 0.0
    has_studied_pool: bool = False

    @classmethod
    def weighed(cls, name: str, data: TrainingData, folds: Ints, members: list[Member]) -> "Committee":
        """Weigh members that were fitted on the data. The first leads, unless the examples show others to be better."""
        prior = np.zeros(len(members))
        prior[0] = LEADER_PRIOR
        return cls(name, data, folds, members, prior)._refitted(prior)

    @property
    def labels(self) -> list[str]:
        return self.data.labels

    @property
    def shares(self) -> dict[str, float]:
        """Each member's share of the whole weight, for those that have any."""
        return {member.name: float(weight / self.weights.sum()) for member, weight in self._voting()}

    @property
    def size_bytes(self) -> int | None:
        # Two heads on one model have one size, and it counts once.
        return sum({member.size_bytes or 0 for member, _ in self._voting()}) or None

    def probabilities(self, texts: list[str]) -> Floats:
        return np.asarray(softmax(self._logits(texts), axis=1))

    def for_pool(self, texts: list[str], wanted: int) -> "Committee":
        """Add a member that spreads labels over the pool. Like any other, it gets the weight that it earns."""
        heads = [(member, weight) for member, weight in self._voting() if isinstance(member, HeadMember)]
        if self.has_studied_pool or len(texts) < SMALLEST_POOL or not heads:
            return self
        pool = texts[:LARGEST_POOL]
        if (self.folds == NO_FOLD).all():
            return replace(self._evened_out(pool), has_studied_pool=True)
        spread = SpreadMember.fit(heads, self.data, pool, self.folds)
        prior = np.zeros(len(self.members) + 1)
        prior[0] = LEADER_PRIOR - SPREAD_PRIOR
        prior[-1] = SPREAD_PRIOR
        return replace(self, members=[*self.members, spread], has_studied_pool=True)._refitted(prior)

    def _voting(self) -> list[tuple[Member, float]]:
        return [
            (member, float(weight)) for member, weight in zip(self.members, self.weights, strict=True) if weight > 0
        ]

    def _logits(self, texts: Sequence[str]) -> Floats:
        logits = np.zeros((len(texts), len(self.labels))) + self.bias
        if texts:
            for member, weight in self._voting():
                logits += weight * member.logits(texts)
        return logits

    def _refitted(self, prior: Floats) -> "Committee":
        is_scored = self.folds != NO_FOLD
        held_out_logits = np.array([member.held_out_logits[is_scored] for member in self.members])
        return replace(self, weights=fit_weights(held_out_logits, self.data.targets[is_scored], prior))

    def _evened_out(self, pool: Sequence[str]) -> "Committee":
        """One name lies nearer to most texts than another does, whatever they say. The pool shows by how much."""
        logits = self._logits(pool)
        means = logits.mean(axis=0)
        scale = NAMES_LOGIT_DEVIATION / max(float((logits - means).std()), 1e-6)
        return replace(self, weights=scale * self.weights, bias=-scale * means)
