"""The encoder that a bank carries in its folder: storing it, loading it, and noticing if it has changed."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sentsift.devices import Device
from sentsift.encoders.kinds import KINDS
from sentsift.encoders.languages import knows_other_languages
from sentsift.encoders.load import load_named, load_saved
from sentsift.encoders.protocol import Encoder
from sentsift.errors import BankError, EncoderError, listed, warn
from sentsift.files import StrPath, checksum
from sentsift.indexer.bank_files import Fault
from sentsift.indexer.layout import ENCODER, MANIFEST
from sentsift.indexer.storage.manifest import MULTILINGUAL, EncoderEntry, Manifest

MIN_CENTRE_ROWS = 100
"""With fewer texts than this, an encoder's vectors are not centred."""
MAX_CENTRE_ROWS = 500
MIN_SPREAD = 0.05


class NamedEncoder(NamedTuple):
    encoder: Encoder
    name: str
    """What `sentsift info` calls it."""


def load_encoder(
    spec: StrPath, *, device: Device = "auto", query_prompt: str | None = None, passage_prompt: str | None = None
) -> Encoder:
    """Load an encoder, which turns texts into unit vectors.

    Args:
        spec: A folder that `sentsift encoder` made, a model2vec or sentence-transformers model by folder or hub name,
            or a bank, whose own encoder is then loaded.
        device: Where a transformer runs: "cpu", "cuda", or "auto" for a GPU if there is one.
        query_prompt: The name of the model's prompt that goes before examples, or "" for none. By default, "query".
        passage_prompt: The same for a bank's rows. By default, "document", "passage" or "corpus".

    Returns:
        The encoder.

    Example:
        >>> encoder = sentsift.load_encoder("bank")
        >>> encoder.encode(["The film is good.", "It was not bad."]).shape
        (2, 128)
    """
    spec = os.fspath(spec)
    if query_prompt is None and passage_prompt is None:
        return named_encoder(spec, device).encoder
    encoder = _load(spec, device).encoder
    if not hasattr(encoder, "choose_prompts"):  # isinstance would import PyTorch
        raise EncoderError(f"{spec} is a {encoder.kind}, which has no prompts. Name none.")
    encoder.choose_prompts(query_prompt, passage_prompt)
    return encoder


def named_encoder(spec: str, device: Device) -> NamedEncoder:
    """Load an encoder with the prompts that it uses by itself, and find a name for it."""
    named = _load(spec, device)
    unused_prompts = getattr(named.encoder, "unused_prompts", None)
    if unused_prompts:
        warn(
            f"{spec} has prompts that are not used, since their names do not say what they are for: "
            f"{listed(unused_prompts)}. To use them, make an encoder with: "
            f"sentsift encoder import {spec} --query-prompt NAME --passage-prompt NAME --out DIR",
            depth=2,
        )
    return named


def _load(spec: str, device: Device) -> NamedEncoder:
    path = Path(spec).expanduser()
    if (path / MANIFEST).exists():
        entry = Manifest.read(path).encoder
        return NamedEncoder(load_bank_encoder(path, entry, device), entry.name)
    name = path.resolve().name if path.exists() else spec
    return NamedEncoder(load_named(spec, device), name)


def save_bank_encoder(
    bank: Path, named: NamedEncoder, sample: Sequence[str], folder: str | None = None
) -> EncoderEntry:
    """Save an encoder in the bank, in the usual folder or in `folder`, and return its entry for the manifest.

    The vectors of some kinds of encoder lie in a narrow cone, where the codebook has few points. For those, the
    centre and spread are measured on the `sample` of the bank's texts, to be taken out before they are coded.
    """
    encoder = named.encoder
    path = bank / (folder or ENCODER)
    shutil.rmtree(path, ignore_errors=True)  # an earlier attempt may have left an encoder of another kind
    encoder.save(path)
    centre = None
    spread = None
    if not KINDS[encoder.kind].is_centred and len(sample) >= MIN_CENTRE_ROWS:
        vectors = encoder.encode(sample[:MAX_CENTRE_ROWS]).astype(np.float64)
        centre = vectors.mean(axis=0).tolist()
        spread = max(MIN_SPREAD, float(np.sqrt(vectors.var(axis=0).sum())))
    name = named.name
    if MULTILINGUAL not in name.lower() and knows_other_languages(encoder):
        name += f", {MULTILINGUAL}"
    return EncoderEntry(
        kind=encoder.kind,
        name=name,
        dimensions=encoder.dimensions,
        fingerprint=_fingerprint(path, encoder.kind),
        centre=centre,
        spread=spread,
        folder=folder,
    )


def load_bank_encoder(bank: Path, entry: EncoderEntry, device: Device) -> Encoder:
    """Load a bank's encoder. One whose files have changed is refused, since its vectors would not match the codes."""
    fault = encoder_fault(bank, entry)
    if fault:
        raise BankError(f"{fault.problem}. Restore that folder from a copy, or build the bank anew.")
    return load_saved(entry.path(bank), entry.kind, device)


def encoder_fault(bank: Path, entry: EncoderEntry) -> Fault | None:
    """The fault of an encoder whose files are not those that the entry was made for, or None."""
    folder = entry.path(bank)
    fingerprint = _fingerprint(folder, entry.kind)
    if fingerprint == entry.fingerprint:
        return None
    return Fault(
        problem=f"{folder} has changed since the build: its fingerprint is {fingerprint}, "
        f"and the bank was built with {entry.fingerprint}",
        remedy="To mend the encoder, restore its folder from a copy.",
    )


def _fingerprint(folder: Path, kind: str) -> str:
    return checksum(*KINDS[kind].files(folder))
