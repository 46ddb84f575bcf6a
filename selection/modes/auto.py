"""The mode auto, which stands for whichever other mode does best in a trial. `retrieval/auto.py` holds the trial."""

from sentsift.arrays import Ints
from sentsift.errors import InputError
from sentsift.selection.modes.base import Mode
from sentsift.selection.modes.queries import Queries


class Auto(Mode):
    description = "Tries each mode on a part of the examples, and keeps the one that fits the rest best."

    def queries(self, quotas: Ints) -> Queries:
        """A selection replaces auto before it searches. Only a summary that was written by hand can lead here."""
        raise InputError("The mode auto has no queries of its own. In a summary, name the mode that it chose.")
