"""The object through which Python programs work on a labelling project."""

import getpass
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict, Unpack

import pyarrow as pa

from sentsift.corpus.io.write import check_destination, write_rows
from sentsift.corpus.options import ExclusionKeywords
from sentsift.devices import Device
from sentsift.errors import InputError, counted, warn
from sentsift.files import StrPath, printable
from sentsift.labelling.answers import Spellings
from sentsift.labelling.backend import ProjectBackend
from sentsift.labelling.database import new_batch_key
from sentsift.labelling.exchange.batches import as_dicts, check_batch_destination, write_batch
from sentsift.labelling.exchange.returns import read_answers, suggestions_in
from sentsift.labelling.exchange.sheets import has_added_sheet
from sentsift.labelling.local_bank import NewestStore, bank_of
from sentsift.labelling.models import MAX_BATCH, OTHER, Added, BatchRequest, LabellingStatus, Submission, Wanted
from sentsift.labelling.plans import read_plan
from sentsift.labelling.project import Project, start_project
from sentsift.options import one_or_many
from sentsift.selection.bank import Bank
from sentsift.selection.teachers.options import LlmKeywords, LlmOptions
from sentsift.selection.teachers.protocol import name_of

MAX_ASKED = 100_000


class WantedKeywords(TypedDict, total=False):
    """The fields of `Wanted`, as keyword arguments."""

    label: str | Sequence[str]
    min_confidence: float | None
    precision: float | None
    answered: bool
    exact: bool


