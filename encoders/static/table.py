"""A table of token vectors, averaged: any model in model2vec's format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import model2vec_rs
import numpy as np
from tokenizers import Tokenizer

from sentsift.arrays import Floats, Mask
from sentsift.devices import Device
from sentsift.encoders.folders import TOKENIZER, Tensors, read_parts, write_parts
from sentsift.encoders.readability import in_known_script, in_latin_script
from sentsift.errors import EncoderError

if TYPE_CHECKING:
    from scipy import sparse

DIMENSIONS = 256
"""The width of the tables that sentsift makes, unless it is told otherwise."""
MAX_TOKENS = 512
"""How much of a text a table reads, unless its config says otherwise."""


@dataclass(frozen=True, eq=False)
class TokenTable:
    """An encoder that gives a text the mean vector of its tokens.

    It runs on model2vec's Rust back end. model2vec's Python layer is slow to import, and is used only to find models.
    """

    kind: ClassVar[str] = "token-table"
    config: dict[str, Any]
    """model2vec's config.json. sentsift adds `latin_only` to a table that reads no other script."""
    tensors: Tensors
    """`embeddings`. A quantised vocabulary adds each token's row in those, `mapping`, and its factor, `weights`."""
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
        if not np.isfinite(model.embedding).all():
            raise EncoderError(f"The table of {name} holds NaN or infinity. Use another encoder.")
        tensors: Tensors = {"embeddings": model.embedding}
        if model.weights is not None:
            tensors["weights"] = model.weights
        if model.token_mapping is not None:
            tensors["mapping"] = model.token_mapping
        return cls({**model.config, "normalize": True}, tensors, model.tokenizer.to_str())

    @classmethod
    def load(cls, folder: Path, device: Device) -> "TokenTable":
        """Load what `save` wrote. It runs on the CPU, whatever the device."""
        config, tensors = read_parts(folder)
        return cls(config, tensors, (folder / TOKENIZER).read_bytes().decode())

    def save(self, folder: Path) -> None:
        write_parts(folder, self.config, self.tensors, self.tokenizer_json)

    @property
    def dimensions(self) -> int:
        return int(self.tensors["embeddings"].shape[1])

    @property
    def table(self) -> Floats:
        """(vocabulary, dimensions): a row for each token, with any mapping and weights applied."""
        rows = self.tensors["embeddings"].astype(np.float32)
        if "mapping" in self.tensors:
            rows = rows[self.tensors["mapping"]]
        if "weights" in self.tensors:
            rows = rows * self.tensors["weights"][:, None]
        return np.asarray(rows, np.float32)

    def encode(self, texts: Sequence[str], *, query: bool = False) -> Floats:
        return self._model.encode(texts).reshape(len(texts), self.dimensions)

    def reads(self, texts: Sequence[str]) -> Mask:
        if self.config.get("latin_only"):
            return in_latin_script(texts)
        return in_known_script(texts, lambda: self._tokenizer, self._model.tokenizer.unk_token_id)

    def bags(self, texts: Sequence[str]) -> "sparse.csr_array":
        """(texts, vocabulary): how often each text has each token."""
        from sentsift.encoders.static.bags import bags_of  # SciPy is slow to import, and a search needs none of it

        tokenizer = self._model.tokenizer
        tokens, offsets = tokenizer.tokenize(texts, self._model.max_length)
        return bags_of(tokens, offsets, tokenizer.vocab_size)

    def with_table(self, table: Floats) -> "TokenTable":
        """The same tokenizer and config with other vectors, one for each token."""
        return replace(self, tensors={"embeddings": table})

    def rotated(self, rotate: Callable[[Floats], Floats]) -> "TokenTable":
        """A table that gives rotated vectors. Rotating the table once is the same as rotating every average."""
        embeddings = rotate(self.tensors["embeddings"].astype(np.float32))
        return replace(self, tensors={**self.tensors, "embeddings": embeddings})

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self.tokenizer_json)
        tokenizer.no_padding()
        return tokenizer

    @cached_property
    def _model(self) -> model2vec_rs.StaticModel:
        embeddings = self.tensors["embeddings"]
        if embeddings.dtype != np.int8:
            embeddings = embeddings.astype(np.float32, copy=False)
        weights = self.tensors.get("weights")
        mapping = self.tensors.get("mapping")
        return model2vec_rs.StaticModel.from_arrays(
            self.tokenizer_json,
            embeddings,
            normalize=True,
            weights=None if weights is None else weights.astype(np.float32),
            token_mapping=None if mapping is None else mapping.astype(np.int64),
            max_length=self.config.get("max_length", MAX_TOKENS),
        )
