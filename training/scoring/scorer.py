"""The sequence score: mask each run of words in turn, and add up the log-probabilities of what was there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers import MODEL_FOR_MASKED_LM_MAPPING, AutoModelForMaskedLM

from sentsift.arrays import Ints, ranges, slices_by_weight
from sentsift.encoders.neural.pretrained import BATCH_TOKENS, Pretrained, Tokens, check_model, logits_at
from sentsift.errors import InputError
from sentsift.training.pretraining.tokens import Vocabulary, opens_word
from sentsift.training.scoring.questions import Joined


@dataclass(frozen=True)
class Masked:
    """The masked copies of some texts. Each is one text with the tokens from `starts` to `ends` masked."""

    tokens: Tokens
    texts: Ints
    starts: Ints
    ends: Ints
    words: Ints

    @property
    def cost(self) -> int:
        return int(self.tokens.lengths[self.texts].sum())


class Scorer:
    def __init__(self, name: str, device: str) -> None:
        config = check_model(name)
        no_mask = InputError(
            f"{name} has no mask token, or is no masked language model. Name one such as FacebookAI/roberta-base."
        )
        if type(config) not in MODEL_FOR_MASKED_LM_MAPPING:
            raise no_mask
        self.pretrained = Pretrained.load(AutoModelForMaskedLM, name, device)
        if self.pretrained.tokenizer.mask_token_id is None:
            raise no_mask
        if self.pretrained.untrained:
            raise InputError(
                f"{name} has no trained head for masked words, so its scores would be random. Name a language model."
            )
        self.vocabulary = Vocabulary(self.pretrained.tokenizer)

    def copies(self, texts: Sequence[Joined], ngrams: int) -> Masked:
        vocabulary, rows, spans = self.vocabulary, [], []
        encodings = vocabulary.tokenizer.encode_batch(
            [one.text[: 100 * vocabulary.room] for one in texts], add_special_tokens=False
        )
        for number, (joined, encoding) in enumerate(zip(texts, encodings, strict=True)):
            if len(encoding) > vocabulary.room or len(joined.text) > 100 * vocabulary.room:
                raise InputError(
                    f"{joined.place} is over the {vocabulary.room:,} tokens that the model reads. Shorten it."
                )
            rows.append([*vocabulary.opening, *encoding.ids, *vocabulary.closing])
            edges = self._word_edges(joined, encoding) + len(vocabulary.opening)
            runs = range(1, min(ngrams + 1, len(edges)))
            spans += [np.broadcast_arrays(number, edges[:-words], edges[words:], words) for words in runs]
        tokens = Tokens(np.concatenate(rows), np.array(list(map(len, rows))), vocabulary.padding, torch.device("cpu"))
        return Masked(tokens, *np.concatenate(spans, axis=1))

    def log_probabilities(self, copies: Masked) -> torch.Tensor:
        """For each copy, the sum over its masked tokens. Masked of like length go together."""
        lengths = copies.tokens.lengths[copies.texts]
        order = np.argsort(lengths, kind="stable")
        parts = slices_by_weight(lengths[order], BATCH_TOKENS[self.pretrained.model.device.type])
        return torch.cat([self._batch(copies, order[part]) for part in parts])[np.argsort(order)]

    def scores(self, copies: Masked, averaged: bool) -> torch.Tensor:
        """For each text. A choice's score is `averaged` over the masked tokens, since choices differ in length."""
        each = self.log_probabilities(copies)
        totals = each.new_zeros(len(copies.tokens.lengths)).index_add(
            0, torch.from_numpy(copies.texts).to(each.device), each
        )
        return (
            totals / totals.new_tensor(np.bincount(copies.texts, copies.ends - copies.starts)) if averaged else totals
        )

    def _word_edges(self, joined: Joined, encoding: Any) -> Ints:
        starts, ends = np.array(encoding.offsets, np.int64).reshape(-1, 2).T
        inside = np.flatnonzero((ends > joined.start) & (starts < joined.end))
        known = np.array(encoding.ids)[inside] != self.vocabulary.unknown
        if 2 * known.sum() <= len(inside):
            raise InputError(
                f"The model cannot read what is to be scored in {joined.place}. Name one that knows its script."
            )
        opens = opens_word(encoding, joined.text)[inside]
        return np.unique([inside[0], *inside[opens], inside[-1] + 1])

    def _batch(self, copies: Masked, chosen: Ints) -> torch.Tensor:
        """Masked that are alike once masked, as those of one-token label words are, run only once."""
        ids, present = (tensor.numpy() for tensor in copies.tokens.inputs(copies.texts[chosen]).values())
        places = np.arange(ids.shape[1])
        masked = (places >= copies.starts[chosen, None]) & (places < copies.ends[chosen, None])
        hidden, counts = np.where(masked, self.vocabulary.mask, ids), masked.sum(axis=1)
        _, firsts, twins = np.unique(hidden, axis=0, return_index=True, return_inverse=True)
        own = ranges((np.cumsum(counts[firsts]) - counts[firsts])[twins.ravel()], counts)
        arrays = hidden[firsts], present[firsts], masked[firsts], own, ids[masked], np.nonzero(masked)[0]
        *inputs, rows, truth, owners = (torch.from_numpy(array).to(self.pretrained.model.device) for array in arrays)
        logits = logits_at(self.pretrained.model, *inputs)
        each = logits[rows, truth] - logits.logsumexp(dim=1)[rows]
        return each.new_zeros(len(chosen)).index_add(0, owners, each)
