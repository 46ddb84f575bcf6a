"""The encoder that a bank carries: choosing it, storing it, and knowing it again."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sentsift.devices import Device
from sentsift.encoders.folders import CONFIG, TENSORS, TOKENIZER
from sentsift.encoders.load import load_named, load_saved
from sentsift.encoders.protocol import Encoder
from sentsift.errors import BankError
from sentsift.files import StrPath, checksum
from sentsift.indexer.storage.manifest import ENCODER, MANIFEST, EncoderEntry, Manifest

CENTRE_ROWS = 100, 500
"""The fewest and the most from which the centre of an encoder's vectors is taken."""


def load_encoder(spec: StrPath, *, device: Device = "auto") -> Encoder:
    """Load an encoder's folder, a model2vec or sentence-transformers model by folder or hub name, or a bank's."""
    return named_encoder(os.fspath(spec), device)[0]


def named_encoder(spec: str, device: Device) -> tuple[Encoder, str]:
    """And what to call it."""
    path = Path(spec).expanduser()
    if (path / MANIFEST).exists():
        entry = Manifest.read(path).encoder
        return load_carried(path, entry, device), entry.name
    return load_named(spec, device), path.resolve().name if path.exists() else spec


def carry(bank: Path, encoder: Encoder, name: str, sample: Sequence[str], folder: str | None = None) -> EncoderEntry:
    path = bank / (folder or ENCODER)
    shutil.rmtree(path, ignore_errors=True)  # an earlier attempt's may be of another kind
    encoder.save(path)
    described = {"kind": encoder.kind, "name": name, "dimensions": encoder.dimensions, "folder": folder}
    entry = EncoderEntry.model_validate(described | {"fingerprint": fingerprint(path, encoder.kind)})
    if encoder.kind == "token-table" or len(sample) < CENTRE_ROWS[0]:
        return entry
    vectors = encoder.encode(sample[: CENTRE_ROWS[1]]).astype(np.float64)
    spread = max(0.05, float(np.sqrt(vectors.var(axis=0).sum())))
    return entry.model_copy(update={"centre": vectors.mean(axis=0).tolist(), "spread": spread})


def load_carried(bank: Path, entry: EncoderEntry, device: Device) -> Encoder:
    if problem := encoder_fault(bank, entry):
        raise BankError(f"{problem}. Restore that folder from a copy, or build the bank anew.")
    return load_saved(entry.path(bank), entry.kind, device)


def encoder_fault(bank: Path, entry: EncoderEntry) -> str | None:
    if (found := fingerprint(entry.path(bank), entry.kind)) == entry.fingerprint:
        return None
    return (
        f"{entry.path(bank)} has changed since the build: its fingerprint is {found}, "
        f"and the bank was built with {entry.fingerprint}"
    )


def fingerprint(folder: Path, kind: str) -> str:
    files = [folder / name for name in (CONFIG, TENSORS, TOKENIZER)]
    if kind == "transformer":
        files = sorted(folder.rglob("[!.]*"), key=Path.as_posix)
    return checksum(*filter(Path.is_file, files))
