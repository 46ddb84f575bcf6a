"""The models that SASE can train: a table of token or trigram vectors, or a transformer."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch.nn.functional import embedding, embedding_bag

from sentsift.arrays import Floats, Ints
from sentsift.encoders.neural.runtime import has_bfloat16, integers_on
from sentsift.encoders.protocol import Encoder
from sentsift.encoders.static.table import TokenTable
from sentsift.encoders.static.trigrams import TrigramTable

if TYPE_CHECKING:
    from sentsift.encoders.neural.sentence_model import SentenceModel

TABLE_RATE = 7e-3
RANDOM_TABLE_RATE = 3e-2
TRANSFORMER_RATE = 2e-5
ROW_WEIGHT_RATE = 1e-3
MAP_RATE = 2e-4
LARGEST_TABLE_VALUE = 100
"""A trained table is scaled to this, which float16 holds with room to spare. The scale changes no cosine."""


class SaseSchedule(NamedTuple):
    """How a kind of student is trained, unless the options say otherwise."""

    epochs: int
    batch_size: int
    evaluations: int
    """How often the dev file is scored in a run."""


class SaseStudent(torch.nn.Module):
    """A trainable encoder of a fixed list of texts.

    Calling it with the numbers of some of those texts gives their vectors, (texts, dimensions), with gradients.
    """

    schedule: ClassVar[SaseSchedule]
    default_rate: float
    """The learning rate, unless the options give one. For a table it depends on whether the start is random."""

    def optimisers(self, learning_rate: float) -> list[torch.optim.Optimizer]:
        raise NotImplementedError

    def encoder(self) -> Encoder:
        """The student as it now stands, to be scored or saved."""
        raise NotImplementedError


class TableStudent(SaseStudent):
    """A table whose rows are averaged.

    Beside the direction of each row it learns the row's weight, and one linear map for all rows. Those two carry what
    the pairs teach to the tokens that they lack.
    """

    schedule = SaseSchedule(epochs=3, batch_size=512, evaluations=20)

    def __init__(self, start: TokenTable | TrigramTable, texts: Sequence[str], is_random: bool) -> None:
        super().__init__()
        self.default_rate = RANDOM_TABLE_RATE if is_random else TABLE_RATE
        self._start = start
        self._bags = start.bags(texts)
        table = torch.tensor(start.table, dtype=torch.float32)
        scales = table.square().mean(dim=1, keepdim=True).sqrt().clamp(min=1e-8)
        self.rows = torch.nn.Parameter(table / scales)
        self.weights = torch.nn.Parameter(scales.log())
        """The logarithm of each row's weight."""
        self.map = torch.nn.Parameter(torch.eye(start.dimensions))

    def forward(self, text_numbers: Ints) -> torch.Tensor:
        # Only the rows that the batch uses are looked up, so that the gradients are sparse.
        bags = self._bags[text_numbers]
        used_rows, positions_in_used = np.unique(bags.indices, return_inverse=True)
        device = self.rows.device
        used = integers_on(device, used_rows)
        rows = embedding(used, self.rows, sparse=True) * embedding(used, self.weights, sparse=True).exp()
        text_starts = integers_on(device, bags.indptr[:-1])
        sums = embedding_bag(integers_on(device, positions_in_used), rows, text_starts, mode="sum")
        return sums @ self.map

    def optimisers(self, learning_rate: float) -> list[torch.optim.Optimizer]:
        groups: list[dict[str, Any]] = [{"params": [self.rows]}, {"params": [self.weights], "lr": ROW_WEIGHT_RATE}]
        return [torch.optim.SparseAdam(groups, learning_rate), torch.optim.Adam([self.map], MAP_RATE)]

    @torch.no_grad()
    def encoder(self) -> Encoder:
        table: Floats = ((self.rows * self.weights.exp()) @ self.map).cpu().numpy()
        scaled = table * (LARGEST_TABLE_VALUE / np.abs(table).max())
        return self._start.with_table(scaled.astype(np.float16))


class TransformerStudent(SaseStudent):
    """A sentence-transformers model. Its input embeddings are not trained."""

    schedule = SaseSchedule(epochs=1, batch_size=32, evaluations=5)
    default_rate = TRANSFORMER_RATE

    def __init__(self, start: "SentenceModel", texts: Sequence[str]) -> None:
        super().__init__()
        self.model = start.model
        self._prompt = start.prompt(query=False)
        self._texts = np.array(texts, object)

    def forward(self, text_numbers: Ints) -> torch.Tensor:
        # The longest quarter is run by itself, so that the other texts are not padded to its length.
        texts = self._texts[text_numbers]
        by_length = np.argsort(list(map(len, texts)), kind="stable")
        shorter, longest = np.split(texts[by_length], [3 * len(texts) // 4])
        device_type = self.model.device.type
        with torch.autocast(device_type, torch.bfloat16, enabled=has_bfloat16(device_type)):
            vectors = [self._embed(shorter.tolist()), self._embed(longest.tolist())]
        return torch.cat(vectors)[np.argsort(by_length)]

    def _embed(self, texts: list[str]) -> torch.Tensor:
        features = self.model.preprocess(texts, prompt=self._prompt)
        device = self.model.device
        on_device = {name: value.to(device) if torch.is_tensor(value) else value for name, value in features.items()}
        vectors: torch.Tensor = self.model(on_device)["sentence_embedding"]
        return vectors.float()

    def optimisers(self, learning_rate: float) -> list[torch.optim.Optimizer]:
        self.model.transformers_model.get_input_embeddings().requires_grad_(False)
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        return [torch.optim.AdamW(trained, learning_rate, fused=True)]

    def encoder(self) -> Encoder:
        from sentsift.encoders.neural.sentence_model import SentenceModel  # a table needs no sentence-transformers

        return SentenceModel(self.model)
