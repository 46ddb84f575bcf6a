"""What each objective does to a batch of tokens, and what it then asks of the model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sentsift.arrays import Floats, Ints, Mask
from sentsift.corpus.io.spooled import RaggedRows
from sentsift.encoders.neural.vocabulary import Vocabulary
from sentsift.training.pretraining.objectives import Objective, ObjectiveName
from sentsift.training.pretraining.tokens import token_ids

CORRUPTED_SHARE = 0.15
"""The share of the ordinary tokens that is chosen to be corrupted."""
MASKED_SHARE = 0.8
"""As in BERT, this share of the chosen tokens is masked."""
MASKED_OR_REPLACED_SHARE = 0.9
"""A further tenth is replaced at random, and the last tenth is left as it is."""


class CorruptedBatch(NamedTuple):
    """Rows of tokens, padded on the right. Every array has the shape (rows, longest row)."""

    ids: Ints
    """What the model reads."""
    present: Mask
    """False where there is only padding."""
    scored: Mask
    """Where the model has to answer."""
    targets: Ints
    """The right answer there: a token to predict, or else 1 if the token was changed and 0 if it was not."""


@dataclass(frozen=True)
class _CleanBatch:
    """Rows before they are corrupted. Every array has the shape (rows, longest row)."""

    ids: Ints
    present: Mask
    starts_word: Mask
    vocabulary: Vocabulary

    @property
    def ordinary(self) -> Mask:
        """Where there is a token that may be corrupted."""
        return self.present & ~np.isin(self.ids, self.vocabulary.special_ids)


class _Draws(NamedTuple):
    """The random choices for a batch. Every array has the shape (rows, longest row)."""

    chosen: Mask
    """The tokens to corrupt."""
    numbers: Floats
    """Uniform between 0 and 1. A token is chosen if its number is low, and how low decides what becomes of it."""
    random_ids: Ints
    """A replacement for each token."""


def corrupt(
    stored: RaggedRows, rows: Ints, objective: Objective, vocabulary: Vocabulary, random: np.random.Generator
) -> CorruptedBatch:
    """Make these of the stored rows into a batch for the objective."""
    return _CORRUPTIONS[objective.name](_clean_batch(stored, rows, vocabulary), random)


def _clean_batch(stored: RaggedRows, rows: Ints, vocabulary: Vocabulary) -> _CleanBatch:
    """Put each row between the model's opening and closing tokens, and pad it."""
    tokens, lengths = stored.take(rows)
    text_start = len(vocabulary.opening_ids)
    text_ends = text_start + lengths[:, None]
    row_ends = text_ends + len(vocabulary.closing_ids)
    positions = np.arange(row_ends.max())
    present = positions < row_ends

    padded = np.full(present.shape, vocabulary.padding_id, np.int64)
    padded[:, :text_start] = vocabulary.opening_ids
    padded[(positions >= text_start) & (positions < text_ends)] = tokens
    padded[(positions >= text_ends) & present] = np.tile(vocabulary.closing_ids, len(rows))
    return _CleanBatch(token_ids(padded), present, starts_word=padded >= 0, vocabulary=vocabulary)


def _draw(clean: _CleanBatch, random: np.random.Generator, whole_words: bool = False) -> _Draws:
    numbers = random.random(clean.ids.shape)
    if whole_words:  # every token takes the number of its word's first token, and so shares its fate
        positions = np.arange(clean.ids.shape[1])
        first_of_word = np.maximum.accumulate(np.where(clean.starts_word, positions, 0), axis=1)
        numbers = np.take_along_axis(numbers, first_of_word, axis=1)
    chosen = clean.ordinary & (numbers < CORRUPTED_SHARE)
    return _Draws(chosen, numbers, random.choice(clean.vocabulary.ordinary_ids, clean.ids.shape))


def _mask_tokens(clean: _CleanBatch, random: np.random.Generator) -> CorruptedBatch:
    return _mask_as_bert_does(clean, _draw(clean, random))


def _mask_whole_words(clean: _CleanBatch, random: np.random.Generator) -> CorruptedBatch:
    return _mask_as_bert_does(clean, _draw(clean, random, whole_words=True))


def _mask_as_bert_does(clean: _CleanBatch, draws: _Draws) -> CorruptedBatch:
    masked = draws.chosen & (draws.numbers < MASKED_SHARE * CORRUPTED_SHARE)
    masked_or_replaced = draws.chosen & (draws.numbers < MASKED_OR_REPLACED_SHARE * CORRUPTED_SHARE)
    ids = np.where(masked_or_replaced, draws.random_ids, clean.ids)
    ids[masked] = clean.vocabulary.mask_id
    return CorruptedBatch(ids, clean.present, scored=draws.chosen, targets=clean.ids)


def _ask_for_next_tokens(clean: _CleanBatch, random: np.random.Generator) -> CorruptedBatch:
    has_next = np.zeros_like(clean.present)
    has_next[:, :-1] = clean.present[:, 1:]
    next_ids = np.roll(clean.ids, -1, axis=1)
    return CorruptedBatch(clean.ids, clean.present, scored=has_next, targets=next_ids)


def _mask_for_the_generator(clean: _CleanBatch, random: np.random.Generator) -> CorruptedBatch:
    """This is the generator's batch. The learner makes the model's own batch from the generator's samples."""
    draws = _draw(clean, random)
    ids = np.where(draws.chosen, clean.vocabulary.mask_id, clean.ids)
    return CorruptedBatch(ids, clean.present, scored=draws.chosen, targets=clean.ids)


def _replace_at_random(clean: _CleanBatch, random: np.random.Generator) -> CorruptedBatch:
    draws = _draw(clean, random)
    return _ask_what_changed(clean, np.where(draws.chosen, draws.random_ids, clean.ids))


def _shuffle_within_rows(clean: _CleanBatch, random: np.random.Generator) -> CorruptedBatch:
    """Each row's chosen tokens stand in a random ring and move on by one, so that none stays unless it is alone."""
    chosen = _draw(clean, random).chosen
    row_of = np.nonzero(chosen)[0]  # for each chosen token, and in rising order
    ring_order = np.lexsort((random.random(len(row_of)), row_of))
    ring_starts: Ints = np.searchsorted(row_of, row_of)
    ring_sizes: Ints = np.bincount(row_of)[row_of]
    place_in_ring: Ints = np.arange(len(row_of)) - ring_starts
    next_in_ring = ring_starts + (place_in_ring + 1) % ring_sizes

    moved = np.empty(len(row_of), np.int64)
    moved[ring_order] = clean.ids[chosen][ring_order[next_in_ring]]
    ids = clean.ids.copy()
    ids[chosen] = moved
    return _ask_what_changed(clean, ids)


def _ask_what_changed(clean: _CleanBatch, ids: Ints) -> CorruptedBatch:
    changed = ids != clean.ids
    return CorruptedBatch(ids, clean.present, scored=clean.ordinary, targets=changed.astype(np.int64))


_CORRUPTIONS: dict[ObjectiveName, Callable[[_CleanBatch, np.random.Generator], CorruptedBatch]] = {
    "mlm": _mask_tokens,
    "whole-word": _mask_whole_words,
    "clm": _ask_for_next_tokens,
    "rtd": _mask_for_the_generator,
    "rts": _replace_at_random,
    "std": _shuffle_within_rows,
}
