"""The right to change a bank's folder, and the scratch space in it that lets a build resume."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import xxhash
from pydantic import BaseModel

from sentsift.corpus.io.sources import BANK_MARKER
from sentsift.errors import BankError
from sentsift.files import locked, write_whole
from sentsift.indexer.storage.manifest import ENCODER, MANIFEST, SHARDS, Manifest
from sentsift.version import VERSION

WORK = ".work"
_DISCARDED = ".discarded"
Done = TypeVar("Done", bound=BaseModel)


@contextmanager
def writing(bank: Path) -> Iterator[None]:
    """Hold the bank's lock. Readers need none, as a manifest is replaced whole."""
    make_folder(bank)
    with locked(bank, BankError(f"Another command is changing {bank}. Wait for it to end.")):
        yield


def make_folder(bank: Path) -> None:
    marker = bank / BANK_MARKER
    is_free = not bank.exists() or (bank.is_dir() and not any(bank.iterdir()))
    if not (is_free or marker.exists() or _is_bank(bank)):
        raise BankError(f"{bank} exists and is not a bank. Name a new or empty folder for --out.")
    bank.mkdir(parents=True, exist_ok=True)
    marker.touch()


def commit(bank: Path, manifest: Manifest) -> None:
    manifest.write(bank)
    sweep(bank, manifest)


def sweep(bank: Path, manifest: Manifest) -> None:
    """Delete the scratch space, and whatever shard file or encoder the manifest does not name."""
    # The markers go first and at one stroke, so that none outlives the file that it vouches for.
    shutil.rmtree(bank / _DISCARDED, ignore_errors=True)
    if (bank / WORK).exists():
        (bank / WORK).rename(bank / _DISCARDED)
        shutil.rmtree(bank / _DISCARDED)
    named = {bank / file.name for file in manifest.files}
    ours = [f"{SHARDS}/[0-9]*-*.{suffix}" for suffix in ("arrow", "faiss", "npy")]
    ours += [f"{SHARDS}/lists-*.npy", *(f"{folder}/.*.tmp" for folder in (".", SHARDS, ENCODER))]
    for path in {path for pattern in ours for path in bank.glob(pattern)} - named:
        path.unlink()
    for folder in {*bank.glob(ENCODER), *bank.glob(f"{ENCODER}-{'[0-9a-f]' * 12}")} - {manifest.encoder.path(bank)}:
        shutil.rmtree(folder)


def claim_file(bank: Path, generation: int) -> Path:
    """Exists while a build on top of that generation is unfinished."""
    return bank / WORK / f"claim-{generation}.json"


def check_no_append(bank: Path, generation: int) -> None:
    """Any other change would throw its work away."""
    if claim_file(bank, generation).exists():
        raise BankError(f"{bank} holds an unfinished append. Finish it, or delete {bank / WORK} to give it up.")


def scratch(bank: Path, *identity: Any) -> Path:
    """A folder named for all that its content depends on, so that stale work is never taken up."""
    folder = bank / WORK / xxhash.xxh3_128_hexdigest(json.dumps([VERSION, *identity]).encode())
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def once(marker: Path, kind: type[Done], work: Callable[[], Done]) -> Done:
    """Do the work unless its marker, which is written last, says that it has been done."""
    if marker.exists():
        return kind.model_validate_json(marker.read_bytes())
    done = work()
    write_whole(marker, done.model_dump_json().encode())
    return done


def _is_bank(folder: Path) -> bool:
    """Whether this is a bank whose dot files were lost in copying."""
    try:
        return (folder / MANIFEST).is_file() and bool(Manifest.read(folder))
    except BankError:
        return False
