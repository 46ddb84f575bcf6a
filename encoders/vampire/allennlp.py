"""A VAMPIRE model from an archive that AllenNLP wrote. Nothing is unpacked to disk, and no pickled code is run."""

import io
import json
import tarfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import torch

from sentsift.encoders.folders import Tensors
from sentsift.encoders.options import MixRule
from sentsift.encoders.vampire.encoder import ACTIVATIONS, UNKNOWN, DenseLayer, Vampire, WordCounter
from sentsift.encoders.vampire.old_weights import read_old_weights
from sentsift.errors import InputError, listed

CONFIG_FILE = "config.json"
WEIGHTS_FILE = "weights.th"
VOCABULARY_FILE = "vocabulary/vampire.txt"
NEEDED_FILES = CONFIG_FILE, WEIGHTS_FILE, VOCABULARY_FILE
MAX_FILE_BYTES = 2 << 30
ZIP_SIGNATURE = b"PK\x03\x04"

PADDING = "@@PADDING@@"
"""Word 0 of a padded AllenNLP vocabulary, which the vocabulary's file leaves out."""
NORM_EPSILON = 1e-3


def read_archive(path: Path, mix_rule: MixRule) -> Vampire:
    """Read the model.tar.gz of a VAMPIRE training."""
    files = _read_files(path)
    tensors = _load_tensors(files[WEIGHTS_FILE], path)
    try:
        settings = json.loads(files[CONFIG_FILE])["model"]["vae"]
        # VAMPIRE calls its encoder's linear layers one by one, and so never applies the activations of its config.
        hidden_layers = _feed_forward_layers("encoder", tensors, "linear")
        mean_layers = _feed_forward_layers("mean_projection", tensors, settings["mean_projection"]["activations"])
        vocabulary = files[VOCABULARY_FILE].decode().replace("\r\n", "\n").removesuffix("\n").split("\n")
    except (ValueError, KeyError, TypeError, IndexError) as error:
        raise InputError(
            f"{path} is not a VAMPIRE model ({error!r:.100}). Name the model.tar.gz of its training."
        ) from None
    if "vae.mean_bn.running_mean" in tensors:  # some versions normalise the latent mean
        mean_layers.append(_batch_norm_layer(tensors))

    input_words = len(hidden_layers[0].weights)
    if input_words == len(vocabulary) + 1:
        vocabulary.insert(0, PADDING)
    _check_vocabulary(vocabulary, input_words, path)
    _check_layers(hidden_layers, mean_layers, path)
    words = WordCounter.from_vocabulary(vocabulary, chinese_characters=False)
    return Vampire.mixed(words, hidden_layers, mean_layers, mix_rule)


def _read_files(path: Path) -> dict[str, bytes]:
    """The content of each of NEEDED_FILES, which may lie in any folder of the archive."""
    files = {}
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                name = _needed_name(member)
                file = archive.extractfile(member) if name else None
                if name and file:
                    files[name] = file.read()
    except (tarfile.TarError, EOFError, zlib.error, OSError) as error:
        cause = getattr(error, "strerror", None) or "it is no tar archive, or is cut short"
        raise InputError(f"{path} cannot be read ({cause}). Name the model.tar.gz that AllenNLP wrote.") from None
    missing = [name for name in NEEDED_FILES if name not in files]
    if missing:
        raise InputError(f"{path} lacks {listed(missing)}. Name the model.tar.gz of a VAMPIRE model.")
    return files


def _needed_name(member: tarfile.TarInfo) -> str | None:
    """Which of NEEDED_FILES the member is, if any. Links and huge files are passed over."""
    if member.isfile() and member.size <= MAX_FILE_BYTES:
        for name in NEEDED_FILES:
            if PurePosixPath(member.name).match(name):
                return name
    return None


def _load_tensors(content: bytes, path: Path) -> Tensors:
    try:
        if not content.startswith(ZIP_SIGNATURE):
            return read_old_weights(content)
        state = torch.load(io.BytesIO(content), "cpu", weights_only=True)
        return {name: tensor.float().numpy() for name, tensor in state.items()}
    except Exception:  # the unpickler raises whatever it meets
        raise InputError(
            f"{WEIGHTS_FILE} in {path} is damaged, or holds more than tensors. Save the model's state_dict there."
        ) from None


def _feed_forward_layers(part: str, tensors: Tensors, activations: Any) -> list[DenseLayer]:
    """The layers of one of the model's `FeedForward` modules. Raises KeyError if it has none."""
    prefix = f"vae.{part}._linear_layers"
    layer_count = 0
    while f"{prefix}.{layer_count}.weight" in tensors:
        layer_count += 1
    if layer_count == 0:
        raise KeyError(f"{prefix}.0.weight")

    layers = []
    for number, activation in zip(range(layer_count), _activation_names(activations, layer_count), strict=True):
        weights = np.ascontiguousarray(tensors[f"{prefix}.{number}.weight"].T)
        layers.append(DenseLayer(weights, tensors[f"{prefix}.{number}.bias"], activation))
    return layers


def _activation_names(activations: Any, layer_count: int) -> list[str]:
    """AllenNLP takes one activation for all layers or a list of them, each as a name or as {"type": name}."""
    if not isinstance(activations, list):
        activations = [activations] * layer_count
    names = [activation["type"] if isinstance(activation, dict) else activation for activation in activations]
    unknown = set(names) - set(ACTIVATIONS)
    if unknown:
        raise InputError(f"The activation {listed(unknown)} is not known. Use a model with {listed(ACTIVATIONS)}.")
    return names


def _batch_norm_layer(tensors: Tensors) -> DenseLayer:
    """The batch normalisation of the latent mean, which outside training is a linear layer."""
    scale = tensors["vae.mean_bn.weight"] / np.sqrt(tensors["vae.mean_bn.running_var"] + NORM_EPSILON)
    bias = tensors["vae.mean_bn.bias"] - tensors["vae.mean_bn.running_mean"] * scale
    return DenseLayer(np.diag(scale), bias, "linear")


def _check_vocabulary(vocabulary: list[str], input_words: int, path: Path) -> None:
    distinct_words = len(set(vocabulary))
    if distinct_words != input_words or UNKNOWN not in vocabulary:
        raise InputError(
            f"The weights of {path} are for {input_words:,} words, which its vocabulary of "
            f"{distinct_words:,} does not match. Take all files from one training."
        )


def _check_layers(hidden_layers: list[DenseLayer], mean_layers: list[DenseLayer], path: Path) -> None:
    summed_widths = {len(layer.bias) for layer in [*hidden_layers, mean_layers[-1]]}
    if len(summed_widths) > 1:
        raise InputError(f"The layers of {path} differ in width, so they cannot be summed. Train it with one width.")
    for layer in [*hidden_layers, *mean_layers]:
        if not (np.isfinite(layer.weights).all() and np.isfinite(layer.bias).all()):
            raise InputError(f"The weights of {path} hold NaN or infinity. Use an earlier checkpoint.")
