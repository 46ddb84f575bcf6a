"""A service's selections, as candidates for a teacher on this machine."""

from collections.abc import Callable
from dataclasses import replace

from sentsift.selection.contents import SelectionContents
from sentsift.selection.request import Request
from sentsift.selection.retrieval.perplexity import TRIAL_ROWS


class ServiceSearch:
    """Has a service check a request when it is made, and can then be asked for selections of several sizes.

    It is to a client what `BankSearch` is to a bank. `ask` sends one request to the service.
    """

    def __init__(self, ask: Callable[[Request], SelectionContents], request: Request) -> None:
        self._ask = ask
        untaught = request.without_teacher()
        # A first, small selection refuses an unusable request before a teacher is trained. It also lets the mode auto
        # choose once for all later sizes, on as many rows as a bank would try.
        trial_size = min(request.size or 1, TRIAL_ROWS) if request.chooses_mode else 1
        trial = ask(_of_size(untaught, trial_size))
        self.usable_examples = trial.summary.examples
        self._choice = trial.summary.auto
        self._request = untaught.model_copy(update={"mode": trial.summary.mode})

    def find(self, size: int | None) -> SelectionContents:
        """Select so many rows, or with no size the union of the examples' neighbours."""
        found = self._ask(self._request if size is None else _of_size(self._request, size))
        return replace(found, summary=found.summary.model_copy(update={"auto": self._choice}))


def _of_size(request: Request, size: int) -> Request:
    return request.model_copy(update={"size": size, "neighbours": None})
