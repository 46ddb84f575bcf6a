"""VAMPIRE's variational autoencoder over word counts."""

import numpy as np
import torch
from scipy import sparse
from torch.nn.functional import dropout, embedding, embedding_bag

from sentsift.arrays import Floats
from sentsift.encoders.vampire.encoder import Layer

SAMPLED_WORDS = 1024
"""The softmax is over the batch's own words, and this many of the others standing for the rest."""
DROPOUT = 0.2


class Autoencoder(torch.nn.Module):
    background: torch.Tensor

    def __init__(self, frequencies: Floats, topics: int) -> None:
        super().__init__()
        self.register_buffer("background", torch.tensor(np.log(frequencies / frequencies.sum()), dtype=torch.float32))
        self.first = torch.nn.Parameter(0.02 * torch.randn(len(frequencies), topics))
        self.first_bias = torch.nn.Parameter(torch.zeros(topics))
        self.second, self.mean, self.log_variance = (torch.nn.Linear(topics, topics) for _ in range(3))
        self.decoder = torch.nn.Parameter(0.02 * torch.randn(len(frequencies), topics))

    def forward(self, bags: sparse.csr_array, kl_weight: float) -> torch.Tensor:
        """The loss of a row."""
        device, (used, places) = self.first.device, np.unique(bags.indices, return_inverse=True)
        arrays = used, places, bags.indptr[:-1], np.diff(bags.indptr)
        words, tokens, offsets, lengths = (torch.from_numpy(array.astype(np.int64)).to(device) for array in arrays)
        first = embedding_bag(tokens, embedding(words, self.first), offsets, mode="sum") + self.first_bias
        hidden = self.second(first.relu()).relu()
        mean, log_variance = self.mean(hidden), self.log_variance(hidden).clamp(-10, 5)
        divergence = 0.5 * (mean**2 + log_variance.exp() - log_variance - 1).sum()
        shares = dropout(mean + torch.randn_like(mean) * (log_variance / 2).exp(), DROPOUT).softmax(dim=1)

        others = torch.randperm(len(self.first), device=device)
        others = others[~torch.isin(others, words)]
        drawn = others[:SAMPLED_WORDS]
        stand_in = float(np.log(max(len(others), 1) / max(len(drawn), 1)))
        background = torch.cat([self.background[words], self.background[drawn] + stand_in])
        # Batch normalisation of the logits, done on the weights, which is much less work.
        shares, decoder = shares - shares.mean(dim=0), embedding(torch.cat([words, drawn]), self.decoder)
        variances = (decoder @ (shares.T @ shares / len(shares)) * decoder).sum(dim=1, keepdim=True)
        decoder = decoder * (variances + 1e-5).rsqrt()
        seen = (embedding_bag(tokens, decoder, offsets, mode="sum") * shares).sum() + background[tokens].sum()
        normaliser = torch.addmm(background, shares, decoder.T).logsumexp(dim=1) @ lengths.float()
        loss: torch.Tensor = (normaliser - seen + kl_weight * divergence) / len(shares)
        return loss

    def layers(self) -> tuple[list[Layer], list[Layer]]:
        """The hidden ones, and the one that gives the latent mean."""

        def layer(weights: torch.Tensor, bias: torch.Tensor, activation: str) -> Layer:
            return Layer(weights.detach().cpu().numpy(), bias.detach().cpu().numpy(), activation)

        hidden = [layer(self.first, self.first_bias, "relu"), layer(self.second.weight.T, self.second.bias, "relu")]
        return hidden, [layer(self.mean.weight.T, self.mean.bias, "linear")]

    @torch.no_grad()
    def top_words(self, count: int) -> np.ndarray:
        """(topics, count): the words that each topic most raises above the background, the commoner first."""
        decoder = self.decoder - self.decoder.mean(dim=1, keepdim=True)
        merit = decoder / decoder.std(dim=1, keepdim=True).clamp(min=1e-6) + 0.5 * self.background[:, None]
        return np.asarray(merit[1:].topk(min(count, len(merit) - 1), dim=0).indices.T.cpu() + 1)
