"""VAMPIRE's variational autoencoder over word counts."""

import numpy as np
import torch
from scipy import sparse
from torch.nn.functional import dropout, embedding, embedding_bag

from sentsift.arrays import Floats, Ints
from sentsift.encoders.neural.runtime import integers_on
from sentsift.encoders.vampire.encoder import DenseLayer

SAMPLED_WORDS = 1024
"""The softmax is over the batch's own words, and this many of the others, which stand in for the rest."""
DROPOUT = 0.2
INITIAL_SCALE = 0.02
LOG_VARIANCE_RANGE = -10, 5
NORM_EPSILON = 1e-5
FREQUENCY_PREFERENCE = 0.5
"""How much a word's log frequency counts when a topic's top words are chosen."""


class Autoencoder(torch.nn.Module):
    """Encodes a text's word counts as shares of topics, and predicts its words again from those shares.

    A word's logit is its fixed log frequency in the corpus, plus what the topics add to it after batch normalisation.
    """

    background: torch.Tensor
    """(vocabulary,): the log frequency of each word."""

    def __init__(self, word_counts: Floats, topics: int) -> None:
        super().__init__()
        log_frequencies = np.log(word_counts / word_counts.sum())
        self.register_buffer("background", torch.tensor(log_frequencies, dtype=torch.float32))
        # The first layer is a table, so that a batch looks up only its own words.
        self.first = torch.nn.Parameter(INITIAL_SCALE * torch.randn(len(word_counts), topics))
        self.first_bias = torch.nn.Parameter(torch.zeros(topics))
        self.second = torch.nn.Linear(topics, topics)
        self.mean = torch.nn.Linear(topics, topics)
        self.log_variance = torch.nn.Linear(topics, topics)
        self.decoder = torch.nn.Parameter(INITIAL_SCALE * torch.randn(len(word_counts), topics))

    def forward(self, bags: sparse.csr_array, kl_weight: float) -> torch.Tensor:
        """The mean loss of a row: the negative log-likelihood of its words, plus its weighted KL divergence.

        `bags` is (rows, vocabulary), with an entry for each occurrence of a word, as `bags_of` makes it.
        """
        batch = _WordBatch(bags, self.first.device)
        topic_shares, divergence = self._sample_topic_shares(batch)
        log_loss = self._negative_log_likelihood(batch, topic_shares)
        return (log_loss + kl_weight * divergence) / len(topic_shares)

    def _sample_topic_shares(self, batch: "_WordBatch") -> tuple[torch.Tensor, torch.Tensor]:
        """Draw (rows, topics) shares from the posterior. Also returns its summed KL divergence from N(0, 1)."""
        first = batch.sum_by_row(embedding(batch.words, self.first)) + self.first_bias
        hidden = self.second(first.relu()).relu()
        mean = self.mean(hidden)
        log_variance = self.log_variance(hidden).clamp(*LOG_VARIANCE_RANGE)
        divergence = 0.5 * (mean**2 + log_variance.exp() - log_variance - 1).sum()
        latent = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        return dropout(latent, DROPOUT).softmax(dim=1), divergence

    def _negative_log_likelihood(self, batch: "_WordBatch", topic_shares: torch.Tensor) -> torch.Tensor:
        """Of all the batch's words, given their rows' topic shares, under a sampled softmax."""
        drawn_words, log_words_for_each = self._draw_other_words(batch.words)
        background = torch.cat([self.background[batch.words], self.background[drawn_words] + log_words_for_each])

        # Batch normalisation of the logits. They are linear in the shares, so it is enough to centre the shares and to
        # scale each word's weights by the deviation of its logit, which is much less work.
        shares = topic_shares - topic_shares.mean(dim=0)
        decoder = embedding(torch.cat([batch.words, drawn_words]), self.decoder)
        covariance = shares.T @ shares / len(shares)
        logit_variances = ((decoder @ covariance) * decoder).sum(dim=1, keepdim=True)
        decoder = decoder * (logit_variances + NORM_EPSILON).rsqrt()

        observed_logits = (batch.sum_by_row(decoder) * shares).sum() + background[batch.occurrences].sum()
        log_normalisers = torch.addmm(background, shares, decoder.T).logsumexp(dim=1)
        return log_normalisers @ batch.row_lengths.float() - observed_logits

    def _draw_other_words(self, words: torch.Tensor) -> tuple[torch.Tensor, float]:
        """Draw words that are not among these. Also returns the logarithm of how many words each one stands for."""
        shuffled = torch.randperm(len(self.first), device=words.device)
        others = shuffled[~torch.isin(shuffled, words)]
        drawn = others[:SAMPLED_WORDS]
        return drawn, float(np.log(max(len(others), 1) / max(len(drawn), 1)))

    def hidden_layers(self) -> list[DenseLayer]:
        return [
            _dense_layer(self.first, self.first_bias, "relu"),
            _dense_layer(self.second.weight.T, self.second.bias, "relu"),
        ]

    def mean_layers(self) -> list[DenseLayer]:
        """The layers from the last hidden one to the latent mean."""
        return [_dense_layer(self.mean.weight.T, self.mean.bias, "linear")]

    @torch.no_grad()
    def top_words(self, count: int) -> Ints:
        """(topics, count): the words that each topic raises most above the background, preferring common words."""
        centred = self.decoder - self.decoder.mean(dim=1, keepdim=True)
        standardised = centred / centred.std(dim=1, keepdim=True).clamp(min=1e-6)
        scores = standardised + FREQUENCY_PREFERENCE * self.background[:, None]
        # Word 0 is the unknown word.
        known_scores = scores[1:]
        best = known_scores.topk(min(count, len(known_scores)), dim=0).indices + 1
        return np.asarray(best.T.cpu())


class _WordBatch:
    """A batch of bags of words, as tensors."""

    def __init__(self, bags: sparse.csr_array, device: torch.device) -> None:
        words, occurrences = np.unique(bags.indices, return_inverse=True)
        self.words = integers_on(device, words)
        """The distinct words of the batch."""
        self.occurrences = integers_on(device, occurrences)
        """Every word of every row, end to end, as its position in `words`."""
        self.row_lengths = integers_on(device, np.diff(bags.indptr))
        self._row_starts = integers_on(device, bags.indptr[:-1])

    def sum_by_row(self, word_vectors: torch.Tensor) -> torch.Tensor:
        """Add up the vectors of each row's words. `word_vectors` starts with a vector for each of `words`."""
        return embedding_bag(self.occurrences, word_vectors, self._row_starts, mode="sum")


def _dense_layer(weights: torch.Tensor, bias: torch.Tensor, activation: str) -> DenseLayer:
    return DenseLayer(weights.detach().cpu().numpy(), bias.detach().cpu().numpy(), activation)
