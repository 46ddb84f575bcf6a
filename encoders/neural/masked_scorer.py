"""Scoring text with a masked language model (Tamborrino et al. 2020, arXiv 2004.14074).

Each word of a passage is masked in turn, and the log-probabilities of the hidden tokens are added up.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from tokenizers import Encoding
from transformers import MODEL_FOR_MASKED_LM_MAPPING, AutoModelForMaskedLM

from sentsift.arrays import Ints, Mask, ranges, slices_by_weight
from sentsift.encoders.neural.loading import check_model
from sentsift.encoders.neural.pretrained import PretrainedTransformer, logits_at
from sentsift.encoders.neural.runtime import BATCH_TOKENS
from sentsift.encoders.neural.templates import Passage
from sentsift.encoders.neural.tokenized import TokenizedTexts
from sentsift.encoders.neural.vocabulary import Vocabulary, word_starts
from sentsift.errors import InputError

MAX_CHARACTERS_PER_TOKEN = 100
"""A passage with more characters than this for each token that the model reads is refused, not tokenized whole."""


@dataclass(frozen=True)
class MaskedCopies:
    """Copies of some passages, each with one run of words masked. Every array has the shape (copies,)."""

    tokens: TokenizedTexts
    """The passages themselves, with nothing masked."""
    passage_numbers: Ints
    """Which passage each copy is of."""
    starts: Ints
    """The position of the first masked token."""
    ends: Ints
    """The position after the last masked token."""
    word_counts: Ints
    """How many words are masked."""

    @property
    def lengths(self) -> Ints:
        """The number of tokens in each copy."""
        return self.tokens.lengths[self.passage_numbers]


class MaskedScorer:
    """A masked language model that scores passages."""

    def __init__(self, name: str, device: str) -> None:
        self.pretrained = _load_masked_model(name, device)
        self.vocabulary = Vocabulary(self.pretrained.tokenizer)

    def scores(self, passages: Sequence[Passage], *, ngrams: int = 1, averaged: bool) -> torch.Tensor:
        """The score of each passage, as a (passages,) tensor that gradients can flow through.

        Every run of up to `ngrams` words is masked. The score is the sum of the masked tokens' log-probabilities,
        or their mean if `averaged`, which lets scored parts of different lengths be compared.
        """
        copies = self.masked_copies(passages, ngrams)
        copy_scores = self.log_probabilities(copies)
        totals = copy_scores.new_zeros(len(passages)).index_add(0, self._tensor(copies.passage_numbers), copy_scores)
        if not averaged:
            return totals
        masked_tokens = np.bincount(copies.passage_numbers, weights=copies.ends - copies.starts)
        return totals / totals.new_tensor(masked_tokens)

    def masked_copies(self, passages: Sequence[Passage], ngrams: int) -> MaskedCopies:
        """Plan a copy for each run of up to `ngrams` words. A passage that the model cannot read is refused."""
        vocabulary = self.vocabulary
        token_rows = []
        runs = []  # arrays of the shape (4, copies), with the rows in the order of MaskedCopies' fields
        for number, (passage, encoding) in enumerate(zip(passages, self._encode(passages), strict=True)):
            self._check_length(passage, encoding)
            token_rows.append([*vocabulary.opening_ids, *encoding.ids, *vocabulary.closing_ids])
            boundaries = self._word_boundaries(passage, encoding) + len(vocabulary.opening_ids)
            longest_run = min(ngrams, len(boundaries) - 1)
            for word_count in range(1, longest_run + 1):
                starts = boundaries[:-word_count]
                ends = boundaries[word_count:]
                runs.append(np.broadcast_arrays(number, starts, ends, word_count))
        lengths = np.array([len(row) for row in token_rows])
        tokens = TokenizedTexts(np.concatenate(token_rows), lengths, vocabulary.padding_id, torch.device("cpu"))
        return MaskedCopies(tokens, *np.concatenate(runs, axis=1))

    def log_probabilities(self, copies: MaskedCopies) -> torch.Tensor:
        """The summed log-probabilities of each copy's masked tokens, as a (copies,) tensor."""
        lengths = copies.lengths
        by_length = np.argsort(lengths, kind="stable")  # copies of similar length need little padding
        batches = slices_by_weight(lengths[by_length], BATCH_TOKENS[self.pretrained.model.device.type])
        sorted_scores = torch.cat([self._score_batch(copies, by_length[batch]) for batch in batches])
        return sorted_scores[np.argsort(by_length)]

    @property
    def _max_characters(self) -> int:
        return MAX_CHARACTERS_PER_TOKEN * self.vocabulary.max_text_tokens

    def _encode(self, passages: Sequence[Passage]) -> list[Encoding]:
        texts = [passage.text[: self._max_characters] for passage in passages]
        encodings: list[Encoding] = self.vocabulary.tokenizer.encode_batch(texts, add_special_tokens=False)
        return encodings

    def _check_length(self, passage: Passage, encoding: Encoding) -> None:
        max_tokens = self.vocabulary.max_text_tokens
        if len(encoding) > max_tokens or len(passage.text) > self._max_characters:
            raise InputError(f"{passage.place} is over the {max_tokens:,} tokens that the model reads. Shorten it.")

    def _word_boundaries(self, passage: Passage, encoding: Encoding) -> Ints:
        """The token positions at which the scored words start, followed by the one at which the last word ends."""
        token_starts, token_ends = np.array(encoding.offsets, np.int64).reshape(-1, 2).T
        scored = np.flatnonzero((token_ends > passage.start) & (token_starts < passage.end))
        known_count = np.count_nonzero(np.array(encoding.ids)[scored] != self.vocabulary.unknown_id)
        if known_count <= len(scored) / 2:
            raise InputError(
                f"The model cannot read what is to be scored in {passage.place}. Name one that knows its script."
            )
        starts_word = word_starts(encoding, passage.text)[scored]
        return np.unique([scored[0], *scored[starts_word], scored[-1] + 1])

    def _score_batch(self, copies: MaskedCopies, batch: Ints) -> torch.Tensor:
        """`log_probabilities` for the copies whose numbers are in `batch`."""
        inputs = copies.tokens.inputs(copies.passage_numbers[batch])
        ids = inputs["input_ids"].numpy()
        positions = np.arange(ids.shape[1])
        is_masked = (positions >= copies.starts[batch, None]) & (positions < copies.ends[batch, None])
        masked_ids = np.where(is_masked, self.vocabulary.mask_id, ids)

        distinct, logit_rows = _distinct_copies(masked_ids, is_masked)
        logits = logits_at(
            self.pretrained.model,
            self._tensor(masked_ids[distinct]),
            self._tensor(inputs["attention_mask"].numpy()[distinct]),
            self._tensor(is_masked[distinct]),
        )
        rows = self._tensor(logit_rows)
        hidden_ids = self._tensor(ids[is_masked])
        token_scores = logits[rows, hidden_ids] - logits.logsumexp(dim=1)[rows]
        copy_of_token = self._tensor(np.nonzero(is_masked)[0])
        return token_scores.new_zeros(len(batch)).index_add(0, copy_of_token, token_scores)

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.pretrained.model.device)


