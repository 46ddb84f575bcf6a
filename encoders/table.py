"""A table of token vectors, averaged: any model in model2vec's format."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import model2vec_rs
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import safetensors.numpy
from numpy.typing import NDArray
from tokenizers import Tokenizer

from sentsift.arrays import Floats, Mask
from sentsift.corpus.scripts import GLANCE, not_latin
from sentsift.errors import EncoderError
from sentsift.files import write_whole

FILES = ("config.json", "model.safetensors", "tokenizer.json")


@dataclass(frozen=True, eq=False)
class TokenTable:
    """Runs on model2vec's Rust back end. Its Python layer, which is slow to import, only finds models."""

    config: dict[str, Any]
    tensors: dict[str, NDArray[Any]]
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
                f"The encoder {name} cannot be loaded {where} ({cause}). Name a model2vec folder, a model2vec model "
                "on the Hugging Face hub, or another bank."
            ) from None
        tensors = {"embeddings": model.embedding, "weights": model.weights, "mapping": model.token_mapping}
        if not np.isfinite(model.embedding).all():
            raise EncoderError(f"The table of {name} holds NaN or infinity. Use another encoder.")
        present = {key: tensor for key, tensor in tensors.items() if tensor is not None}
        return cls({**model.config, "normalize": True}, present, model.tokenizer.to_str())

    @classmethod
    def load(cls, folder: Path) -> "TokenTable":
        """Load what `save` wrote."""
        config, tensors, tokenizer = ((folder / name).read_bytes() for name in FILES)
        return cls(json.loads(config), safetensors.numpy.load(tensors), tokenizer.decode())

    def save(self, folder: Path) -> None:
        tensors = safetensors.numpy.save({key: np.ascontiguousarray(value) for key, value in self.tensors.items()})
        contents = json.dumps(self.config, sort_keys=True).encode(), tensors, self.tokenizer_json.encode()
        folder.mkdir(exist_ok=True)
        for name, content in zip(FILES, contents, strict=True):
            write_whole(folder / name, content)

    @property
    def dimensions(self) -> int:
        return int(self.tensors["embeddings"].shape[1])

    def encode(self, texts: Sequence[str]) -> Floats:
        return self._model.encode(texts).reshape(len(texts), self.dimensions)

    def reads(self, texts: Sequence[str]) -> Mask:
        array = pa.array(texts, pa.large_string())
        foreign = not_latin(array)
        readable = ~foreign
        if foreign.any() and not self.config.get("latin_only"):
            unknown = self._model.tokenizer.unk_token_id
            doubtful = pc.utf8_slice_codeunits(array.filter(foreign), 0, GLANCE).to_pylist()
            found = self._tokenizer.encode_batch_fast(doubtful, add_special_tokens=False)
            readable[foreign] = [unknown is None or 3 * one.ids.count(unknown) <= len(one.ids) for one in found]
        return readable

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
