"""A bank: the object through which Python programs build, select and remove."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from sentsift.corpus.options import ExampleOptions
from sentsift.corpus.sources import Source, find_sources
from sentsift.devices import Device, search_devices
from sentsift.errors import InputError, counted, warn
from sentsift.files import StrPath
from sentsift.indexer.build import build
from sentsift.indexer.mend import verify
from sentsift.indexer.options import BuildOptions
from sentsift.indexer.remove import remove
from sentsift.indexer.report import BankInfo, BuildSummary
from sentsift.indexer.store import Store
from sentsift.selection.inputs import make_request, read_texts
from sentsift.selection.labelled import Labelled
from sentsift.selection.request import Request
from sentsift.selection.result import Selection
from sentsift.selection.select import select
from sentsift.selection.task import stored_forms
from sentsift.selection.teacher import Teacher, name_of


class Bank:
    """A folder of indexed sentences, as it stood when opened. Threads may share one."""

    def __init__(self, store: Store, build_summary: BuildSummary | None = None, device: Device = "auto") -> None:
        self._store, self._device = store, device
        self.build_summary = build_summary
        """What became of every input row, on a bank that `build` or `from_texts` returned."""

    @classmethod
    def open(cls, path: StrPath, *, device: Device = "auto") -> "Bank":
        """With the device "cuda", the bank is searched on all GPUs."""
        return cls(Store.open(Path(path), search_devices(device)), device=device)

    @classmethod
    def build(cls, inputs: StrPath | Iterable[StrPath], out: StrPath, **options: Any) -> "Bank":
        """Index files, folders, patterns or URLs. The options are those of `sentsift index`."""
        summary = build(Path(out), find_sources(inputs), BuildOptions(**options))
        warn(summary.warnings)
        return cls(Store.open(Path(out)), summary)

    @classmethod
    def from_texts(cls, data: Any, out: StrPath, *, name: str = "texts", **options: Any) -> "Bank":
        """Index a list or another iterable, or a pandas, Arrow or `datasets` table, as the source `name`."""
        summary = build(Path(out), [Source.from_data(data, name)], BuildOptions(**options))
        warn(summary.warnings)
        return cls(Store.open(Path(out)), summary)

    @staticmethod
    def verify(path: StrPath) -> list[str]:
        """Check every checksum, and say what is wrong with each damaged file. A sound bank gives []."""
        return verify(Path(path))

    def __len__(self) -> int:
        return self._store.rows

    def __repr__(self) -> str:
        return f"<Bank of {counted(len(self), 'row')} at {self._store.folder}>"

    def info(self) -> BankInfo:
        return self._store.info()

    def select(
        self, examples: Any, size: int | None = None, *, exclude: Any = None, teacher: Any = None, **options: Any
    ) -> Selection:
        """Select `size` rows that look like the examples.

        Examples are a path, a table, or a list of texts, (text, label) pairs or dicts. So is `exclude`. The
        options are the fields of `Request`, with `text_field`, `label_field`, `format` and `encoding` for
        reading. A whole `Request` may be given in place of all these.

        A `teacher` labels the rows. It is "head", what `sentsift.load_teacher` gives, a scikit-learn pipeline, or
        a function from a list of texts to their probabilities.
        """
        named = {} if teacher is None else {"teacher": name_of(teacher)}
        if not isinstance(examples, Request):
            request = make_request(examples, exclude, {"size": size, **named, **options})
        elif size is not None or exclude is not None or options:
            raise InputError("A Request is complete as it is. Put the other arguments into it.")
        else:
            request = examples.model_copy(update=named)
        if not isinstance(teacher, str | os.PathLike | None):
            selection = select(self._store, request, lambda: teacher)
        else:
            selection = select(self._store, request, self._head(request) if request.teacher else None)
        warn(selection.summary.notices())
        return selection

    def remove(
        self, *, ids: Iterable[int] = (), texts: Any = None, source: str | Sequence[str] = (), purge: bool = False
    ) -> int:
        """Take out rows by id, by text (given like `exclude`) or by source, and say how many that was.

        With `purge`, the text of these and of all rows removed before is erased from disk.
        """
        store = self._store
        forms = stored_forms(read_texts(texts, ExampleOptions(), "remove"), store.manifest)
        count = remove(store.folder, list(ids), forms, [source] if isinstance(source, str) else source, purge)
        self._store = Store.open(store.folder, store.devices)
        return count

    def _head(self, request: Request) -> Callable[[], Teacher]:
        if request.teacher != "head":
            raise InputError(
                f"A bank loads no model but head. Pass teacher=sentsift.load_teacher({request.teacher!r}, examples)."
            )
        from sentsift.selection.head import Head, minilm_on

        return lambda: Head.fit(Labelled.from_examples(request.examples), minilm_on(self._device))
