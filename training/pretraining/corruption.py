"""What each objective does to a batch of tokens, and what it asks for."""

from typing import NamedTuple

import numpy as np

from sentsift.arrays import Ints, Mask
from sentsift.training.pretraining.tokens import Vocabulary

RATE = 0.15


class Batch(NamedTuple):
    """All of the shape (rows, longest)."""

    inputs: Ints
    present: Mask
    asked: Mask
    """Where there is something to predict or to judge."""
    targets: Ints
    """The token to predict there, or 1 if the token there was changed."""


def corrupted(
    stored: Ints, lengths: Ints, objective: str, vocabulary: Vocabulary, random: np.random.Generator
) -> Batch:
    """For rtd this is the generator's batch, from whose samples the model's own is then made."""
    stored, present = _framed(stored, lengths, vocabulary)
    ids = np.maximum(stored, ~stored)
    if objective == "clm":
        return Batch(ids, present, np.pad(present[:, 1:], [(0, 0), (0, 1)]), np.roll(ids, -1, axis=1))
    ordinary, draws = present & ~np.isin(ids, vocabulary.special), random.random(ids.shape)
    if objective == "whole-word":  # a token takes the draw of its word's first
        draws = np.take_along_axis(draws, np.maximum.accumulate(np.arange(ids.shape[1]) * (stored >= 0), axis=1), 1)
    chosen, inputs, others = ordinary & (draws < RATE), ids.copy(), random.choice(vocabulary.ordinary, ids.shape)
    if objective == "std":
        inputs[chosen] = _moved(ids, chosen, random)
    elif objective == "rts":
        inputs[chosen] = others[chosen]
    else:
        masked = chosen if objective == "rtd" else draws < 0.8 * RATE
        inputs = np.where(chosen & masked, vocabulary.mask, np.where(chosen & (draws < 0.9 * RATE), others, ids))
        return Batch(inputs, present, chosen, ids)
    return Batch(inputs, present, ordinary, (inputs != ids).astype(np.int64))


def _framed(stored: Ints, lengths: Ints, vocabulary: Vocabulary) -> tuple[Ints, Mask]:
    """Between the model's marks, and padded on the right."""
    opening, closing = vocabulary.opening, vocabulary.closing
    places = np.arange(len(opening) + lengths.max() + len(closing)) - len(opening)
    ids = np.full((len(lengths), len(places)), vocabulary.padding, np.int64)
    ids[:, : len(opening)] = opening
    ids[(places >= 0) & (places < lengths[:, None])] = stored
    ids[(places >= lengths[:, None]) & (present := places < lengths[:, None] + len(closing))] = closing * len(lengths)
    return ids, present


def _moved(ids: Ints, chosen: Mask, random: np.random.Generator) -> Ints:
    """Each row's chosen tokens, passed round in a random ring, so that none stays unless it is alone."""
    rows = np.nonzero(chosen)[0]
    order, firsts = np.lexsort((random.random(len(rows)), rows)), np.searchsorted(rows, rows)
    following: Ints = firsts + (np.arange(1, len(rows) + 1) - firsts) % np.bincount(rows)[rows]
    moved = np.empty(len(rows), np.int64)
    moved[order] = ids[chosen][order[following]]
    return moved
