"""Training the network of `static`, on the CPU. It is so small that a GPU would wait for its batches."""

import model2vec_rs
import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn
from torch.nn import functional

from sentsift.arrays import Floats
from sentsift.encoders.neural.runtime import seeded
from sentsift.parallel import checkpoint
from sentsift.progress import progress
from sentsift.selection.teachers.static.graphs import token_network_graph
from sentsift.selection.teachers.static.network import TokenNetwork
from sentsift.selection.teachers.static.tokens import Tokens
from sentsift.selection.training_data import TrainingData

LEAST_WIDTH = 48
MOST_WIDTH = 128
"""Between the two, the vectors are as long as there are labels."""
MEANING_GAIN = 3
SUM_GAIN = 0.3
DROPOUT = 0.1

EPOCHS = 5
BATCH_TOKENS = 900
LEARNING_RATE = 4e-3
TEMPERATURE = 2
"""Softer targets tell more of how sure the teacher is."""
LEAST_PROBABILITY = 0.005


class _Network(nn.Module):
    """Two convolutions let each token see three to either side. The tokens are then pooled, and a layer reads that.

    A token's vector is a projection of its meaning, which serves also for tokens that the rows never have, plus a
    correction of its own. `graphs.py` has the same steps.
    """

    def __init__(self, meanings: Floats, label_count: int) -> None:
        super().__init__()
        width = int(np.clip(label_count, LEAST_WIDTH, MOST_WIDTH))
        self.meanings = torch.from_numpy(meanings)
        self.projection = nn.Parameter(torch.zeros(meanings.shape[1], width))
        self.corrections = nn.Parameter(torch.zeros(len(meanings), width))
        self.near = nn.Linear(3 * width, width)
        self.far = nn.Linear(3 * width, width)
        self.attention = nn.Linear(width, 1, bias=False)
        self.hidden = nn.Linear(width, width)
        self.output = nn.Linear(width, label_count)

    def vectors(self, ids: Tensor) -> Tensor:
        corrections = functional.embedding(ids, self.corrections, sparse=True)
        return MEANING_GAIN * self.meanings[ids] @ self.projection + corrections

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        is_token = mask[:, :, None].float()
        distinct_ids, places = torch.unique(ids, return_inverse=True)
        states = functional.embedding(places, self.vectors(distinct_ids))
        states = functional.dropout(states, DROPOUT, self.training) * is_token
        for distance, layer in enumerate([self.near, self.far], 1):
            padded = functional.pad(states, (0, 0, distance, distance))
            windows = torch.cat([padded[:, : -2 * distance], states, padded[:, 2 * distance :]], dim=2)
            states = (states + torch.relu(layer(windows))) * is_token

        attention = (self.attention(states) + 1e4 * (is_token - 1)).softmax(dim=1)
        share_of_sum = SUM_GAIN / is_token.sum(dim=1, keepdim=True).clamp(min=1).sqrt()
        pooled = ((attention + share_of_sum) * states).sum(dim=1)
        logits: Tensor = self.output(pooled + torch.relu(self.hidden(pooled)))
        return logits

    def arrays(self) -> dict[str, Floats]:
        """The weights, by their names in the ONNX graph."""
        with torch.no_grad():
            arrays = {"table": self.vectors(torch.arange(len(self.meanings))).numpy(), "sum_gain": np.array(SUM_GAIN)}
        for layer_name, layer in self.named_children():
            for name, weights in layer.named_parameters():
                arrays[f"{layer_name}_{name}"] = weights.detach().numpy().T
        return arrays


def train_network(tokenizer_json: str, meanings: Floats, data: TrainingData, seed: int) -> TokenNetwork:
    """`meanings` has a unit vector for each token of the tokenizer."""
    tokens = Tokens.of(model2vec_rs.Tokenizer.from_str(tokenizer_json), data.texts)
    with seeded(seed, "cpu"):
        network = _Network(meanings.astype(np.float32), len(data.labels))
        _train(network, tokens, data, np.random.default_rng(seed))
    return TokenNetwork(data.labels, token_network_graph(network.arrays(), tokenizer_json), tokenizer_json)


def _train(network: _Network, tokens: Tokens, data: TrainingData, random: np.random.Generator) -> None:
    floor = LEAST_PROBABILITY * 2 / len(data.labels)
    targets = torch.from_numpy(softmax(np.log(data.targets + floor) / TEMPERATURE, axis=1)).float()
    rows = np.repeat(np.arange(len(data)), data.repeats)
    batches = []
    for _ in range(EPOCHS):
        epoch = tokens.batches(random.permutation(rows), BATCH_TOKENS)
        batches += [epoch[place] for place in random.permutation(len(epoch))]

    dense_weights = [weight for weight in network.parameters() if weight is not network.corrections]
    optimisers = [torch.optim.AdamW(dense_weights, fused=True), torch.optim.SparseAdam([network.corrections])]
    with progress("Fitting the table", len(batches), " steps") as advance:
        for step, batch in enumerate(batches):
            checkpoint()
            logits = network(*map(torch.from_numpy, tokens.padded(batch)))
            torch.autograd.backward(functional.cross_entropy(logits / TEMPERATURE, targets[batch]))
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / len(batches))
                optimiser.step()
                optimiser.zero_grad()
            advance(1)
