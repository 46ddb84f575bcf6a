"""The folder that a run trains into."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sentsift.errors import InputError
from sentsift.files import locked, write_whole
from sentsift.selection.teachers.model_folder import RUN_FILE, is_saved

REPORT = "report.json"
"""Written last."""


def check_claimable(folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and (_key_in(folder) or not any(folder.glob("[!.]*")))):
        raise InputError(f"{folder} exists and holds other files. Name a new or empty folder for --out.")


@contextmanager
def claimed(folder: Path, key: str, leftovers: Sequence[str]) -> Iterator[None]:
    """Hold the folder for this run. What an unfinished other run left is cleared, and a finished one is refused."""
    check_claimable(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder, InputError(f"Another command is training into {folder}. Wait for it to end.")):
        if _key_in(folder) != key:
            if is_saved(folder) or (folder / REPORT).exists():
                raise InputError(f"{folder} holds the model of another run. Name a new folder, or delete that one.")
            if any(folder.glob("checkpoints/*/*")):
                raise InputError(
                    f"{folder} holds the checkpoints of a run with other text or options. Run that command again "
                    "to finish it, name a new folder, or delete this one."
                )
            for path in (path for pattern in leftovers for path in list(folder.glob(pattern))):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            marker = {"format": "sentsift-run", "version": 1, "key": key}
            write_whole(folder / RUN_FILE, json.dumps(marker).encode())
        yield


def _key_in(folder: Path) -> str | None:
    try:
        content = json.loads((folder / RUN_FILE).read_bytes())
        return str(content["key"]) if content["format"] == "sentsift-run" else None
    except (OSError, ValueError, KeyError, TypeError):
        return None
