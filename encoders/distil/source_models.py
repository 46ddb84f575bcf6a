"""The models that a token table can be distilled from."""

import io
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Protocol
from zipfile import BadZipFile

import model2vec_rs
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash
from tokenizers import Tokenizer

from sentsift.arrays import Floats, Ints
from sentsift.devices import Device, model_device
from sentsift.encoders.load import load_named
from sentsift.encoders.neural.minilm import MiniLM
from sentsift.encoders.options import MINILM
from sentsift.errors import EncoderError
from sentsift.files import cache_folder, write_whole

if TYPE_CHECKING:
    from sentsift.encoders.neural.sentence_model import SentenceModel

LARGE_VOCABULARY = 100_000
COMMON_PIECES = 20_000
_SCRIPTS = "Latin Han Cyrillic Arabic Greek Hebrew Hangul Hiragana Katakana Thai Devanagari Bengali Tamil".split()  # noqa: SIM905


class Teacher(Protocol):
    tokenizer: Tokenizer

    def encode(self, texts: Sequence[str]) -> Floats: ...

    def token_vectors(self) -> Floats:
        """(vocabulary, dimensions): each token encoded alone."""


def teacher_named(spec: str, sample: Sequence[str], device: Device, workers: int | None = None) -> Teacher:
    if spec == MINILM and model_device(device) == "cpu":
        return MiniLM(workers)
    encoder = load_named(spec, device)
    if encoder.kind != "transformer":
        raise EncoderError(f"{spec} is a {encoder.kind}, and is quick already. Distil a sentence-transformers model.")
    return _Transformer(encoder, sample)  # type: ignore[arg-type]


class _Transformer:
    def __init__(self, model: "SentenceModel", sample: Sequence[str]) -> None:
        self._model = model
        self.tokenizer, self._tokens = _pruned(model.tokenizer, sample)

    def encode(self, texts: Sequence[str]) -> Floats:
        return self._model.encode(texts)

    def token_vectors(self) -> Floats:
        """Those that were wanted before are kept in the user's cache folder."""
        digest = xxhash.xxh3_64(str(self._model.model).encode())
        for weights in self._model.model.parameters():
            digest.update(weights.detach().cpu().contiguous().numpy())
        path = cache_folder() / f"tokens-{digest.hexdigest()}.npz"
        tokens, vectors = self._tokens[:0], np.empty((0, self._model.dimensions), np.float16)
        with suppress(OSError, ValueError, EOFError, KeyError, BadZipFile), np.load(path) as known:
            tokens, vectors = known["tokens"], known["vectors"]
        if len(new := np.setdiff1d(self._tokens, tokens)):
            tokens, vectors = np.append(tokens, new), np.vstack([vectors, self._model.encode_tokens(new)], dtype="f2")
            np.savez(buffer := io.BytesIO(), tokens=tokens, vectors=vectors)
            with suppress(OSError):  # a read-only home folder only costs time
                path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(path, buffer.getbuffer())
        order = np.argsort(tokens)
        return np.asarray(vectors[order[np.searchsorted(tokens[order], self._tokens)]], np.float32)


def _pruned(tokenizer: Tokenizer, sample: Sequence[str]) -> tuple[Tokenizer, Ints]:
    """A multilingual Unigram vocabulary, cut down to the sample's scripts. Also gives the old ids of what is left."""
    content = json.loads(tokenizer.to_str())
    model = content["model"]
    if model["type"] != "Unigram" or len(model["vocab"]) < LARGE_VOCABULARY or not sample:
        return tokenizer, np.arange(tokenizer.get_vocab_size())
    pieces = pa.array([piece for piece, _ in model["vocab"]])
    keep = np.zeros(len(pieces), bool)
    keep[model2vec_rs.Tokenizer.from_str(tokenizer.to_str()).tokenize(sample, 512)[0]] = True
    for pattern in (rf"^[\PL\p{{{script}}}]*\p{{{script}}}[\PL\p{{{script}}}]*$" for script in _SCRIPTS):
        own = np.flatnonzero(pc.match_substring_regex(pieces, pattern))  # the commonest come first
        if keep[own].any() or "Latin" in pattern:
            keep[own[:COMMON_PIECES]] = True
            keep[own] |= np.asarray(pc.utf8_length(pieces.take(own))) == 1
    keep |= np.asarray(pc.match_substring_regex(pieces, r"^▁?(\PL|\d{2})?$"))
    keep[: model["unk_id"] + 1] = True
    model["vocab"] = [model["vocab"][token] for token in np.flatnonzero(keep)]
    added = [token for token in content["added_tokens"] if token["id"] <= model["unk_id"]]
    changes = {"added_tokens": added, "post_processor": None}
    return Tokenizer.from_str(json.dumps(content | changes)), np.flatnonzero(keep)
