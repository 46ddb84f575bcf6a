"""Making a bank's default encoder, and judging an encoder by a sample of the bank's texts."""

from itertools import compress
from pathlib import Path

from sentsift.corpus.text.scripts import is_multilingual
from sentsift.encoders.default import default_table
from sentsift.encoders.protocol import Encoder
from sentsift.encoders.readability import check_readable
from sentsift.indexer.markers import once
from sentsift.indexer.options import IndexOptions
from sentsift.indexer.storage.bank_encoder import NamedEncoder, encoder_fault, save_bank_encoder
from sentsift.indexer.storage.manifest import EncoderEntry

JUDGED_ROWS = 2000
"""An encoder is judged by this many of the sample's texts."""


def save_default_encoder(
    bank: Path, sample: list[str], options: IndexOptions, markers: Path, folder: str | None = None
) -> EncoderEntry:
    """Fit the default encoder to the sample and save it in the bank, unless an interrupted command has done so."""

    def fit_and_save() -> EncoderEntry:
        encoder, name = default_table(sample, options.device, options.workers, quick=True)
        return save_bank_encoder(bank, NamedEncoder(encoder, name), sample, folder)

    marker = markers / "encoder.json"
    if marker.exists() and encoder_fault(bank, EncoderEntry.model_validate_json(marker.read_bytes())):
        marker.unlink()  # since then, an attempt with other options has replaced the encoder
    return once(marker, EncoderEntry, fit_and_save)


def check_encoder(encoder: Encoder, sample: list[str]) -> list[str]:
    """Warnings about texts that the encoder cannot read. If it can read too few of them, this raises."""
    return check_readable(encoder, sample[:JUDGED_ROWS])


def multilingual_flag(encoder: Encoder, sample: list[str]) -> bool | None:
    """Whether the texts that the encoder reads are multilingual, as a manifest stores it: True or None."""
    texts = sample[:JUDGED_ROWS]
    readable = list(compress(texts, encoder.reads(texts)))
    return is_multilingual(readable) or None
