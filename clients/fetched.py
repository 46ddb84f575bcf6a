"""Rows that a service sent, as a `Selection` like the library's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Ints, Mask
from sentsift.clients.wire import Selected
from sentsift.indexer.storage.summaries import BankStamp
from sentsift.selection.contents import SelectionContents
from sentsift.selection.labelled import labels_of
from sentsift.selection.picks import Picks
from sentsift.selection.request import Request
from sentsift.selection.result import Selection
from sentsift.selection.retrieval.perplexity import TRIAL_ROWS
from sentsift.selection.retrieval.retrieval import Candidates
from sentsift.selection.select import outcome, size_of
from sentsift.selection.task import redacted
from sentsift.selection.teachers.protocol import MatchedTeacher
from sentsift.selection.teachers.pseudo_labels import PseudoLabels, teach

_COMPUTED = {"id", "text", "score", "query_label", "label", "confidence", "probabilities"}
_NO_TEACHER = {"teacher": None, "teacher_label": (), "keep": "confident", "pool": None, "min_confidence": None}


class Fetched:
    """An `Origin` that holds its rows in memory."""

    batch = 2000

    def __init__(self, url: str, stamp: BankStamp, table: pa.Table, documents: bool) -> None:
        self.bank, self._stamp, self._documents = url, stamp, documents
        # Taking from many chunks joins them each time.
        columns = {name: table[name] for name in table.schema.names if name not in _COMPUTED or name == "text"}
        self._kinds = {name: column.type for name, column in columns.items()}
        self._columns = {
            name: (column.cast(pa.large_string()) if column.type == pa.string() else column).combine_chunks()
            for name, column in columns.items()
        }
        ids = table["id"].to_numpy()
        self._order = np.argsort(ids)
        self._ids = ids[self._order]

    def stamp(self) -> BankStamp:
        return self._stamp

    def inputs(self) -> set[str]:
        return set()

    def has(self, ids: Ints) -> bool:
        return bool(np.isin(ids, self._ids).all())

    def texts(self, ids: Ints) -> list[str]:
        return list(self._column("text", ids).to_pylist())

    def lost_text(self, ids: Ints) -> Mask:
        emptied: Mask = np.asarray(pc.equal(self._column("text", ids), ""))
        return emptied | (self._documents and self._stamp.removed > 0)

    def provenance(self, ids: Ints) -> dict[str, pa.Array]:
        return {name: self._column(name, ids) for name in self._columns if name != "text"}

    def _column(self, name: str, ids: Ints) -> pa.Array:
        return self._columns[name].take(self._order[np.searchsorted(self._ids, ids)]).cast(self._kinds[name])


@dataclass(frozen=True)
class Answered:
    """A service's answer, taken apart."""

    about: Selected
    rows: Fetched
    picks: Picks
    labels: list[str]
    added: list[int]
    pseudo: PseudoLabels | None

    @classmethod
    def of(cls, url: str, about: Selected, table: pa.Table, documents: bool) -> "Answered":
        examples, table = table[: about.summary.added_examples], table[about.summary.added_examples :]
        labels = sorted(pc.unique(table["query_label"]).drop_null().to_pylist())
        groups = pc.index_in(table["query_label"], pa.array(labels, pa.string())).fill_null(-1)
        picks = Picks(table["id"].to_numpy(), np.asarray(table["score"], np.float32), np.asarray(groups, np.int64))
        pseudo = None
        if about.summary.teacher:
            column = table["probabilities"]
            pseudo = PseudoLabels([field.name for field in column.type], np.column_stack(column.flatten()))
        added = (examples["line"].to_numpy() - 1).tolist()
        return cls(about, Fetched(url, about.bank, table, documents), picks, labels, added, pseudo)

    def selection(self, request: Request) -> Selection:
        request = redacted(request) if self.about.bank.redacted else request
        return Selection(
            SelectionContents(self.rows, request, self.about.summary, self.picks, self.labels, self.added, self.pseudo)
        )


def taught_here(ask: Callable[[Request], Answered], request: Request, get_teacher: Callable[[], object]) -> Selection:
    """The service finds the candidates, and a teacher on this machine labels them."""
    plain = request.model_copy(update=_NO_TEACHER)
    if request.mode in ("all-average", "random"):  # there, equal shares are of the teacher's labels alone
        plain = plain.model_copy(update={"shares": "examples"})

    def sized(size: int | None) -> Request:
        return plain.model_copy(update={"size": size, "neighbours": None}) if size else plain

    # A request that cannot be used is refused before a teacher is trained, and auto chooses once.
    latest = ask(sized(min(request.size or 1, TRIAL_ROWS) if request.mode == "auto" else 1))
    choice, plain = latest.about.summary.auto, plain.model_copy(update={"mode": latest.about.summary.mode})

    def find(size: int | None) -> Candidates:
        nonlocal latest
        latest = ask(sized(size))
        return Candidates(latest.picks, latest.about.summary.removed, latest.about.summary.warnings)

    size = size_of(request, latest.about.summary.examples)
    teacher = MatchedTeacher.of(get_teacher(), labels_of(request.examples), request.teacher_label)
    taught = teach(find, size, teacher, lambda ids: latest.rows.texts(ids), request)
    bank = latest.about.bank
    fields = outcome(request, size, taught.found, taught, bank.rows) | {"warnings": taught.found.notes, "auto": choice}
    about = Selected(summary=latest.about.summary.model_copy(update=fields), bank=bank)
    return Answered(about, latest.rows, taught.found.picks, latest.labels, latest.added, taught.pseudo).selection(
        request
    )
