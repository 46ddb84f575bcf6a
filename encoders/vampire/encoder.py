"""The encoding half of VAMPIRE (Gururangan et al. 2019, arXiv 1906.02242), in NumPy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, NamedTuple

import model2vec_rs
import numpy as np
from scipy import sparse, special
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from sentsift.arrays import Floats, Mask, unit
from sentsift.devices import Device
from sentsift.encoders.folders import TOKENIZER, Tensors, own_config, read_parts, write_parts
from sentsift.encoders.options import MixRule
from sentsift.encoders.readability import in_latin_script
from sentsift.encoders.static.bags import bags_of

UNKNOWN = "@@UNKNOWN@@"
"""AllenNLP's name for a word that is not in the vocabulary."""
MAX_WORDS = 2048
OTHER_SCRIPT_SHARE = 0.01
"""A vocabulary is taken to cover other scripts than Latin if this share of its words is in them."""

ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "linear": lambda values: values,
    "relu": lambda values: np.maximum(values, 0),
    "softplus": lambda values: np.logaddexp(values, np.float32(0)),
    "sigmoid": special.expit,
    "tanh": np.tanh,
}


class DenseLayer(NamedTuple):
    """One layer of a feed-forward network."""

    weights: Floats
    """(inputs, outputs)"""
    bias: Floats
    activation: str
    """A key of ACTIVATIONS."""

    def __call__(self, inputs: Floats | sparse.csr_array) -> Floats:
        if not sparse.issparse(inputs):
            # BLAS rounds a row differently by the shape of its batch. In float64 that stays below float32's digits.
            inputs = inputs.astype(np.float64)
        outputs = (inputs @ self.weights + self.bias).astype(np.float32)
        return ACTIVATIONS[self.activation](outputs)


class WordCounter:
    """Counts a vocabulary's whole words in texts, and passes over all other words."""

    def __init__(self, tokenizer_json: str) -> None:
        self.tokenizer_json = tokenizer_json
        self._tokenizer = model2vec_rs.Tokenizer.from_str(tokenizer_json)

    @classmethod
    def from_vocabulary(cls, vocabulary: Sequence[str], chinese_characters: bool = True) -> "WordCounter":
        """The vocabulary must hold UNKNOWN. With `chinese_characters`, each of those is a word by itself."""
        ids = {word: number for number, word in enumerate(vocabulary)}
        # Given no word pieces, WordPiece is a quick look-up of whole words.
        tokenizer = Tokenizer(models.WordPiece(ids, unk_token=UNKNOWN))
        tokenizer.normalizer = normalizers.BertNormalizer(handle_chinese_chars=chinese_characters, strip_accents=False)
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        return cls(tokenizer.to_str())

    def bags(self, texts: Sequence[str]) -> sparse.csr_array:
        """(texts, vocabulary): how often each text has each word."""
        words, offsets = self._tokenizer.tokenize(texts, MAX_WORDS)
        return bags_of(words, offsets, self._tokenizer.vocab_size)

    @cached_property
    def knows_other_scripts(self) -> bool:
        vocabulary = list(Tokenizer.from_str(self.tokenizer_json).get_vocab())
        return bool(np.mean(~in_latin_script(vocabulary)) >= OTHER_SCRIPT_SHARE)


@dataclass(frozen=True, eq=False)
class Vampire:
    """An encoder that passes a text's word counts through a few layers, and adds up what those give."""

    kind: ClassVar[str] = "vampire"
    words: WordCounter
    layers: list[DenseLayer]
    """The hidden layers, and then those that lead to the latent mean. Its softmax is a text's shares of the topics."""
    mix: list[float]
    """The weight in a text's vector of each hidden layer, and last that of the topic shares."""

    @classmethod
    def mixed(
        cls, words: WordCounter, hidden_layers: list[DenseLayer], mean_layers: list[DenseLayer], rule: MixRule
    ) -> "Vampire":
        """Make an encoder with the authors' mix: 1 for the first hidden layer, -20 for the others, 1 for the topics.

        Their selection script takes those numbers literally. Their classifier takes the softmax of them.
        """
        mix = np.full(len(hidden_layers) + 1, -20.0)
        mix[0] = mix[-1] = 1
        if rule == "softmax":
            mix = special.softmax(mix)
        return cls(words, [*hidden_layers, *mean_layers], mix.tolist())

    @classmethod
    def load(cls, folder: Path, device: Device) -> "Vampire":
        """Load what `save` wrote. It runs on the CPU, whatever the device."""
        config, tensors = read_parts(folder)
        layers = [
            DenseLayer(tensors[f"weights.{number}"], tensors[f"bias.{number}"], activation)
            for number, activation in enumerate(config["activations"])
        ]
        words = WordCounter((folder / TOKENIZER).read_text(encoding="utf-8"))
        return cls(words, layers, config["mix"])

    def save(self, folder: Path) -> None:
        config = own_config(self.kind, activations=[layer.activation for layer in self.layers], mix=self.mix)
        tensors: Tensors = {}
        for number, layer in enumerate(self.layers):
            tensors[f"weights.{number}"] = layer.weights
            tensors[f"bias.{number}"] = layer.bias
        write_parts(folder, config, tensors, self.words.tokenizer_json)

    @property
    def dimensions(self) -> int:
        return len(self.layers[-1].bias)

    def encode(self, texts: Sequence[str], *, query: bool = False) -> Floats:
        bags = self.words.bags(texts)
        outputs = []
        state = bags
        for layer in self.layers:
            state = layer(state)
            outputs.append(state)
        hidden_outputs = outputs[: len(self.mix) - 1]
        topic_shares = special.softmax(outputs[-1], axis=1)
        weighted = [weight * part for weight, part in zip(self.mix, [*hidden_outputs, topic_shares], strict=True)]
        vectors = unit(np.sum(weighted, axis=0))
        # The biases alone would give a vector to a text with no known word.
        has_no_word = np.diff(bags.indptr) == 0
        vectors[has_no_word] = 0
        return vectors

    def reads(self, texts: Sequence[str]) -> Mask:
        return in_latin_script(texts) | self.words.knows_other_scripts
