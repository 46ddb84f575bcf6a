"""A teacher or a student in a folder. docs/format.md describes it."""

import json
from pathlib import Path
from typing import Literal

import numpy as np
import safetensors.numpy
from pydantic import BaseModel

from sentsift.devices import Device, model_device, need_pytorch
from sentsift.errors import InputError
from sentsift.files import checksum, write_whole
from sentsift.selection.teachers.head import Head, minilm_on
from sentsift.selection.teachers.linear import Linear
from sentsift.selection.teachers.ngram import NgramModel
from sentsift.selection.teachers.protocol import Teacher
from sentsift.training.options import SCORE

CARD = "sentsift-model.json"
WEIGHTS = "linear.safetensors"
RUN = "run.json"
VERSION = 2
"""It added the multilingual head. Any other model is still written as version 1."""


class Card(BaseModel):
    """Written last, so a folder that has one holds a whole model."""

    format: Literal["sentsift-model"] = "sentsift-model"
    version: int = 1
    kind: Literal["head", "ngram", "transformer"]
    labels: list[str]
    checksum: str | None = None
    """Of a linear model's weights."""
    multilingual: bool = False


def save(model: Teacher, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(model, Head | NgramModel):
        features = {"hashes": model.hashes, "rarities": model.rarities} if isinstance(model, NgramModel) else {}
        tensors = {name: np.ascontiguousarray(array) for name, array in (vars(model.linear) | features).items()}
        write_whole(folder / WEIGHTS, safetensors.numpy.save(tensors))
        card = Card(kind="ngram" if features else "head", labels=model.labels, checksum=checksum(folder / WEIGHTS))
        if isinstance(model, Head) and model.multilingual:
            card = card.model_copy(update={"version": VERSION, "multilingual": True})
    else:
        from sentsift.selection.teachers.classifier import Transformer

        assert isinstance(model, Transformer)
        model.save(folder)
        card = Card(kind="transformer", labels=model.labels)
    write_whole(folder / CARD, card.model_dump_json(indent=2).encode())


def is_saved(folder: Path) -> bool:
    return (folder / CARD).is_file()


def load(name: str, device: Device) -> Teacher:
    """A folder that `save` wrote, any Hugging Face classifier by folder or name, or a scoring teacher."""
    if name.startswith(SCORE):
        need_pytorch("A scoring teacher", "use head")
        from sentsift.selection.teachers.prompted import Prompted

        return Prompted(name, model_device(device))
    folder = Path(name)
    if is_saved(folder) and (card := _card(folder)).kind != "transformer":
        if not (folder / WEIGHTS).is_file() or checksum(folder / WEIGHTS) != card.checksum:
            raise InputError(f"{folder / WEIGHTS} is missing or damaged. Copy it again, or train the model anew.")
        tensors = safetensors.numpy.load((folder / WEIGHTS).read_bytes())
        linear = Linear(tensors["weights"], tensors["bias"])
        if card.kind == "head":
            return Head(card.labels, linear, minilm_on(device, card.multilingual), card.multilingual)
        return NgramModel(card.labels, linear, tensors["hashes"], tensors["rarities"])
    if (folder / RUN).is_file() and not (is_saved(folder) or (folder / "report.json").exists()):
        raise InputError(f"The training in {folder} has not finished. Run its command again to resume.")
    if folder.exists() and not (folder / "config.json").is_file():
        raise InputError(f"{folder} is not a model. Name a folder that self-train wrote, or a Hugging Face classifier.")
    need_pytorch(f"{name} is taken to be a Hugging Face model, which", "check the name, or use head")
    from sentsift.selection.teachers.classifier import Transformer

    return Transformer.load(name, model_device(device))


def _card(folder: Path) -> Card:
    try:
        content = json.loads((folder / CARD).read_bytes())
        if content["version"] <= VERSION:
            return Card.model_validate(content)
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder / CARD} is damaged. Copy it again, or train the model anew.") from None
    raise InputError(f"{folder} has a format that is newer than this sentsift reads. Upgrade sentsift.")
