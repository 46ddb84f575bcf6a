"""An encoder's folder. docs/format.md describes each kind."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from sentsift.errors import EncoderError, InputError
from sentsift.files import locked, write_whole

FORMAT = "sentsift-encoder"
VERSION = 1
CONFIG, TENSORS, TOKENIZER = "config.json", "model.safetensors", "tokenizer.json"
UNFINISHED = ".unfinished"
"""A folder inside one that is still being trained, for its checkpoint."""

Tensors = dict[str, NDArray[Any]]


def write_parts(folder: Path, config: Mapping[str, Any], tensors: Tensors, tokenizer: str | None = None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_whole(folder / TENSORS, safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in tensors.items()}))
    if tokenizer:
        write_whole(folder / TOKENIZER, tokenizer.encode())
    write_whole(folder / CONFIG, json.dumps(config, sort_keys=True).encode())


def own_config(kind: str, **settings: Any) -> dict[str, Any]:
    return {"format": FORMAT, "version": VERSION, "kind": kind, **settings}


def read_parts(folder: Path) -> tuple[dict[str, Any], Tensors]:
    config = json.loads((folder / CONFIG).read_bytes())
    if config.get("format") == FORMAT and config["version"] > VERSION:
        raise EncoderError(f"{folder} has a format that is newer than this sentsift reads. Upgrade sentsift.")
    return config, safetensors.numpy.load((folder / TENSORS).read_bytes())


def check_free(out: Path) -> None:
    if out.exists() and not (out.is_dir() and ((out / UNFINISHED).is_dir() or not any(out.iterdir()))):
        raise InputError(f"{out} exists and is not empty. Name a new folder for --out.")


@contextmanager
def making(out: Path) -> Iterator[Path]:
    """Mark a folder as unfinished until the work inside has ended, and give a place for a checkpoint."""
    check_free(out)
    is_new = not out.exists()
    (work := out / UNFINISHED).mkdir(parents=True, exist_ok=True)
    with locked(work, InputError(f"Another command is training into {out}. Wait for it to end.")):
        try:
            yield work
        except BaseException:
            if not any(work.glob("*.pt")) and list(out.iterdir()) == [work]:
                shutil.rmtree(out if is_new else work, ignore_errors=True)
            raise
    shutil.rmtree(work)
