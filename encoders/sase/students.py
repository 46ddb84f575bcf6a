"""What SASE can train. Each gives the vectors of texts by their places, with gradients."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch.nn.functional import embedding, embedding_bag

from sentsift.arrays import Floats, Ints
from sentsift.encoders.neural.pretrained import has_bfloat16
from sentsift.encoders.protocol import Encoder
from sentsift.encoders.static.table import TokenTable
from sentsift.encoders.static.trigrams import TrigramTable

WEIGHT_RATE, MAP_RATE = 1e-3, 2e-4


class Student(torch.nn.Module):
    def encoder(self) -> Encoder:
        raise NotImplementedError

    def optimisers(self, rate: float) -> list[Any]:
        raise NotImplementedError


class Averaging(Student):
    """Beside each row of the table it learns the row's weight, and one map for all rows.

    Those two carry what the pairs teach to the tokens that they lack.
    """

    def __init__(self, start: TokenTable | TrigramTable, texts: Sequence[str]) -> None:
        super().__init__()
        self._start, self._bags = start, start.bags(texts)
        table = torch.tensor(start.table, dtype=torch.float32)
        lengths = table.square().mean(dim=1, keepdim=True).sqrt().clamp(min=1e-8)
        self.rows, self.weights = torch.nn.Parameter(table / lengths), torch.nn.Parameter(lengths.log())
        self.map = torch.nn.Parameter(torch.eye(start.dimensions))

    def forward(self, places: Ints) -> torch.Tensor:
        bags = self._bags[places]
        arrays = *np.unique(bags.indices, return_inverse=True), bags.indptr[:-1]
        used, tokens, offsets = (torch.from_numpy(array.astype(np.int64)).to(self.rows.device) for array in arrays)
        rows = embedding(used, self.rows, sparse=True) * embedding(used, self.weights, sparse=True).exp()
        return embedding_bag(tokens, rows, offsets, mode="sum") @ self.map

    def optimisers(self, rate: float) -> list[Any]:
        groups: list[dict[str, Any]] = [{"params": [self.rows]}, {"params": [self.weights], "lr": WEIGHT_RATE}]
        return [torch.optim.SparseAdam(groups, rate), torch.optim.Adam([self.map], MAP_RATE)]

    @torch.no_grad()
    def encoder(self) -> Encoder:
        table: Floats = (self.rows * self.weights.exp() @ self.map).cpu().numpy()
        table = (table * (100 / np.abs(table).max())).astype(np.float16)
        if isinstance(self._start, TrigramTable):
            return TrigramTable(table.astype(np.float32))
        return replace(self._start, tensors={"embeddings": table})


class Attending(Student):
    def __init__(self, start: Any, texts: Sequence[str]) -> None:
        super().__init__()
        self.model, self._prompt, self._texts = start.model, start.prompt(query=False), np.array(texts, object)

    def forward(self, places: Ints) -> torch.Tensor:
        """In two parts by length, so that little is padding."""
        device, order = self.model.device, np.argsort(list(map(len, self._texts[places])), kind="stable")
        vectors = []
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device.type)):
            for part in np.split(places[order], [3 * len(places) // 4]):
                features = self.model.preprocess(self._texts[part].tolist(), prompt=self._prompt)
                features = {name: one.to(device) if torch.is_tensor(one) else one for name, one in features.items()}
                vectors.append(self.model(features)["sentence_embedding"].float())
        return torch.cat(vectors)[np.argsort(order)]

    def optimisers(self, rate: float) -> list[Any]:
        self.model.transformers_model.get_input_embeddings().requires_grad_(False)
        return [torch.optim.AdamW([one for one in self.parameters() if one.requires_grad], rate, fused=True)]

    def encoder(self) -> Encoder:
        from sentsift.encoders.neural.sentence_model import SentenceModel

        return SentenceModel(self.model)
