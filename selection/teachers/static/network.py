"""A short vector for each token, and a small network over them. `network_training.py` describes its layers."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import model2vec_rs
import numpy as np
from scipy.special import softmax

from sentsift.arrays import Floats, Ints
from sentsift.encoders.neural.onnx_session import cpu_session
from sentsift.files import checksum, write_whole
from sentsift.parallel import in_parallel
from sentsift.selection.teachers.model_folder import NETWORK_VERSION, ModelRecord, checked_file, read_tokenizer
from sentsift.selection.teachers.onnx.files import IDS, MASK, MODEL_FILE, write_tokenizer_and_labels
from sentsift.selection.teachers.static.tokens import KIND, MAX_TOKENS, Tokens

BATCH_TOKENS = 2048


@dataclass(frozen=True)
class TokenNetwork:
    """It runs through its ONNX graph, but with a tokenizer that is many times as fast as that of `tokenizers`."""

    name: ClassVar[str] = KIND
    labels: list[str]
    graph: bytes
    tokenizer_json: str

    @classmethod
    def load(cls, folder: Path, record: ModelRecord) -> "TokenNetwork":
        graph = checked_file(folder / MODEL_FILE, record).read_bytes()
        return cls(record.labels, graph, read_tokenizer(folder).to_str())

    def save(self, folder: Path) -> ModelRecord:
        write_whole(folder / MODEL_FILE, self.graph)
        write_tokenizer_and_labels(folder, self.tokenizer_json, MAX_TOKENS, 0, self.labels)
        graph_checksum = checksum(folder / MODEL_FILE)
        return ModelRecord(version=NETWORK_VERSION, kind=KIND, labels=self.labels, checksum=graph_checksum)

    @property
    def size_bytes(self) -> int:
        return len(self.graph)

    def probabilities(self, texts: list[str]) -> Floats:
        tokens = Tokens.of(self._tokenizer, texts)
        session = self._session

        def logits_of(rows: Ints) -> Any:
            ids, mask = tokens.padded(rows)
            return session.run(None, {IDS: ids, MASK: mask})[0]

        logits = np.empty((len(texts), len(self.labels)))
        batches = tokens.batches(np.arange(len(texts)), BATCH_TOKENS)
        for rows, batch_logits in zip(batches, in_parallel(logits_of, batches), strict=True):
            logits[rows] = batch_logits
        return np.asarray(softmax(logits, axis=1))

    @cached_property
    def _tokenizer(self) -> model2vec_rs.Tokenizer:
        return model2vec_rs.Tokenizer.from_str(self.tokenizer_json)

    @cached_property
    def _session(self) -> Any:
        return cpu_session(self.graph)
