"""Finding a project's bank on this machine, and following it as it changes."""

import os
from pathlib import Path

from sentsift.errors import BankError, InputError
from sentsift.files import StrPath, printable
from sentsift.indexer.storage.manifest import Manifest
from sentsift.indexer.storage.store import Store
from sentsift.labelling.database import Database
from sentsift.selection.bank import Bank


class NewestStore:
    """Gives a bank as it now stands."""

    def __init__(self, bank: Bank | StrPath) -> None:
        if not isinstance(bank, Bank | str | os.PathLike):
            raise InputError("A project needs a Bank or its path. On a service, use the client's start_labelling.")
        self._store = (bank if isinstance(bank, Bank) else Bank.open(bank)).backend.store

    def __call__(self) -> Store:
        if Manifest.read(self._store.folder) != self._store.manifest:
            self._store = self._store.reopened()
        return self._store


def bank_of(project: Path) -> Path:
    with Database(project, printable(project)).transaction() as tables:
        place = tables.bank_place()
    if (folder := place.folder_from(project)) is None:
        raise BankError(f"The bank of {project} is no longer at {place.path}. Say where it is with --bank.")
    return folder
