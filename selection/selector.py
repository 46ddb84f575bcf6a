"""The public methods that a bank and a service's client share."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from sentsift.corpus.options import ExampleKeywords, ExampleOptions, ExclusionKeywords, ExclusionOptions
from sentsift.devices import Device
from sentsift.errors import InputError, warn
from sentsift.files import StrPath
from sentsift.indexer.storage.summaries import BankInfo
from sentsift.selection.arguments import ReadRequest, read_request, with_marks_read
from sentsift.selection.backend import Backend, TeacherLoader
from sentsift.selection.inputs import read_exclusions, read_texts
from sentsift.selection.label_names import LabelNames
from sentsift.selection.modes.table import MODES
from sentsift.selection.record import Record
from sentsift.selection.replay import replay_record
from sentsift.selection.report.model import Report
from sentsift.selection.report.subject import subject_of
from sentsift.selection.request import Request, RequestKeywords
from sentsift.selection.result import Selection
from sentsift.selection.teachers.options import LlmKeywords, LlmOptions
from sentsift.selection.teachers.protocol import Teacher, name_of
from sentsift.selection.training_data import labels_of


class ExportKeywords(RequestKeywords, ExclusionKeywords, total=False):
    """What to select, and how to read the examples."""


class SelectKeywords(ExportKeywords, LlmKeywords, total=False):
    """The options of `select`, which may also make a teacher on this machine."""

    label_names: Any


class Selector:
    """The base of `Bank` and `Client`. It reads and checks the arguments, and leaves the work to a `Backend`."""

    backend: Backend
    """For sentsift's other packages. It is no part of the public interface."""

    def select(
        self,
        examples: object,
        size: int | None = None,
        *,
        exclude: object = None,
        teacher: object = None,
        **options: Unpack[SelectKeywords],
    ) -> Selection:
        """Select exactly `size` rows that look like the examples, or fewer with a warning that says why.

        Args:
            examples: A path, a table, or a list of texts, of (text, label) pairs or of dicts. It may also be a whole
                `Request`, beside which only `teacher` may be given.
            size: How many rows to select. Leave it out if you give `tokens` or `neighbours`.
            exclude: Texts that no row may copy or quote, such as the test set. They are given like the examples.
            teacher: What labels the rows. It is any name that `--teacher` takes, such as "head", "ngram" or a saved
                model's folder; or a `Teacher`, a fitted scikit-learn pipeline, or a function from a list of texts to
                their probabilities. A teacher that a client's service lists runs there, and any other runs here.
            **options: The other fields of `Request`, such as `mode`, `source` and `min_words`. `text_field`,
                `label_field`, `exclude_text_field`, `no_header`, `format` and `encoding` say how to read files.
                `label_names` join the examples, or stand in for them if those are None.
                `llm_url` and `max_calls` are for the teacher "llm:MODEL".

        Returns:
            The rows, best first.

        Example:
            >>> bank = sentsift.Bank.open("bank")
            >>> selection = bank.select("train.jsonl", size=100, exclude="test.jsonl", min_words=6)
            >>> selection.summary.labels
            {'cook': 50, 'sail': 50}
            >>> bank.select("train.jsonl", size=10, teacher="ngram").schema.names[-3:]
            ['label', 'confidence', 'probabilities']
        """
        prepared = prepare(self.backend, examples, size, exclude, {"teacher": teacher, **options}, self.backend.device)
        selection = self.backend.select(prepared.request, prepared.get_teacher)
        warn(selection.summary.notices())
        return selection

    def replay(self, manifest: StrPath, *, skip_removed: bool = False) -> Selection:
        """Fetch an export's rows again from this bank, without searching.

        Args:
            manifest: The manifest that `Selection.write` left, or the file beside which it lies.
            skip_removed: Leave out, with a warning, rows that have been removed from the bank since.

        Returns:
            The selection that was written.

        Raises:
            BankError: The export is of another bank, or rows were removed and `skip_removed` is off.

        Example:
            >>> bank = sentsift.Bank.open("bank")
            >>> manifest = bank.select("train.jsonl", size=10).write("selected.txt")
            >>> len(bank.replay(manifest))
            10
        """
        record = Record.read(Path(manifest))
        return Selection(replay_record(record, self.backend.origin(record), skip_removed))

    def report(self, selection: Selection, test: object = None, **options: Unpack[ExampleKeywords]) -> Report:
        """Describe a selection of this bank, beside a random one.

        Args:
            selection: What `select` or `replay` returned.
            test: Texts on which to measure how well the rows fit, given like the examples of `select`. By default,
                some of the examples are held back for that.
            **options: `text_field`, `label_field`, `format` and `encoding`, which say how to read `test`.

        Returns:
            What `sentsift report --json` prints, as an object. Its `write(path)` makes the HTML page.

        Example:
            >>> bank = sentsift.Bank.open("bank")
            >>> report = bank.report(bank.select("train.jsonl", size=50), test="test.jsonl")
            >>> report.write("report.html")
        """
        test_texts = read_texts(test, ExampleOptions.from_keywords(options), "test")
        return self.backend.report(subject_of(selection, test_texts))

    def info(self) -> BankInfo:
        """Describe the bank's size, encoder, index and sources.

        Returns:
            What `sentsift info --json` prints, as an object.

        Example:
            >>> info = sentsift.Bank.open("bank").info()
            >>> info.rows, len(info.sources)
            (24000, 4)
        """
        return self.backend.info()


