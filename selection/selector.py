"""The `select` that a bank and a service's client share."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from sentsift.corpus.options import ExampleOptions
from sentsift.errors import InputError, warn
from sentsift.files import StrPath
from sentsift.indexer.storage.summaries import BankInfo
from sentsift.selection.backend import Backend
from sentsift.selection.inputs import make_request, read_texts
from sentsift.selection.labelled import Labelled
from sentsift.selection.record import Record
from sentsift.selection.replay import replay_record
from sentsift.selection.report.model import Report
from sentsift.selection.report.subject import subject_of
from sentsift.selection.request import Request
from sentsift.selection.result import Selection
from sentsift.selection.teachers.protocol import name_of


class Selector:
    backend: Backend

    def select(
        self, examples: Any, size: int | None = None, *, exclude: Any = None, teacher: Any = None, **options: Any
    ) -> Selection:
        """Select `size` rows that look like the examples.

        Examples are a path, a table, or a list of texts, (text, label) pairs or dicts. So is `exclude`. The
        options are the fields of `Request`, with `text_field`, `label_field`, `format` and `encoding` for
        reading. A whole `Request` may be given in place of all these.

        A `teacher` labels the rows. It is "head", what `sentsift.load_teacher` gives, a scikit-learn pipeline, or
        a function from a list of texts to their probabilities. A client also takes the name of a service's teacher.
        """
        request = requested(examples, size, exclude, teacher, options)
        named = isinstance(teacher, str | os.PathLike | None)
        selection = self.backend.select(request, self._named_teacher(request) if named else lambda: teacher)
        warn(selection.summary.notices())
        return selection

    def replay(self, manifest: StrPath, *, skip_removed: bool = False) -> Selection:
        """Fetch an export's rows again from this bank, without searching."""
        record = Record.read(Path(manifest))
        return Selection(replay_record(record, self.backend.origin(record), skip_removed))

    def report(self, selection: Selection, test: Any = None, **options: Any) -> Report:
        """What a selection of this bank is like, beside a random one.

        Its fit is measured on `test`, which is given like `exclude`, or else on examples that are held back.
        """
        texts = read_texts(test, ExampleOptions(**options), "test")
        return self.backend.report(subject_of(selection, texts))

    def info(self) -> BankInfo:
        return self.backend.info()

    def _select(self, request: Request, get_teacher: Callable[[], object] | None) -> Selection:  # BRIDGE
        return self.backend.select(request, get_teacher)

    def _sample(self, source: str, size: int) -> list[str]:  # BRIDGE
        return self.backend.sample(source, size)

    def _check_scope(self, request: Request) -> None:  # BRIDGE
        self.backend.check_scope(request)

    def _identity(self) -> str:  # BRIDGE
        return self.backend.identity()

    def _source_batches(self, sources: Sequence[str]) -> Iterator[pa.Table]:  # BRIDGE
        return self.backend.source_batches(sources)

    def _named_teacher(self, request: Request) -> Callable[[], object] | None:
        if not request.teacher:
            return None
        if request.teacher != "head":
            raise InputError(
                f"A bank loads no model but head. Pass teacher=sentsift.load_teacher({request.teacher!r}, examples)."
            )
        from sentsift.selection.teachers.head import Head, minilm_on

        return lambda: Head.fit(
            Labelled.from_examples(request.examples), partial(minilm_on, self.backend.device), self.info().multilingual
        )


def requested(examples: Any, size: int | None, exclude: Any, teacher: Any, options: dict[str, Any]) -> Request:
    """The request that the arguments of `select` stand for."""
    named = {} if teacher is None else {"teacher": name_of(teacher)}
    if not isinstance(examples, Request):
        return make_request(examples, exclude, {"size": size, **named, **options})
    if size is not None or exclude is not None or options:
        raise InputError("A Request is complete as it is. Put the other arguments into it.")
    return examples.model_copy(update=named)
