"""Finding all damage in a bank. `build/repair.py` mends it."""

from pathlib import Path

from sentsift.indexer.bank_files import Fault
from sentsift.indexer.storage.bank_encoder import encoder_fault
from sentsift.indexer.storage.faults import file_faults
from sentsift.indexer.storage.manifest import Manifest


def find_faults(bank: Path) -> list[Fault]:
    """Check the encoder and every checksum. A damaged manifest raises `BankError`, as nothing else can be checked."""
    manifest = Manifest.read(bank)
    faults = []
    fault_in_encoder = encoder_fault(bank, manifest.encoder)
    if fault_in_encoder:
        faults.append(fault_in_encoder)
    faults.extend(file_faults(bank, manifest).values())
    return faults


def verify(bank: Path) -> list[str]:
    """Say what is wrong with each damaged file, as `Bank.verify` does."""
    return [fault.problem for fault in find_faults(bank)]
