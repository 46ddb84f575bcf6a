"""Reading and writing an encoder's folder. docs/format.md describes that of each kind."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from sentsift.errors import EncoderError, InputError
from sentsift.files import locked, write_whole

FORMAT = "sentsift-encoder"
VERSION = 1

CONFIG = "config.json"
TENSORS = "model.safetensors"
TOKENIZER = "tokenizer.json"
UNFINISHED = ".unfinished"
"""A subfolder that marks an encoder as still being trained, and holds its checkpoint."""
CHECKPOINT_SUFFIX = ".pt"

Tensors = dict[str, NDArray[Any]]


def own_config(kind: str, **settings: Any) -> dict[str, Any]:
    """The config.json of a kind that has no other library's format to follow."""
    return {"format": FORMAT, "version": VERSION, "kind": kind, **settings}


def write_parts(folder: Path, config: Mapping[str, Any], tensors: Tensors, tokenizer_json: str | None = None) -> None:
    """Write the standard files of an encoder. The config comes last, so a folder that has one is whole."""
    folder.mkdir(parents=True, exist_ok=True)
    contiguous = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    write_whole(folder / TENSORS, safetensors.numpy.save(contiguous))
    if tokenizer_json:
        write_whole(folder / TOKENIZER, tokenizer_json.encode())
    write_whole(folder / CONFIG, json.dumps(config, sort_keys=True).encode())


def read_parts(folder: Path) -> tuple[dict[str, Any], Tensors]:
    """Read the config and the tensors that `write_parts` wrote."""
    config = json.loads((folder / CONFIG).read_bytes())
    if config.get("format") == FORMAT and config["version"] > VERSION:
        raise EncoderError(f"{folder} has a format that is newer than this sentsift reads. Upgrade sentsift.")
    return config, safetensors.numpy.load((folder / TENSORS).read_bytes())


def write_to_cache(path: Path, content: memoryview) -> None:
    """Keep something that could be computed again. A read-only home folder only costs time, so it is no error."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content)


def standard_files(folder: Path) -> list[Path]:
    """Those of the files of `write_parts` that the folder has."""
    paths = [folder / CONFIG, folder / TENSORS, folder / TOKENIZER]
    return [path for path in paths if path.is_file()]


def all_files(folder: Path) -> list[Path]:
    """The files of a folder and of its subfolders, except the hidden ones."""
    paths = sorted(folder.rglob("[!.]*"), key=Path.as_posix)
    return [path for path in paths if path.is_file()]


def check_free(out: Path) -> None:
    """Refuse to make an encoder in `out`, unless that is new, empty, or left by an interrupted training."""
    if not out.exists() or (out / UNFINISHED).is_dir():
        return
    if not out.is_dir() or any(out.iterdir()):
        raise InputError(f"{out} exists and is not empty. Name a new folder for --out.")


def has_checkpoint(work_folder: Path) -> bool:
    return any(work_folder.glob(f"*{CHECKPOINT_SUFFIX}"))


@contextmanager
def unfinished_folder(out: Path) -> Iterator[Path]:
    """Lock `out` and mark it as unfinished until the block has ended. Yields a folder for a checkpoint.

    If the block fails before it has saved anything, `out` is left as it was found.
    """
    check_free(out)
    is_new = not out.exists()
    work_folder = out / UNFINISHED
    work_folder.mkdir(parents=True, exist_ok=True)
    with locked(work_folder, InputError(f"Another command is training into {out}. Wait for it to end.")):
        try:
            yield work_folder
        except BaseException:
            if not has_checkpoint(work_folder) and list(out.iterdir()) == [work_folder]:
                shutil.rmtree(out if is_new else work_folder, ignore_errors=True)
            raise
    shutil.rmtree(work_folder)
