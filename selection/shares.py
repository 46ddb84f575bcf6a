"""Shares that the user states for labels, as in `--share math=70% --share code=30%`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from sentsift.errors import InputError, cut, listed
from sentsift.options import one_or_many

PARTS = 1_000_000
"""Shares are whole numbers of so many parts."""


def as_statements(value: Any) -> Any:
    """Let the option be a mapping from labels to shares, as well as one or several LABEL=SHARE."""
    if isinstance(value, Mapping):
        return [f"{label}={share}" for label, share in value.items()]
    return one_or_many(value)


def as_fraction(value: Any) -> Any:
    """Let a share be written as 30%."""
    if isinstance(value, str) and value.strip().endswith("%"):
        return float(value.strip()[:-1]) / 100
    return value


def stated_shares(statements: Sequence[str]) -> dict[str, float]:
    shares = {}
    for statement in statements:
        label, _, written = statement.rpartition("=")
        try:
            share = float(as_fraction(written))
        except ValueError:
            share = math.nan
        if not label.strip() or not 0 <= share < math.inf:
            raise ValueError(f'"{cut(statement, 60)}" is no share. Write it as LABEL=0.3 or LABEL=30%.')
        if label.strip() in shares:
            raise ValueError(f'"{cut(label, 60)}" has two shares. Give each label one.')
        shares[label.strip()] = share
    return shares


def weights_of(statements: Sequence[str], labels: Sequence[str | None], counts: Sequence[int]) -> list[int]:
    """Each label's share in `PARTS`. What is not stated goes to the other labels, by their `counts` of examples."""
    stated = stated_shares(statements)
    if unknown := [label for label in stated if label not in labels]:
        known = listed(filter(None, labels)) or "none"
        raise InputError(f'--share names "{cut(unknown[0], 60)}", which is no label or file of the examples ({known}).')
    total = sum(stated.values())
    other_examples = sum(count for label, count in zip(labels, counts, strict=True) if label not in stated)
    if other_examples and total > 1 + 1 / PARTS:
        raise InputError("The shares add up to over 100%. Lower them, or give every label one, as in a=3 and b=1.")
    if not other_examples and total == 0:
        raise InputError("Every share is zero. Raise one.")
    left_over = max(0, 1 - total) / other_examples if other_examples else 0
    scale = 1 if other_examples else total
    shares = [stated.get(label or "", left_over * count) / scale for label, count in zip(labels, counts, strict=True)]
    return [round(PARTS * share) for share in shares]
