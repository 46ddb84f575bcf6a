"""The encoder that a bank carries: choosing it, storing it, and knowing it again."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sentsift.encoders.protocol import Encoder
from sentsift.encoders.table import FILES, TokenTable
from sentsift.errors import BankError, EncoderError
from sentsift.files import checksum
from sentsift.indexer.manifest import ENCODER, MANIFEST, EncoderEntry, Manifest

MULTILINGUAL = "minishlab/potion-multilingual-128M"
FIT_ROWS = 20_000
UNREADABLE_SHARE = 0.3
"""A bank is refused if its encoder cannot read this much of it."""


def named_encoder(spec: str) -> tuple[Encoder, str]:
    """Load a bank's encoder, a model2vec folder or a hub model, and say what to call it."""
    path = Path(spec).expanduser()
    if (path / MANIFEST).exists():
        entry = Manifest.read(path).encoder
        return load_carried(path, entry), entry.name
    if not path.exists() and spec.startswith((".", "/", "~")):
        raise EncoderError(f"The encoder {spec} does not exist. Name a model2vec folder, a hub model or a bank.")
    return TokenTable.from_pretrained(path), path.resolve().name if path.exists() else spec


def default_encoder(sample: Sequence[str], workers: int | None) -> tuple[Encoder, str]:
    from sentsift.encoders import distil
    from sentsift.encoders.minilm import MiniLM

    teacher = MiniLM(workers)
    general = distil.general_table(teacher)
    check_readable(general, sample)  # before the slow part
    if len(sample) < distil.MIN_FIT_ROWS:
        return general, "MiniLM table"
    return distil.fitted_table(teacher, sample), f"MiniLM table, fitted on {len(sample):,} rows"


def check_readable(encoder: Encoder, sample: Sequence[str]) -> list[str]:
    """Refuse text that the encoder would turn into noise, or warn if that is only a part of it."""
    share = np.count_nonzero(~encoder.reads(sample)) / max(len(sample), 1)
    message = (
        f"The encoder cannot read {share:.0%} of the rows, which are in Chinese or another script that it does "
        f"not know. Build the bank with a multilingual one: --encoder {MULTILINGUAL}"
    )
    if share >= UNREADABLE_SHARE:
        raise EncoderError(message)
    return [message] if share >= 0.01 else []


def carry(bank: Path, encoder: Encoder, name: str) -> EncoderEntry:
    encoder.save(bank / ENCODER)
    return EncoderEntry(name=name, dimensions=encoder.dimensions, fingerprint=fingerprint(bank))


def load_carried(bank: Path, entry: EncoderEntry) -> Encoder:
    if problem := encoder_fault(bank, entry):
        raise BankError(f"{problem}. Restore that folder from a copy, or build the bank anew.")
    return TokenTable.load(bank / ENCODER)


def encoder_fault(bank: Path, entry: EncoderEntry) -> str | None:
    if (found := fingerprint(bank)) == entry.fingerprint:
        return None
    return (
        f"{bank / ENCODER} has changed since the build: its fingerprint is {found}, "
        f"and the bank was built with {entry.fingerprint}"
    )


def fingerprint(bank: Path) -> str:
    return checksum(*filter(Path.exists, (bank / ENCODER / file for file in FILES)))
