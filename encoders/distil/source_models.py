"""The models that a token table can be distilled from."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast
from zipfile import BadZipFile

import numpy as np
import xxhash
from tokenizers import Tokenizer

from sentsift.arrays import Floats, Ints
from sentsift.devices import Device, model_device
from sentsift.encoders.distil.pruning import prune_vocabulary
from sentsift.encoders.folders import write_to_cache
from sentsift.encoders.load import full_name, load_named
from sentsift.encoders.neural.minilm import MiniLM
from sentsift.encoders.options import MINILM
from sentsift.errors import EncoderError
from sentsift.files import cache_folder

if TYPE_CHECKING:
    from sentsift.encoders.neural.sentence_model import SentenceModel


class SourceModel(Protocol):
    """A transformer whose sentence vectors a token table is to imitate."""

    tokenizer: Tokenizer
    """The tokenizer that the table will have."""

    def encode(self, texts: Sequence[str]) -> Floats:
        """(texts, dimensions) unit vectors."""

    def token_vectors(self) -> Floats:
        """(vocabulary, dimensions): each of the tokenizer's tokens, encoded alone."""


def load_source_model(spec: str, sample: Sequence[str], device: Device, workers: int | None = None) -> SourceModel:
    """Load a model by folder or hub name. The sample decides which scripts a multilingual vocabulary keeps."""
    if full_name(spec) == MINILM and model_device(device) == "cpu":
        return MiniLM(workers)
    encoder = load_named(spec, device)
    # isinstance would import PyTorch, even to refuse a table.
    if not hasattr(encoder, "encode_tokens"):
        raise EncoderError(f"{spec} is a {encoder.kind}, and is quick already. Distil a sentence-transformers model.")
    model = cast("SentenceModel", encoder)
    if model.is_static:
        raise EncoderError(f"{spec} starts from a table of tokens already. Distil a model that has a transformer.")
    return _SentenceModelSource(model, sample)


class _SentenceModelSource:
    """A sentence-transformers model as a `SourceModel`."""

    def __init__(self, encoder: "SentenceModel", sample: Sequence[str]) -> None:
        self._encoder = encoder
        self.tokenizer, self._kept_tokens = prune_vocabulary(encoder.tokenizer, sample)

    def encode(self, texts: Sequence[str]) -> Floats:
        return self._encoder.encode(texts)

    def token_vectors(self) -> Floats:
        """The vectors are kept in the user's cache folder, so only tokens that no earlier run wanted are encoded."""
        path = self._cache_path()
        tokens, vectors = self._read_cache(path)
        missing = np.setdiff1d(self._kept_tokens, tokens)
        if len(missing) > 0:
            tokens = np.append(tokens, missing)
            vectors = np.vstack([vectors, self._encoder.encode_tokens(missing)], dtype=np.float16)
            buffer = io.BytesIO()
            np.savez(buffer, tokens=tokens, vectors=vectors)
            write_to_cache(path, buffer.getbuffer())
        by_token = np.argsort(tokens)
        rows = by_token[np.searchsorted(tokens[by_token], self._kept_tokens)]
        return np.asarray(vectors[rows], np.float32)

    def _cache_path(self) -> Path:
        """The file is named for the model's layers and weights, so a model that was trained further gets its own."""
        digest = xxhash.xxh3_64(str(self._encoder.model).encode())
        for weights in self._encoder.model.parameters():
            digest.update(weights.detach().cpu().contiguous().numpy())
        return cache_folder() / f"tokens-{digest.hexdigest()}.npz"

    def _read_cache(self, path: Path) -> tuple[Ints, Floats]:
        """The cached token ids and their vectors. Both are empty if the file is missing or damaged."""
        try:
            with np.load(path) as cached:
                return cached["tokens"], cached["vectors"]
        except (OSError, ValueError, EOFError, KeyError, BadZipFile):
            return np.empty(0, np.int64), np.empty((0, self._encoder.dimensions), np.float16)
