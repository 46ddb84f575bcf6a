"""What a keep rule is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from sentsift.arrays import Floats, Ints


@dataclass(frozen=True)
class Pool:
    """The candidates of one search, best first, as the teacher labelled them."""

    probabilities: Floats
    """(candidates, labels). They are not rounded, since a transformer's best rows would all round to one."""
    labels: Ints
    """(candidates,). The place of the label that the teacher gave to each."""
    eligible: Ints
    """The positions of the candidates that have a label and reach `min_confidence`, in order. No other may be kept."""

    def __len__(self) -> int:
        return len(self.labels)

    def eligible_by_label(self) -> Ints:
        """Count the eligible candidates of each label, as (labels,)."""
        return np.bincount(self.labels[self.eligible], minlength=self.probabilities.shape[1])


FindPool = Callable[[int], Pool]
"""Searches for so many candidates, and has the teacher label those that it has not seen. Fewer come back if the bank
is used up."""


@dataclass(frozen=True)
class Goal:
    """What the kept rows should amount to."""

    size: int
    shares: Ints
    """(labels,). The labels should have rows in these proportions."""
    first_pool: int
    """How many candidates a rule that chooses should start from."""
    largest_pool: int
    """The most candidates that may be asked for."""


@dataclass(frozen=True)
class KeptRows:
    """A rule's decision."""

    positions: Ints
    """The positions of the kept rows in the pool that was found last, in rising order."""
    lacking: Ints
    """(labels,). How many rows each label is short of its share. The user is warned of any above zero."""


class KeepRule(Protocol):
    """Decides how many candidates the teacher labels, and which of them stay."""

    chooses: ClassVar[bool]
    """Whether the rule picks its rows from a larger pool. Only then do `pool` and `min_confidence` apply, and only
    then can `shares` balance the teacher's labels."""

    def keep(self, find_pool: FindPool, goal: Goal) -> KeptRows:
        """Call `find_pool` at least once, and keep at most `goal.size` eligible rows of the last pool."""
