"""The labelling projects that a service keeps, each in a folder that `sentsift label` can also work on."""

import re
from functools import lru_cache
from pathlib import Path

from sentsift.clients.wire import PROJECT_NAME
from sentsift.errors import InputError, SentsiftError
from sentsift.labelling.database import DATABASE_FILE
from sentsift.labelling.models import Plan
from sentsift.labelling.project import Project, start_project
from sentsift.service.errors import NotFoundError
from sentsift.service.live_bank import LiveBank

OPEN_PROJECTS = 8
"""So many are kept ready, with the keys of their exclusions."""


class Projects:
    """With no folder, there are none: answers must not lie in a cache."""

    def __init__(self, folder: Path | None, bank: LiveBank) -> None:
        self._folder = folder
        self._bank = bank
        self._opened = lru_cache(OPEN_PROJECTS)(self._open)
        if folder is not None:
            folder.mkdir(parents=True, exist_ok=True)

    @property
    def are_kept(self) -> bool:
        return self._folder is not None

    def names(self) -> list[str]:
        found = [] if self._folder is None else self._folder.glob(f"*/{DATABASE_FILE}")
        return sorted(path.parent.name for path in found if re.fullmatch(PROJECT_NAME, path.parent.name))

    def start(self, name: str, plan: Plan) -> Project:
        try:
            start_project(self._path(name), name, plan, self._bank.current())
        except OSError as error:
            raise SentsiftError(f"The project cannot be stored ({error.strerror}). Tell the operator.") from None
        return self.get(name)

    def get(self, name: str) -> Project:
        try:
            inode = (self._path(name) / DATABASE_FILE).stat().st_ino
        except OSError:
            raise NotFoundError(f'The service has no labelling project "{name}". Start it first.') from None
        return self._opened(name, inode)

    def _open(self, name: str, _inode: int) -> Project:
        """The inode tells a project from an earlier one of that name, which the operator has deleted."""
        return Project(self._path(name), name, self._bank.current)

    def _path(self, name: str) -> Path:
        if self._folder is None:
            raise InputError("This service keeps no labelling projects. Ask its operator to pass serve --projects DIR.")
        return self._folder / name
