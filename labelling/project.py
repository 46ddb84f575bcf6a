"""A project on this machine: its database, joined to its bank as that now stands."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from filelock import FileLock

from sentsift.arrays import Floats, Mask
from sentsift.corpus.text.copies import Copies
from sentsift.errors import BankError, InputError
from sentsift.indexer.storage.store import Store
from sentsift.labelling.answers import Spellings, check_texts, standing, to_store
from sentsift.labelling.backend import FoundRows
from sentsift.labelling.database import DATABASE_FILE, Database, StoredAnswer, StoredQuestion, new_batch_key
from sentsift.labelling.learning.calibration import Calibration
from sentsift.labelling.learning.found import Predictions, predictions_of, thresholds_for_precision
from sentsift.labelling.learning.frame import Frame
from sentsift.labelling.learning.knowledge import Evidence, Knowledge
from sentsift.labelling.learning.questions import choose_questions
from sentsift.labelling.models import (
    OTHER,
    Added,
    Batch,
    BatchRequest,
    BatchRow,
    LabellingStatus,
    Outline,
    Plan,
    Submission,
    Wanted,
)
from sentsift.labelling.plans import outline_of, redacted, with_names_as_examples
from sentsift.labelling.status import status_of
from sentsift.selection.bank import Bank
from sentsift.selection.origin import batches_of
from sentsift.selection.record import BankPlace, text_checksums
from sentsift.selection.retrieval.blocklist import RowBlocklist
from sentsift.selection.rows import RESERVED, Rows

LOCK_FILE = ".lock"


def start_project(folder: Path, name: str, plan: Plan, store: Store) -> None:
    """Make a project in a new or empty folder. One that was started from the same plan is left as it is."""
    outline_of(plan)  # This refuses a plan with nothing to look for.
    if store.manifest.redacted:
        plan = redacted(plan)
    is_project = (folder / DATABASE_FILE).exists()
    if folder.is_file() or (not is_project and any(folder.glob("[!.]*"))):
        raise InputError(f"{name} is there already, and is no labelling project. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / LOCK_FILE):
        if not (folder / DATABASE_FILE).exists():
            Database.create(folder, plan, BankPlace.seen_from(store.folder, folder))
    with Database(folder, name).transaction() as tables:
        if tables.plan().model_dump() != plan.model_dump():
            raise InputError(f"{name} is a project that started from other examples or options. Choose another name.")


@dataclass(frozen=True)
class _State:
    """A project at one moment, without the rows that have been removed from its bank."""

    store: Store
    questions: list[StoredQuestion]
    texts: dict[int, str]
    """Of the rows that were asked about."""
    answers: dict[int, StoredAnswer]

    @property
    def waiting(self) -> list[StoredQuestion]:
        return [question for question in self.questions if question.id not in self.answers]

    def batch_of(self, questions: list[StoredQuestion]) -> Batch:
        rows = [
            BatchRow(id=row.id, text=self.texts[row.id], suggestion=row.suggestion, confidence=row.confidence)
            for row in questions
        ]
        return Batch(rows=rows)


class _ExportedRows(Rows):
    reserved = RESERVED | {"answered"}


class Project:
    """`ProjectBackend` says what each method does. Threads and processes may work on one project at once.

    Args:
        folder: The project's.
        name: What messages call it.
        current_store: Gives its bank's newest generation.
    """

    def __init__(self, folder: Path, name: str, current_store: Callable[[], Store]) -> None:
        self.name = name
        self._lock_path = folder.absolute() / LOCK_FILE
        self._database = Database(folder, name)
        self._current_store = current_store
        with self._database.transaction() as tables:
            self._plan = tables.plan()
        self._outline = outline_of(self._plan)
        self._choices = [*self._outline.labels, OTHER]
        self._examples = with_names_as_examples(self._outline)

    def bank(self) -> Bank:
        return Bank(self._current_store())

    def outline(self) -> Outline:
        return self._outline

    def next(self, request: BatchRequest) -> Batch:
        if request.again or request.review:
            state = self._state()
            return state.batch_of((state.waiting if request.again else _to_review(state))[: request.size])
        with FileLock(self._lock_path):  # or two people at once would be given the same rows
            state = self._state()
            if repeated := [question for question in state.questions if question.batch == request.key]:
                return state.batch_of(repeated)
            questions = self._new_questions(state, request.size, request.key or new_batch_key())
            with self._database.transaction(writes=True) as tables:
                tables.add_questions(questions)
        return self._state().batch_of(questions)

    def add(self, submission: Submission) -> Added:
        if any(answer.text for answer in submission.answers):
            check_texts(submission.answers, self._state().texts)
        with self._database.transaction(writes=True) as tables:
            asked = {question.id for question in tables.questions()}
            new_answers, added = to_store(submission, self._choices, asked, tables.answers())
            tables.add_answers([] if submission.dry_run else new_answers)
        return added

    def withdraw(self, row_id: int, who: str) -> None:
        """Undo what one person has said of a row."""
        with self._database.transaction(writes=True) as tables:
            tables.delete_answers(row_id, who)

    def status(self) -> LabellingStatus:
        state = self._state()
        knowledge = self._knowledge(state)
        by_model = sum(answer.is_model for answer in state.answers.values())
        return status_of(knowledge, self._frame(knowledge), self._outline.labels, by_model, len(state.waiting))

    def found(self, wanted: Wanted) -> FoundRows:
        state = self._state()
        is_wanted = self._wanted_labels(wanted)
        evidence = self._evidence(state)
        ids = evidence.ids[is_wanted[evidence.labels]]
        labels = evidence.labels[is_wanted[evidence.labels]]
        answered_count = len(ids)
        confidences = np.ones(answered_count)
        if not wanted.answered:
            predicted, predicted_confidences = self._predictions(state, wanted, is_wanted[:-1])
            order = np.lexsort((predicted.ids, -predicted.margins))
            ids = np.concatenate([ids, predicted.ids[order]])
            labels = np.concatenate([labels, predicted.labels[order]])
            confidences = np.concatenate([confidences, predicted_confidences[order].astype(float).round(4)])

        rows = _ExportedRows(state.store)
        columns = {
            "label": pa.array(self._choices).take(labels),
            "confidence": pa.array(confidences),
            "answered": pa.array(np.arange(len(ids)) < answered_count),
        }

        def table(part: slice) -> pa.Table:
            own = {name: column[part] for name, column in columns.items()}
            texts = pa.array(rows.texts(ids[part]), pa.string())
            return pa.table({"id": ids[part], "text": texts, **own, **rows.provenance(ids[part])})

        counts = np.bincount(labels, minlength=len(self._choices)).tolist()
        by_label = {label: count for label, count, shown in zip(self._choices, counts, is_wanted, strict=True) if shown}
        tables: Iterator[pa.Table] = map(table, batches_of(rows, ids))
        return FoundRows(table(slice(0, 0)).schema, tables, by_label)

    def _state(self) -> _State:
        store = self._current_store()
        with self._database.transaction() as tables:
            questions = tables.questions()
            answers = standing(tables.answers())
        ids = np.array([question.id for question in questions], np.int64)
        if len(ids) > 0 and ids.max() >= store.manifest.next_id:
            raise self._wrong_bank()
        is_removed = store.removed.contains(ids)
        kept = [question for question, removed in zip(questions, is_removed, strict=True) if not removed]
        texts = store.texts(ids[~is_removed])
        if any(row.checksum not in (checksum, None) for row, checksum in zip(kept, text_checksums(texts), strict=True)):
            raise self._wrong_bank()

        gone = [row.id for row, removed in zip(questions, is_removed, strict=True) if removed and row.checksum]
        if gone:
            with self._database.transaction(writes=True) as tables:
                tables.erase_checksums(gone)
        by_id = {question.id: text for question, text in zip(kept, texts, strict=True)}
        return _State(store, kept, by_id, {row: answer for row, answer in answers.items() if row in by_id})

    def _wrong_bank(self) -> BankError:
        return BankError(
            f"The bank does not hold the rows that {self.name} asked about. Name its own bank with --bank."
        )

    def _evidence(self, state: _State) -> Evidence:
        places = {label: place for place, label in enumerate(self._choices)}
        drawn = {question.id for question in state.questions if question.reason == "drawn"}
        return Evidence(
            label_count=len(self._outline.labels),
            example_texts=[example.text for example in self._examples],
            example_labels=np.array([places[example.label or ""] for example in self._examples], np.int64),
            ids=np.array(list(state.answers), np.int64),
            labels=np.array([places[answer.label] for answer in state.answers.values()], np.int64),
            was_drawn=np.array([row in drawn for row in state.answers], bool),
        )

    def _knowledge(self, state: _State) -> Knowledge:
        return Knowledge(state.store, self._evidence(state), self._plan.seed)

    def _frame(self, knowledge: Knowledge, least_rows: int = 0) -> Frame:
        return Frame.of(knowledge, self._excluded, salt=len(knowledge.evidence.ids), least_rows=least_rows)

    @cached_property
    def _excluded(self) -> RowBlocklist | None:
        if not self._plan.exclude:
            return None
        return RowBlocklist([], self._plan.exclude, self._current_store().manifest, has_parts=False)

    def _new_questions(self, state: _State, size: int, batch: str) -> list[StoredQuestion]:
        knowledge = self._knowledge(state)
        frame = self._frame(knowledge, least_rows=2 * (size + len(state.waiting)))
        asked = Copies([*knowledge.evidence.example_texts, *state.texts.values()])
        chance = np.random.default_rng([self._plan.seed, len(state.questions)])
        chosen = choose_questions(knowledge, frame, asked, size, chance)

        checksums = text_checksums(state.store.texts(np.array([question.id for question in chosen], np.int64)))
        confidences = Calibration.of(knowledge).confidences(np.array([question.margin for question in chosen]))
        return [
            StoredQuestion(row.id, checksum, row.reason, self._choices[row.suggestion], round(confidence, 4), batch)
            for row, checksum, confidence in zip(chosen, checksums, confidences.tolist(), strict=True)
        ]

    def _wanted_labels(self, wanted: Wanted) -> Mask:
        """(labels + 1,)"""
        allowed = self._choices if wanted.answered else self._outline.labels
        spellings = Spellings(allowed)
        for typed in wanted.label:
            if spellings.label_of(typed) is None:
                raise InputError(spellings.complaint(typed))
        labels = set(map(spellings.label_of, wanted.label)) or set(allowed)
        return np.array([label in labels for label in self._choices])

    def _predictions(self, state: _State, wanted: Wanted, is_wanted: Mask) -> tuple[Predictions, Floats]:
        """With the confidence of each."""
        knowledge = self._knowledge(state)
        calibration = Calibration.of(knowledge)
        if wanted.precision is None:
            thresholds = np.full(len(is_wanted), calibration.margin_at(wanted.min_confidence or 0.5))
        else:
            thresholds = thresholds_for_precision(knowledge, self._frame(knowledge), calibration, wanted.precision)
        predicted = predictions_of(knowledge, self._excluded, np.where(is_wanted, thresholds, np.inf), wanted.exact)
        return predicted, calibration.confidences(predicted.margins)


def _to_review(state: _State) -> list[StoredQuestion]:
    """The rows that only a model has answered. First come those where our own had suggested something else."""
    rows = [(row, answer) for row in state.questions if (answer := state.answers.get(row.id)) and answer.is_model]
    rows.sort(key=lambda pair: pair[0].suggestion == pair[1].label)
    return [
        row if row.suggestion == answer.label else row._replace(suggestion=answer.label, confidence=1 - row.confidence)
        for row, answer in rows
    ]
