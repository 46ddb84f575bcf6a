"""The encoding half of VAMPIRE (Gururangan et al. 2019, arXiv 1906.02242), in NumPy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, NamedTuple

import model2vec_rs
import numpy as np
import pyarrow as pa
from scipy import sparse, special
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from sentsift.arrays import Floats, Mask, unit
from sentsift.corpus.text.scripts import not_latin
from sentsift.encoders.folders import TOKENIZER, own_config, read_parts, write_parts
from sentsift.encoders.options import Mixing
from sentsift.encoders.protocol import Kind
from sentsift.encoders.static.bags import bags_of

UNKNOWN = "@@UNKNOWN@@"
MAX_WORDS = 2048
ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "linear": lambda values: values,
    "relu": lambda values: np.maximum(values, 0),
    "softplus": lambda values: np.logaddexp(values, np.float32(0)),
    "sigmoid": special.expit,
    "tanh": np.tanh,
}


class Layer(NamedTuple):
    weights: Floats
    """(inputs, outputs)"""
    bias: Floats
    activation: str

    def __call__(self, inputs: Floats | sparse.csr_array) -> Floats:
        # BLAS rounds a row differently by the shape of its batch, so it is given digits to spare.
        products = inputs @ self.weights if sparse.issparse(inputs) else inputs.astype(np.float64) @ self.weights
        return ACTIVATIONS[self.activation]((products + self.bias).astype(np.float32))


class Words:
    """Finds a vocabulary's whole words in texts, and passes over all others."""

    def __init__(self, tokenizer_json: str) -> None:
        self.json, self._tokenizer = tokenizer_json, model2vec_rs.Tokenizer.from_str(tokenizer_json)

    @classmethod
    def of(cls, vocabulary: Sequence[str], chinese_characters: bool = True) -> "Words":
        """The vocabulary holds UNKNOWN. With no word pieces, WordPiece is a quick look-up of words."""
        tokenizer = Tokenizer(models.WordPiece({word: at for at, word in enumerate(vocabulary)}, unk_token=UNKNOWN))
        tokenizer.normalizer = normalizers.BertNormalizer(handle_chinese_chars=chinese_characters, strip_accents=False)
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        return cls(tokenizer.to_str())

    def bags(self, texts: Sequence[str]) -> sparse.csr_array:
        return bags_of(*self._tokenizer.tokenize(texts, MAX_WORDS), self._tokenizer.vocab_size)

    @cached_property
    def knows_other_scripts(self) -> bool:
        return bool(not_latin(pa.array(Tokenizer.from_str(self.json).get_vocab(), pa.string())).mean() >= 0.01)


@dataclass(frozen=True, eq=False)
class Vampire:
    kind: ClassVar[Kind] = "vampire"
    words: Words
    layers: list[Layer]
    """The hidden layers, and then those that lead to the latent mean."""
    mix: list[float]
    """The weight of each hidden layer in a text's vector, and last that of its topic shares."""

    @classmethod
    def mixed(cls, words: Words, hidden: list[Layer], mean: list[Layer], mixing: Mixing) -> "Vampire":
        """The authors' script has 1, -20 and 1. Their classifier takes the softmax of those."""
        written = np.array([1, *[-20] * (len(hidden) - 1), 1.0])
        return cls(words, [*hidden, *mean], (special.softmax(written) if mixing == "softmax" else written).tolist())

    @classmethod
    def load(cls, folder: Path) -> "Vampire":
        config, tensors = read_parts(folder)
        layers = [
            Layer(tensors[f"weights.{at}"], tensors[f"bias.{at}"], name)
            for at, name in enumerate(config["activations"])
        ]
        return cls(Words((folder / TOKENIZER).read_text(encoding="utf-8")), layers, config["mix"])

    def save(self, folder: Path) -> None:
        config = own_config(self.kind, activations=[layer.activation for layer in self.layers], mix=self.mix)
        tensors = {
            f"{name}.{at}": getattr(layer, name) for at, layer in enumerate(self.layers) for name in ("weights", "bias")
        }
        write_parts(folder, config, tensors, self.words.json)

    @property
    def dimensions(self) -> int:
        return len(self.layers[-1].bias)

    def encode(self, texts: Sequence[str], *, query: bool = False) -> Floats:
        states = [bags := self.words.bags(texts)]
        for layer in self.layers:
            states.append(layer(states[-1]))
        parts = [*states[1 : len(self.mix)], special.softmax(states[-1], axis=1)]
        total = np.sum([weight * part for weight, part in zip(self.mix, parts, strict=True)], axis=0)
        return np.asarray(unit(total) * (np.diff(bags.indptr) > 0)[:, None])

    def reads(self, texts: Sequence[str]) -> Mask:
        return ~not_latin(pa.array(texts, pa.large_string())) | self.words.knows_other_scripts
