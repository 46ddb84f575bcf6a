"""A VAMPIRE model from an archive that AllenNLP wrote. Nothing is unpacked to disk, and no pickled code is run."""

import io
import json
import tarfile
import zlib
from itertools import count, takewhile
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import torch

from sentsift.arrays import Floats
from sentsift.encoders.options import Mixing
from sentsift.encoders.vampire.encoder import ACTIVATIONS, UNKNOWN, Layer, Vampire, Words
from sentsift.errors import InputError, listed

MEMBERS = "config.json", "weights.th", "vocabulary/vampire.txt"
MAX_BYTES = 2 << 30
NORM_EPSILON = 1e-3


def read_archive(path: Path, mixing: Mixing) -> Vampire:
    config, content, listing = _members(path)
    try:
        state = torch.load(io.BytesIO(content), "cpu", weights_only=True)
        tensors = {name: value.float().numpy() for name, value in state.items()}
    except Exception:  # whatever the unpickler meets
        raise InputError(
            f"weights.th in {path} is damaged, or holds more than tensors. Save the model's state_dict there."
        ) from None
    try:
        settings = json.loads(config)["model"]["vae"]
        hidden, mean = (
            _layers(tensors, name, settings[name]["activations"]) for name in ("encoder", "mean_projection")
        )
        vocabulary = listing.decode().replace("\r\n", "\n").removesuffix("\n").split("\n")
    except (ValueError, KeyError, TypeError, IndexError) as error:
        raise InputError(
            f"{path} is not a VAMPIRE model ({error!r:.100}). Name the model.tar.gz of its training."
        ) from None
    if "vae.mean_bn.running_mean" in tensors:
        mean.append(_normalising(tensors))
    vocabulary[:0] = ["@@PADDING@@"] * (len(hidden[0].weights) == len(vocabulary) + 1)
    if len(set(vocabulary)) != len(hidden[0].weights) or UNKNOWN not in vocabulary:
        raise InputError(
            f"The weights of {path} are for {len(hidden[0].weights):,} words, which its vocabulary of "
            f"{len(set(vocabulary)):,} does not match. Take all files from one training."
        )
    if len({len(layer.bias) for layer in [*hidden, mean[-1]]}) > 1:
        raise InputError(f"The layers of {path} differ in width, so they cannot be summed. Train it with one width.")
    if not all(np.isfinite(layer.weights).all() and np.isfinite(layer.bias).all() for layer in [*hidden, *mean]):
        raise InputError(f"The weights of {path} hold NaN or infinity. Use an earlier checkpoint.")
    return Vampire.mixed(Words.of(vocabulary, chinese_characters=False), hidden, mean, mixing)


def _members(path: Path) -> list[bytes]:
    found = {}
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                name = next((name for name in MEMBERS if PurePosixPath(member.name).match(name)), None)
                if name and member.isfile() and member.size <= MAX_BYTES and (file := archive.extractfile(member)):
                    found[name] = file.read()
    except (tarfile.TarError, EOFError, zlib.error, OSError) as error:
        cause = getattr(error, "strerror", None) or "it is no tar archive, or is cut short"
        raise InputError(f"{path} cannot be read ({cause}). Name the model.tar.gz that AllenNLP wrote.") from None
    if missing := [name for name in MEMBERS if name not in found]:
        raise InputError(f"{path} lacks {listed(missing)}. Name the model.tar.gz of a VAMPIRE model.")
    return [found[name] for name in MEMBERS]


def _layers(tensors: dict[str, Floats], part: str, activations: Any) -> list[Layer]:
    stems = (f"vae.{part}._linear_layers.{number}" for number in count())
    present = list(takewhile(lambda stem: f"{stem}.weight" in tensors, stems))
    if not present:
        raise KeyError(f"vae.{part}._linear_layers.0.weight")
    named = activations if isinstance(activations, list) else [activations] * len(present)
    names = [one["type"] if isinstance(one, dict) else one for one in named]
    if unknown := set(names) - set(ACTIVATIONS):
        raise InputError(f"The activation {listed(unknown)} is not known. Use a model with {listed(ACTIVATIONS)}.")
    return [
        Layer(np.ascontiguousarray(tensors[f"{stem}.weight"].T), tensors[f"{stem}.bias"], name)
        for stem, name in zip(present, names, strict=True)
    ]


def _normalising(tensors: dict[str, Floats]) -> Layer:
    """Some versions normalise the latent mean."""
    gain, bias, mean, variance = (
        tensors[f"vae.mean_bn.{n}"] for n in ("weight", "bias", "running_mean", "running_var")
    )
    scale = gain / np.sqrt(variance + NORM_EPSILON)
    return Layer(np.diag(scale), bias - mean * scale, "linear")