class Labelling:
    """A project that finds every row of some kinds in a bank, by asking about a few well-chosen ones.

    Get one from `Labelling.start` or `Labelling.open`, or from a `Client`. Threads and processes may share a project.

    Example:
        >>> project = sentsift.Labelling.start("bank", ["Cookba cookde cookfi.", "Cookgo cookku."], "cooking")
        >>> batch = project.next(20)
        >>> project.add({row["id"]: "match" if "cook" in row["text"].lower() else "other" for row in batch}).added
        20
    """

    def __init__(self, backend: ProjectBackend) -> None:
        self._backend = backend

    def __repr__(self) -> str:
        return f"<Labelling {self._backend.name}>"

    @classmethod
    def start(
        cls,
        bank: Bank | StrPath,
        examples: object,
        out: StrPath,
        *,
        exclude: object = None,
        label_names: object = None,
        seed: int = 0,
        **options: Unpack[ExclusionKeywords],
    ) -> "Labelling":
        """Start a project. The same call opens it again.

        Args:
            bank: A `Bank`, or its path. The project follows it through appends, removals and a reindex.
            examples: Given as in `Bank.select`. Those with no labels stand for one, "match". It may be None if there
                are `label_names`.
            out: A new or empty folder.
            exclude: Texts, such as the test set. No row that copies or quotes one is asked about or found.
            label_names: Names and perhaps descriptions, as in `Bank.select`.
            seed: For the rows that are drawn at random.
            **options: `text_field`, `label_field` and the like, which say how to read files.

        Returns:
            The project.

        Example:
            >>> sentsift.Labelling.start("bank", "train.jsonl", "topics").labels
            ['cook', 'sail']
        """
        newest = NewestStore(bank)
        start_project(Path(out), printable(out), read_plan(examples, exclude, label_names, seed, options), newest())
        return cls(Project(Path(out), printable(out), newest))

    @classmethod
    def open(cls, path: StrPath, bank: Bank | StrPath | None = None) -> "Labelling":
        """Open a project.

        Args:
            path: Its folder.
            bank: Its bank, if that has moved, or is to be opened with options of its own.

        Returns:
            The project.

        Example:
            >>> _ = sentsift.Labelling.start("bank", "train.jsonl", "topics")
            >>> sentsift.Labelling.open("topics")
            <Labelling topics>
        """
        return cls(Project(Path(path), printable(path), NewestStore(bank_of(Path(path)) if bank is None else bank)))

    @property
    def labels(self) -> list[str]:
        """What an answer may be, beside "other"."""
        return list(self._backend.outline().labels)

    def next(
        self, size: int = 20, *, out: StrPath | None = None, again: bool = False, review: bool = False
    ) -> list[dict[str, Any]]:
        """Choose the rows whose answers would help most. None has been asked before.

        Args:
            size: How many rows. Small batches teach more for each answer.
            out: A file for them: .xlsx, .csv, .jsonl, or .json for Label Studio, with its configuration as .xml.
            again: In place of new rows, give those of earlier batches that have no answer yet.
            review: In place of new rows, give those that only a model has answered.

        Returns:
            Dicts of `id`, `text`, `suggestion` and an empty `label`. Fill that in, and pass them to `add`.

        Example:
            >>> project = sentsift.Labelling.start("bank", "train.jsonl", "topics")
            >>> list(project.next(10, out="batch.xlsx")[0])
            ['id', 'text', 'suggestion', 'label']
        """
        request = BatchRequest(size=size, again=again, review=review, key=new_batch_key())
        if out is not None:
            check_batch_destination(Path(out))
            self._check_no_answer_is_overwritten(Path(out))
        rows = self._backend.next(request).rows
        if len(rows) < size and not (again or review):
            warn(f"Only {counted(len(rows), 'row')} of the bank could still be asked about.")
        if out is not None:
            write_batch(Path(out), rows, [*self.labels, OTHER])
        return as_dicts(rows)

    def add(
        self, answers: object, *, by: str | None = None, overrule: bool = False, encoding: str | None = None
    ) -> Added:
        """Store a person's answers: all of them, or none if any is wrong. Adding them again changes nothing.

        Args:
            answers: A batch with its labels filled in, as a path, dicts or a table, or a dict from id to label. An
                answer is a label, "other", or empty to skip the row.
            by: Who answered. By default, the user's login name.
            overrule: Replace a person's earlier answers that differ. Without it, those are an error.
            encoding: That of a file, if it is not UTF-8.

        Returns:
            How many rows were `added`, `changed`, `confirmed`, `unchanged`, `outdated` and `skipped`.

        Example:
            >>> project = sentsift.Labelling.start("bank", "train.jsonl", "topics")
            >>> row = project.next(1)[0]
            >>> project.add({row["id"]: "other"}, by="reviewer-1").added
            1
        """
        submission = Submission(answers=tuple(read_answers(answers, encoding)), by=by or _login(), overrule=overrule)
        added = self._backend.add(submission)
        if not any(answer.label for answer in submission.answers):
            warn('No row has an answer. They go in the column "label" of the first sheet. A suggestion is no answer.')
        if added.outdated:
            warn(f"Of these, {counted(added.outdated, 'answer')} had been overruled. To restore such, pass --overrule.")
        return added

    def ask(
        self,
        teacher: object,
        size: int = 100,
        *,
        teacher_label: str | Sequence[str] = (),
        device: Device = "auto",
        **options: Unpack[LlmKeywords],
    ) -> Added:
        """Let a teacher answer in a person's place. Its answers are marked as a model's, and a person's overrule them.

        Args:
            teacher: As in `Bank.select`, such as "llm:MODEL", or a function from texts to labels. It runs here.
            size: How many rows to ask it about, in several rounds.
            teacher_label: The project's name, or "other", for each of a saved model's labels.
            device: "auto", "cpu" or "cuda".
            **options: `llm_url` and the like, for "llm:MODEL".

        Returns:
            As for `add`. A row on which it abstained is skipped.

        Example:
            >>> project = sentsift.Labelling.start("bank", ["Cookba cookde cookfi."], "cooking")
            >>> project.ask(lambda texts: ["match" if "cook" in text.lower() else "other" for text in texts], 40).added
            40
        """
        from sentsift.labelling.stand_in import let_answer, make_stand_in  # It needs a teacher's libraries.

        if isinstance(size, bool) or not isinstance(size, int) or not 1 <= size <= MAX_ASKED:
            raise InputError(f"--size is {size!r}. Give a whole number from 1 to {MAX_ASKED:,}.")
        llm = LlmOptions.from_keywords(options)
        LlmOptions(llm_url=llm.llm_url).check_teacher(teacher)  # Here `max_calls` bounds any teacher.
        stand_in = make_stand_in(self._backend, teacher, one_or_many(teacher_label), llm, device)
        return let_answer(self._backend, stand_in, name_of(teacher)[:100], min(size, llm.max_calls or size))

    def status(self, *, plot: StrPath | None = None) -> LabellingStatus:
        """Estimate how many rows of each label the bank holds, how good the result is, and whether to go on.

        Args:
            plot: A .png, .svg or .pdf file in which to draw the learning curve and the counts.

        Returns:
            What `sentsift label status --json` prints, as an object.

        Example:
            >>> status = sentsift.Labelling.start("bank", "train.jsonl", "topics").status()
            >>> total = status.labels["cook"].total
            >>> total.low <= total.estimate <= total.high
            True
        """
        status = self._backend.status()
        if plot is not None:
            from sentsift.labelling.plot import plot_status  # Matplotlib is slow to load.

            plot_status(status, Path(plot))
        return status

    def found(self, **options: Unpack[WantedKeywords]) -> pa.Table:
        """Fetch all rows that were answered with a label, and then those that are predicted to have one, surest first.

        Args:
            **options: Those of `sentsift label export`: `label`, `min_confidence`, `precision`, `answered`, `exact`.

        Returns:
            A table of `id`, `text`, `label`, `confidence`, `answered`, `source` and `line`. Near-copies are all there.

        Example:
            >>> project = sentsift.Labelling.start("bank", "train.jsonl", "topics")
            >>> set(project.found(label="cook")["label"].to_pylist())
            {'cook'}
        """
        found = self._backend.found(Wanted.from_keywords(options))
        return pa.concat_tables([found.schema.empty_table(), *found.tables])

    def export(self, out: StrPath, **options: Unpack[WantedKeywords]) -> dict[str, int]:
        """Write the rows that `found` gives.

        Args:
            out: A name that ends in .parquet, .jsonl, .csv or .txt.
            **options: As for `found`.

        Returns:
            How many rows each label has.

        Example:
            >>> list(sentsift.Labelling.start("bank", "train.jsonl", "topics").export("found.parquet"))
            ['cook', 'sail']
        """
        wanted = Wanted.from_keywords(options)
        check_destination(Path(out))
        found = self._backend.found(wanted)
        write_rows(Path(out), found.schema, found.tables)
        return found.counts

    def training_rows(self) -> list[dict[str, str]]:
        """Gather the examples and the answers, with those that are "other".

        Returns:
            Dicts of `text` and `label`, which `sentsift.train` takes as they are.

        Example:
            >>> len(sentsift.Labelling.start("bank", "train.jsonl", "topics").training_rows())
            20
        """
        examples = [example.model_dump() for example in self._backend.outline().examples]
        return [*examples, *self.found(answered=True).select(["text", "label"]).to_pylist()]

    def _check_no_answer_is_overwritten(self, path: Path) -> None:
        if not path.is_file() or path.stat().st_size == 0:
            return
        with suppress(InputError):  # What cannot be read or added may hold answers all the same.
            filled_in = tuple(answer for answer in read_answers(path) if answer.label)
            trial = self._backend.add(Submission(answers=filled_in, by=_login(), dry_run=True))
            has_new_answers = trial.added + trial.changed + trial.confirmed > 0
            if not (has_new_answers or has_added_sheet(path) or self._has_changed_suggestion(path)):
                return
        raise InputError(
            f"{path} may hold answers that the project lacks, and would be overwritten. "
            "Add them first, or delete it, or name another file."
        )

    def _has_changed_suggestion(self, path: Path) -> bool:
        """Whether someone has typed over the suggestion of a row that has no answer."""
        in_file = suggestions_in(path)
        spellings = Spellings([*self.labels, OTHER])
        waiting = self._backend.next(BatchRequest(size=MAX_BATCH, again=True)).rows
        return any(spellings.label_of(in_file[row.id]) != row.suggestion for row in waiting if row.id in in_file)


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # as in a container whose user has no name
        return "unknown"
