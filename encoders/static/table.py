"""A table of token vectors, averaged: any model in model2vec's format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import model2vec_rs
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tokenizers import Tokenizer

from sentsift.arrays import Floats, Mask
from sentsift.corpus.text.scripts import GLANCE, not_latin
from sentsift.encoders.folders import TOKENIZER, Tensors, read_parts, write_parts
from sentsift.encoders.protocol import Kind
from sentsift.errors import EncoderError

DIMENSIONS = 256
"""Of the tables that sentsift makes, unless it is told otherwise."""


@dataclass(frozen=True, eq=False)
class TokenTable:
    """Runs on model2vec's Rust back end. Its Python layer, which is slow to import, only finds models."""

    kind: ClassVar[Kind] = "token-table"
    config: dict[str, Any]
    tensors: Tensors
    """`embeddings`, and for a quantised vocabulary `weights` and `mapping`."""
    tokenizer_json: str

    @classmethod
    def from_pretrained(cls, name: Path) -> "TokenTable":
        """Load a folder in any of model2vec's layouts, or a model of the Hugging Face hub."""
        from model2vec import StaticModel

        try:
            model = StaticModel.from_pretrained(name, force_download=False)
        except Exception as error:  # the hub, safetensors and tokenizers share no base class
            cause = str(error).strip().partition("\n")[0]
            where = "from that folder" if name.exists() else "from the hub, and is no folder here"
            raise EncoderError(
                f"The encoder {name} cannot be loaded {where} ({cause}). Name an encoder's folder, a model2vec or "
                "sentence-transformers model on the Hugging Face hub, or a bank."
            ) from None
        tensors = {"embeddings": model.embedding, "weights": model.weights, "mapping": model.token_mapping}
        if not np.isfinite(model.embedding).all():
            raise EncoderError(f"The table of {name} holds NaN or infinity. Use another encoder.")
        present = {key: tensor for key, tensor in tensors.items() if tensor is not None}
        return cls({**model.config, "normalize": True}, present, model.tokenizer.to_str())

    @classmethod
    def load(cls, folder: Path) -> "TokenTable":
        """Load what `save` wrote."""
        return cls(*read_parts(folder), (folder / TOKENIZER).read_bytes().decode())

    def save(self, folder: Path) -> None:
        write_parts(folder, self.config, self.tensors, self.tokenizer_json)

    @property
    def dimensions(self) -> int:
        return int(self.tensors["embeddings"].shape[1])

    @property
    def table(self) -> Floats:
        """(tokens, dimensions), with a row for each token and its weight in that row."""
        rows = self.tensors["embeddings"].astype(np.float32)[self.tensors.get("mapping", slice(None))]
        return np.asarray(rows * self.tensors.get("weights", np.ones(1))[:, None], np.float32)

    def encode(self, texts: Sequence[str], *, query: bool = False) -> Floats:
        return self._model.encode(texts).reshape(len(texts), self.dimensions)

    def reads(self, texts: Sequence[str]) -> Mask:
        if self.config.get("latin_only"):
            return ~not_latin(pa.array(texts, pa.large_string()))
        return known_scripts(texts, lambda: self._tokenizer, self._model.tokenizer.unk_token_id)

    def bags(self, texts: Sequence[str]) -> Any:
        from sentsift.encoders.static.bags import bags_of  # SciPy is slow to import, and a search needs none of it

        tokenizer = self._model.tokenizer
        return bags_of(*tokenizer.tokenize(texts, self._model.max_length), tokenizer.vocab_size)

    def rotated(self, rotate: Callable[[Floats], Floats]) -> "TokenTable":
        """Rotating the table once is the same as rotating every average."""
        return replace(self, tensors={**self.tensors, "embeddings": rotate(self.tensors["embeddings"].astype("f4"))})

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self.tokenizer_json)
        tokenizer.no_padding()
        return tokenizer

    @cached_property
    def _model(self) -> model2vec_rs.StaticModel:
        table, weights, mapping = self.tensors["embeddings"], self.tensors.get("weights"), self.tensors.get("mapping")
        return model2vec_rs.StaticModel.from_arrays(
            self.tokenizer_json,
            table if table.dtype == np.int8 else table.astype(np.float32, copy=False),
            normalize=True,
            weights=None if weights is None else weights.astype(np.float32),
            token_mapping=None if mapping is None else mapping.astype(np.int64),
            max_length=self.config.get("max_length", 512),
        )


def known_scripts(texts: Sequence[str], tokenizer: Callable[[], Tokenizer], unknown: int | None) -> Mask:
    """Whether each text is in Latin letters, or has at most a third of its tokens unknown."""
    array = pa.array(texts, pa.large_string())
    readable = ~(foreign := not_latin(array))
    if foreign.any():
        doubtful = pc.utf8_slice_codeunits(array.filter(foreign), 0, GLANCE).to_pylist()
        found = tokenizer().encode_batch_fast(doubtful, add_special_tokens=False)
        readable[foreign] = [unknown is None or 3 * one.ids.count(unknown) <= len(one.ids) for one in found]
    return readable
