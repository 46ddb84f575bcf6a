"""Changing a bank's folder: the writers' lock, the scratch space that lets a command resume, and the commit."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xxhash

from sentsift.corpus.io.sources import BANK_MARKER
from sentsift.errors import BankError
from sentsift.files import locked
from sentsift.indexer.bank_files import NAME_DIGITS
from sentsift.indexer.layout import ENCODER, MANIFEST, SHARDS, WORK
from sentsift.indexer.storage.manifest import Manifest
from sentsift.version import VERSION

_DISCARDED_WORK = ".discarded"

# A sweep deletes only what matches these, and so leaves alone whatever a user has put in the folder.
_OUR_FILES = (
    f"{SHARDS}/[0-9]*-*.arrow",
    f"{SHARDS}/[0-9]*-*.faiss",
    f"{SHARDS}/[0-9]*-*.hashes",
    f"{SHARDS}/[0-9]*-*.npy",
    f"{SHARDS}/lists-*.npy",
    ".*.tmp",
    f"{SHARDS}/.*.tmp",
    f"{ENCODER}/.*.tmp",
)
_OUR_ENCODER_FOLDERS = (ENCODER, f"{ENCODER}-" + "[0-9a-f]" * NAME_DIGITS)


@contextmanager
def writing(bank: Path) -> Iterator[None]:
    """Hold the bank's lock, making its folder if need be. Readers need no lock, as a manifest is replaced whole."""
    make_folder(bank)
    with locked(bank, BankError(f"Another command is changing {bank}. Wait for it to end.")):
        yield


def make_folder(bank: Path) -> None:
    """Make the folder and mark it as a bank's. A folder that holds anything else is refused."""
    marker = bank / BANK_MARKER
    is_free = not bank.exists() or (bank.is_dir() and not any(bank.iterdir()))
    if not (is_free or marker.exists() or _has_sound_manifest(bank)):
        raise BankError(f"{bank} exists and is not a bank. Name a new or empty folder for --out.")
    bank.mkdir(parents=True, exist_ok=True)
    marker.touch()


def commit(bank: Path, manifest: Manifest) -> None:
    """Make this manifest the bank's, and delete what is then no longer needed."""
    manifest.write(bank)
    sweep(bank, manifest)


def sweep(bank: Path, manifest: Manifest) -> None:
    """Delete the scratch space, and any shard file or encoder that the manifest does not name."""
    # The markers go first and all at once, by a rename, so that none outlives the file that it vouches for.
    discarded = bank / _DISCARDED_WORK
    shutil.rmtree(discarded, ignore_errors=True)
    if (bank / WORK).exists():
        (bank / WORK).rename(discarded)
        shutil.rmtree(discarded)
    files_in_use = {bank / file.name for file in manifest.files}
    for path in _matching(bank, _OUR_FILES) - files_in_use:
        path.unlink()
    for folder in _matching(bank, _OUR_ENCODER_FOLDERS) - {manifest.encoder.path(bank)}:
        shutil.rmtree(folder)


def claim_file(bank: Path, generation: int) -> Path:
    """The file that exists while a build on top of that generation is unfinished, and lists the build's inputs."""
    return bank / WORK / f"claim-{generation}.json"


def check_no_append(bank: Path, generation: int) -> None:
    """Refuse to change a bank that holds an unfinished append, since the commit would throw that work away."""
    if claim_file(bank, generation).exists():
        raise BankError(f"{bank} holds an unfinished append. Finish it, or delete {bank / WORK} to give it up.")


def scratch_folder(bank: Path, *depends_on: Any) -> Path:
    """Make a scratch folder whose name is a hash of all that its content depends on, so stale work is never used."""
    name = xxhash.xxh3_128_hexdigest(json.dumps([VERSION, *depends_on]).encode())
    folder = bank / WORK / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _matching(bank: Path, patterns: tuple[str, ...]) -> set[Path]:
    return {path for pattern in patterns for path in bank.glob(pattern)}


def _has_sound_manifest(folder: Path) -> bool:
    """Recognises a bank whose marker was lost, as dot files often are in copying."""
    if not (folder / MANIFEST).is_file():
        return False
    try:
        Manifest.read(folder)
    except BankError:
        return False
    return True
