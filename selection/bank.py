"""A bank: the object through which Python programs build, select and remove."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from sentsift.corpus.io.sources import Source, find_sources
from sentsift.corpus.options import ExampleOptions
from sentsift.devices import Device
from sentsift.errors import counted, warn
from sentsift.files import StrPath
from sentsift.indexer.build.build import build
from sentsift.indexer.maintain.reindex import reindex
from sentsift.indexer.maintain.remove import remove
from sentsift.indexer.maintain.repair import verify
from sentsift.indexer.options import BuildOptions, ReindexOptions
from sentsift.indexer.search.placement import Placement
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.summaries import BuildSummary
from sentsift.selection.inputs import read_texts
from sentsift.selection.local_backend import LocalBackend
from sentsift.selection.selector import Selector
from sentsift.selection.task import stored_forms


class Bank(Selector):
    """A folder of indexed sentences, as it stood when opened. Threads may share one."""

    def __init__(self, store: Store, build_summary: BuildSummary | None = None, device: Device = "auto") -> None:
        self.backend: LocalBackend = LocalBackend(store, device)
        self.build_summary = build_summary
        """What became of every input row, on a bank that `build` or `from_texts` returned."""

    @classmethod
    def open(
        cls, path: StrPath, *, device: Device = "auto", memory: int | str | None = None, scheduler: str | None = None
    ) -> "Bank":
        """With the device "cuda", the bank is searched on all GPUs, and with a Dask `scheduler` on its workers.

        `memory`, such as "2GB", is what the process is to stay within. Shards that do not fit stream from disk.
        """
        placement = Placement.of(device, memory, scheduler)
        warn(placement.cautions())
        return cls(Store.open(Path(path), placement), device=device)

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

    @classmethod
    def reindex(cls, path: StrPath, **options: Any) -> "Bank":
        """Give a bank another index or encoder, keeping its text and ids. The options are the command's."""
        warn(reindex(Path(path), ReindexOptions(**options)))
        return cls(Store.open(Path(path)))

    @staticmethod
    def verify(path: StrPath) -> list[str]:
        """Check every checksum, and say what is wrong with each damaged file. A sound bank gives []."""
        return verify(Path(path))

    def __len__(self) -> int:
        return self._store.rows

    def __repr__(self) -> str:
        return f"<Bank of {counted(len(self), 'row')} at {self._store.folder}>"

    def remove(
        self, *, ids: Iterable[int] = (), texts: Any = None, source: str | Sequence[str] = (), purge: bool = False
    ) -> int:
        """Take out rows by id, by text (given like `exclude`) or by source, and say how many that was.

        With `purge`, the text of these and of all rows removed before is erased from disk.
        """
        store = self._store
        forms = stored_forms(read_texts(texts, ExampleOptions(), "remove"), store.manifest)
        count = remove(store.folder, list(ids), forms, [source] if isinstance(source, str) else source, purge)
        self.backend.store = Store.open(store.folder, store.placement)
        return count

    @property  # BRIDGE
    def _store(self) -> Store:
        return self.backend.store
