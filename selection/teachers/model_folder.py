"""The files that every saved teacher or student has in its folder. docs/format.md describes them."""

import json
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel
from tokenizers import Tokenizer

from sentsift.errors import InputError
from sentsift.files import checksum, write_whole

RECORD_FILE = "sentsift-model.json"
WEIGHTS_FILE = "linear.safetensors"
TOKENIZER_FILE = "tokenizer.json"
RUN_FILE = "run.json"
"""A training run writes this first, to claim its folder."""
REPORT_FILE = "report.json"
"""A training run writes this last."""

MULTILINGUAL_VERSION = 2
"""This version added the multilingual head. A model is written in the oldest version that can hold it."""
SHIPPED_VERSION = 3
"""This version added the kinds static and onnx."""
NETWORK_VERSION = 4
"""This version added the form of static that is a network."""
NEWEST_VERSION = NETWORK_VERSION

TRANSFORMER_KIND = "transformer"
"""The kind in the record of a folder that Hugging Face's `save_pretrained` wrote."""
ONNX_KIND = "onnx"
"""The kind in the record of a folder that is run through its ONNX file."""


class ModelRecord(BaseModel):
    """What a saved model is. It is written last, so a folder that has a record holds a whole model."""

    format: Literal["sentsift-model"] = "sentsift-model"
    version: int = 1
    kind: str
    """A name in the table of teachers, or one of the two kinds above."""
    labels: list[str]
    checksum: str | None = None
    """The checksum of the weights file, if there is one."""
    multilingual: bool = False

    @classmethod
    def read(cls, folder: Path) -> "ModelRecord":
        try:
            content = json.loads((folder / RECORD_FILE).read_bytes())
            if content["version"] <= NEWEST_VERSION:
                return cls.model_validate(content)
        except (ValueError, KeyError, TypeError):
            raise damaged_record(folder) from None
        raise InputError(f"{folder} has a format that is newer than this sentsift reads. Upgrade sentsift.")

    def write(self, folder: Path) -> None:
        write_whole(folder / RECORD_FILE, self.model_dump_json(indent=2).encode())


def is_saved(folder: Path) -> bool:
    """Whether the folder holds a whole model that sentsift saved."""
    return (folder / RECORD_FILE).is_file()


def damaged_record(folder: Path) -> InputError:
    return InputError(f"{folder / RECORD_FILE} is damaged. Copy it again, or train the model anew.")


def write_weights(folder: Path, arrays: dict[str, NDArray[Any]]) -> str:
    """Write named arrays to the weights file, and return its checksum for the record."""
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    write_whole(folder / WEIGHTS_FILE, safetensors.numpy.save(contiguous))
    return checksum(folder / WEIGHTS_FILE)


def read_weights(folder: Path, record: ModelRecord) -> dict[str, NDArray[Any]]:
    """The arrays that `write_weights` wrote, checked against the record's checksum."""
    return safetensors.numpy.load(checked_file(folder / WEIGHTS_FILE, record).read_bytes())


def checked_file(path: Path, record: ModelRecord) -> Path:
    """The path of a model's weights, if they have the record's checksum."""
    if not path.is_file() or checksum(path) != record.checksum:
        raise damaged_file(path)
    return path


def read_tokenizer(folder: Path) -> Tokenizer:
    try:
        return Tokenizer.from_file(str(folder / TOKENIZER_FILE))
    except Exception:  # tokenizers raises nothing narrower
        raise damaged_file(folder / TOKENIZER_FILE) from None


def damaged_file(path: Path) -> InputError:
    return InputError(f"{path} is missing or damaged. Copy it again, or train the model anew.")


def folder_stamp(name: str, folder: Path | None) -> list[object]:
    """A model's name, and the name, size and time of each file in its folder, if it has a folder."""
    stamp: list[object] = [name]
    if folder is None or not folder.is_dir():
        return stamp
    for path in sorted(folder.glob("*")):
        if path.is_file():
            status = path.stat()
            stamp.append((path.name, status.st_size, status.st_mtime_ns))
    return stamp
