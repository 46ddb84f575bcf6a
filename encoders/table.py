"""A table of token vectors, averaged: any model in model2vec's format."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from model2vec import StaticModel
from model2vec.persistence import save_pretrained

from sentsift.arrays import Floats, Mask
from sentsift.errors import EncoderError

FILES = ("config.json", "model.safetensors", "tokenizer.json")


class TokenTable:
    def __init__(self, model: StaticModel) -> None:
        self._stored_type = model.embedding.dtype
        if self._stored_type != np.int8:  # model2vec answers in its table's type
            model.embedding = model.embedding.astype(np.float32, copy=False)
        self._model = model
        model.encode([""])  # builds the Rust back end, which threads would otherwise race to do

    @classmethod
    def load(cls, name: str | Path) -> "TokenTable":
        """Load a folder, or a model of the Hugging Face hub."""
        try:
            return cls(StaticModel.from_pretrained(name, force_download=False))
        except Exception as error:  # the hub, safetensors and tokenizers share no base class
            cause = str(error).strip().partition("\n")[0]
            raise EncoderError(
                f"The encoder {name} cannot be loaded ({cause}). Name a model2vec folder, a model2vec model "
                "on the Hugging Face hub, or another bank."
            ) from None

    @property
    def dimensions(self) -> int:
        return self._model.dim

    def encode(self, texts: Sequence[str]) -> Floats:
        return self._model.encode(texts, normalize=True).reshape(len(texts), self.dimensions)

    def reads(self, texts: Sequence[str]) -> Mask:
        """A tokenizer drops what it does not know without a word, so look at the texts beyond ASCII."""
        array = pa.array(texts, pa.large_string())
        foreign = pc.replace_substring_regex(array, r"[\PL\p{Latin}]+", "")
        latin = pc.replace_substring_regex(array, r"\P{Latin}+", "")
        # A word takes about three times the characters in Latin letters that it does in Chinese.
        readable: Mask = 3 * np.asarray(pc.utf8_length(foreign)) <= np.asarray(pc.utf8_length(latin))
        if not self._model.config.get("latin_only"):
            doubtful = np.flatnonzero(~readable)
            unknown = self._model.rust_tokenizer.unk_token_id
            if unknown is None:  # the tokenizer works on bytes
                return np.ones(len(texts), bool)
            starts = pc.utf8_slice_codeunits(array.take(doubtful), 0, 200).to_pylist()
            encodings = self._model.tokenizer.encode_batch_fast(starts, add_special_tokens=False)
            readable[doubtful] = [3 * item.ids.count(unknown) <= len(item.ids) for item in encodings]
        return readable

    def rotated(self, rotate: Callable[[Floats], Floats]) -> "TokenTable":
        """Rotating the table once is the same as rotating every average."""
        model = self._model
        return TokenTable(
            StaticModel(
                rotate(model.embedding.astype(np.float32)),
                model.tokenizer,
                weights=model.weights,
                token_mapping=model.token_mapping,
                max_length=model.max_length,
            )
        )

    def save(self, folder: Path) -> None:
        model = self._model
        save_pretrained(
            folder,
            model.embedding.astype(self._stored_type),
            model.tokenizer,
            model.config,
            create_model_card=False,
            weights=model.weights,
            mapping=model.token_mapping,
        )