def request_of(
    examples: object, size: int | None, exclude: object, teacher: object, options: Mapping[str, object]
) -> Request:
    """Return the request that the arguments of `select` stand for. Of the teacher, it holds only the name."""
    return _read(examples, size, exclude, teacher, options).request


def _read(
    examples: object, size: int | None, exclude: object, teacher: object, options: Mapping[str, object]
) -> ReadRequest:
    teacher_field = {} if teacher is None else {"teacher": name_of(teacher)}
    if not isinstance(examples, Request):
        return read_request(examples, exclude, {"size": size, **teacher_field, **options})
    if size is not None or exclude is not None or options:
        raise InputError("A Request is complete as it is. Put the other arguments into it.")
    return ReadRequest(examples.model_copy(update=teacher_field), [])


class PreparedSelection(NamedTuple):
    """What a backend is given."""

    request: Request
    get_teacher: TeacherLoader | None
    """None means that there is no teacher, or that a service runs it."""


def prepare(
    backend: Backend, examples: object, size: int | None, exclude: object, options: Mapping[str, Any], device: Device
) -> PreparedSelection:
    """Read the arguments of `select`, with `teacher` among the options. A teacher loaded here runs on `device`."""
    llm, remaining = LlmOptions.split_from(options)
    teacher = remaining.pop("teacher", None)
    names = LabelNames.read(remaining.pop("label_names", None), remaining.get("encoding"))
    if examples is None:
        named = _request_of_names(names, size, exclude, teacher, remaining)
        # The rows that are found serve for searching alone. The teacher learns from the names.
        get_teacher = _teacher_loader(backend, named, teacher, names, llm, device)
        return PreparedSelection(_with_found_examples(backend, named, device), get_teacher)

    request, class_names = _read(examples, size, exclude, teacher, remaining)
    if names:
        names = names.spelt_like(labels_of(request.examples), class_names)
        request = request.model_copy(update={"examples": (*request.examples, *names.as_examples())})
    get_teacher = _teacher_loader(backend, request, teacher, names, llm, device)
    if get_teacher is None or not class_names or request.teacher_label:
        return PreparedSelection(request, get_teacher)
    return PreparedSelection(request, partial(_with_named_classes, get_teacher, request, class_names))


def _with_named_classes(get_teacher: TeacherLoader, request: Request, class_names: list[str]) -> object:
    from sentsift.selection.teachers.class_numbers import with_named_classes  # It needs a teacher's libraries.

    return with_named_classes(get_teacher(), labels_of(request.examples), class_names)


def _request_of_names(
    names: LabelNames, size: int | None, exclude: object, teacher: object, options: dict[str, Any]
) -> Request:
    if not names:
        raise InputError("There is nothing to search with. Give examples, or --label-names.")
    if options.get("with_examples"):
        raise InputError("--with-examples needs examples, and there are only label names. Leave it out.")
    # The names are in memory, so the options that name columns are for the exclusions alone.
    reading, request_options = ExclusionOptions.split_from(options)
    texts = {"examples": names.as_examples(), "exclude": read_exclusions(exclude, reading)}
    teacher_name = None if teacher is None else name_of(teacher)
    fields = with_marks_read(request_options, reading)
    return Request.from_keywords({**texts, "size": size, "teacher": teacher_name, **fields})


def _with_found_examples(backend: Backend, named: Request, device: Device) -> Request:
    from sentsift.selection.topics import find_examples  # It needs a teacher's libraries.

    changes: dict[str, object] = {"examples": tuple(find_examples(backend, named, device)), "exclude_examples": False}
    if MODES[named.mode].has_label_shares and not named.searches_neighbours:
        changes["shares"] = "equal"
    return named.model_copy(update=changes)


def _teacher_loader(
    backend: Backend, request: Request, teacher: object, names: LabelNames, llm: LlmOptions, device: Device
) -> TeacherLoader | None:
    llm.check_teacher(request.teacher if teacher is None else teacher)
    if not isinstance(teacher, str | os.PathLike | None):
        return lambda: teacher
    if not request.teacher or (not llm.llm_url and request.teacher in backend.own_teachers()):
        return None

    def make_teacher() -> Teacher:
        # Imported here, so that a selection with no teacher does not wait for the teachers' libraries.
        from sentsift.selection.teachers.base import TeacherContext
        from sentsift.selection.teachers.specs import teacher_for

        multilingual = backend.info().multilingual
        context = TeacherContext(device=device, multilingual=multilingual, descriptions=names.descriptions, llm=llm)
        # A `Path` is passed on as it is, since it always names a folder, even one that is called "ngram".
        return teacher_for(teacher or request.teacher or "", request, context)

    return make_teacher
