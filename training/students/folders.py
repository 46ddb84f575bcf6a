"""Claiming the folder that a run trains into, so that it can resume there and overwrites nothing else."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sentsift.errors import InputError
from sentsift.files import locked, write_whole
from sentsift.selection.teachers.base import TeacherSpec
from sentsift.selection.teachers.model_folder import REPORT_FILE, RUN_FILE, is_saved

RUN_FORMAT = "sentsift-run"


def check_claimable(folder: Path) -> None:
    """Refuse a path unless it is new, a folder of nothing but hidden files, or a folder that a run has claimed."""
    if not folder.exists():
        return
    if folder.is_dir() and (_claiming_key(folder) or not any(folder.glob("[!.]*"))):
        return
    raise InputError(f"{folder} exists and holds other files. Name a new or empty folder for --out.")


def check_outside(spec: TeacherSpec, out: Path) -> None:
    """Refuse to train into a folder that holds a model that the run starts from."""
    if spec.folder and spec.folder.exists() and spec.folder.resolve().is_relative_to(out.resolve()):
        raise InputError(f"{spec.folder} lies in {out}, and would be overwritten. Name another folder for --out.")


@contextmanager
def claimed(folder: Path, key: str, leftovers: Sequence[str]) -> Iterator[None]:
    """Hold the folder for the run that `key` identifies.

    If another run left the folder unfinished, what matches the glob patterns in `leftovers` is deleted. If it left
    a model or checkpoints, the folder is refused.
    """
    check_claimable(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder, InputError(f"Another command is training into {folder}. Wait for it to end.")):
        if _claiming_key(folder) != key:
            _check_nothing_of_value(folder)
            _delete_matching(folder, leftovers)
            claim = {"format": RUN_FORMAT, "version": 1, "key": key}
            write_whole(folder / RUN_FILE, json.dumps(claim).encode())
        yield


def _claiming_key(folder: Path) -> str | None:
    """The key of the run that has claimed the folder, or None if no run has."""
    try:
        claim = json.loads((folder / RUN_FILE).read_bytes())
        return str(claim["key"]) if claim["format"] == RUN_FORMAT else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _check_nothing_of_value(folder: Path) -> None:
    if is_saved(folder) or (folder / REPORT_FILE).exists():
        raise InputError(f"{folder} holds the model of another run. Name a new folder, or delete that one.")
    if any(folder.glob("checkpoints/*/*")):
        raise InputError(
            f"{folder} holds the checkpoints of a run with other text or options. Run that command again "
            "to finish it, name a new folder, or delete this one."
        )


def _delete_matching(folder: Path, patterns: Sequence[str]) -> None:
    for pattern in patterns:
        for path in list(folder.glob(pattern)):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