def _distinct_copies(masked_ids: Ints, is_masked: Mask) -> tuple[Ints, Ints]:
    """Find the copies that the model has to read.

    Passages that differ only in the masked word, as with one-token label words, are equal once it is masked. The
    model reads one of them, and they share its logits. Both arguments have the shape (copies, tokens).

    Returns:
        The numbers of the distinct copies; and for each masked token of every copy, its row in the logits of the
        distinct copies' masked tokens.
    """
    _, distinct, same_as = np.unique(masked_ids, axis=0, return_index=True, return_inverse=True)
    masked_counts = is_masked.sum(axis=1)
    first_logit_rows = np.cumsum(masked_counts[distinct]) - masked_counts[distinct]
    return distinct, ranges(first_logit_rows[same_as.ravel()], masked_counts)


def _load_masked_model(name: str, device: str) -> PretrainedTransformer:
    not_masked = f"{name} has no mask token, or is no masked language model. Name one such as FacebookAI/roberta-base."
    if type(check_model(name)) not in MODEL_FOR_MASKED_LM_MAPPING:
        raise InputError(not_masked)
    pretrained = PretrainedTransformer.load(AutoModelForMaskedLM, name, device)
    if pretrained.tokenizer.mask_token_id is None:
        raise InputError(not_masked)
    if pretrained.untrained:
        raise InputError(
            f"{name} has no trained head for masked words, so its scores would be random. Name a language model."
        )
    return pretrained
