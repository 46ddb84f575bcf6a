"""A bank: the object through which Python programs build, select and remove."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Unpack

from sentsift.corpus.io.source import Source
from sentsift.corpus.io.sources import find_sources
from sentsift.corpus.options import ExampleOptions
from sentsift.devices import Device
from sentsift.errors import counted, warn
from sentsift.files import StrPath
from sentsift.indexer.build.build import build
from sentsift.indexer.maintain.reindex import reindex
from sentsift.indexer.maintain.remove import remove
from sentsift.indexer.maintain.verify import verify
from sentsift.indexer.options import BuildKeywords, BuildOptions, ReindexKeywords, ReindexOptions
from sentsift.indexer.placement import Placement
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.summaries import BuildSummary
from sentsift.selection.inputs import read_texts
from sentsift.selection.local_backend import LocalBackend
from sentsift.selection.selector import Selector
from sentsift.selection.task import stored_forms


class Bank(Selector):
    """A folder of indexed sentences, as it stood when it was opened. Threads may share one.

    Get one from `Bank.open`, `Bank.build` or `Bank.from_texts`. `len(bank)` is its number of rows.

    Attributes:
        build_summary: What became of every input row, on a bank that `build` or `from_texts` returned. Otherwise None.

    Example:
        >>> bank = sentsift.Bank.open("bank")
        >>> len(bank)
        24000
        >>> len(bank.select("train.jsonl", size=100))
        100
    """

    backend: LocalBackend

    def __init__(self, store: Store, build_summary: BuildSummary | None = None, device: Device = "auto") -> None:
        self.backend = LocalBackend(store, device)
        self.build_summary = build_summary

    @classmethod
    def open(
        cls, path: StrPath, *, device: Device = "auto", memory: int | str | None = None, scheduler: str | None = None
    ) -> "Bank":
        """Open a bank as it now stands.

        Args:
            path: The bank's folder.
            device: "auto", "cpu" or "cuda". With "cuda", the bank is searched on all GPUs.
            memory: What the process is to stay within, in bytes or as in "2GB". Shards that do not fit are read from
                disk for each search.
            scheduler: The address of a Dask scheduler, on whose workers the bank is then searched.

        Returns:
            The bank.

        Example:
            >>> sentsift.Bank.open("bank", device="cpu")
            <Bank of 24,000 rows at ...bank>
        """
        placement = Placement.of(device, memory, scheduler)
        warn(placement.cautions())
        return cls(Store.open(Path(path), placement), device=device)

    @classmethod
    def build(cls, inputs: StrPath | Iterable[StrPath], out: StrPath, **options: Unpack[BuildKeywords]) -> "Bank":
        """Build a bank from files. The same call resumes a build that was interrupted.

        Args:
            inputs: A file, folder, pattern or URL, or several of them.
            out: The folder to build the bank in.
            **options: Those of `sentsift index`, such as `encoder`, `split`, `keep_field` and `append`.

        Returns:
            The bank, with its `build_summary`.

        Example:
            >>> bank = sentsift.Bank.build("corpus/cook.txt", "cooking", encoder="encoder")
            >>> bank.build_summary.kept
            6000
        """
        summary = build(Path(out), find_sources(inputs), BuildOptions.from_keywords(options))
        warn(summary.warnings)
        return cls(Store.open(Path(out)), summary)

    @classmethod
    def from_texts(cls, data: object, out: StrPath, *, name: str = "texts", **options: Unpack[BuildKeywords]) -> "Bank":
        """Build a bank from data in memory.

        Args:
            data: A list or other iterable of texts or of dicts, a dict of columns, or a pandas, Arrow or `datasets`
                table.
            out: The folder to build the bank in.
            name: What to call the source of these rows.
            **options: As for `build`.

        Returns:
            The bank, with its `build_summary`.

        Example:
            >>> texts = ["The film was good.", "It was not bad."]
            >>> bank = sentsift.Bank.from_texts(texts, "small", name="reviews", encoder="encoder")
            >>> len(bank), bank.info().sources[0].name
            (2, 'reviews')
        """
        summary = build(Path(out), [Source.from_data(data, name)], BuildOptions.from_keywords(options))
        warn(summary.warnings)
        return cls(Store.open(Path(out)), summary)

    @classmethod
    def reindex(cls, path: StrPath, **options: Unpack[ReindexKeywords]) -> "Bank":
        """Give a bank another index or another encoder, keeping its text and its ids.

        Args:
            path: The bank's folder.
            **options: Those of `sentsift reindex`, such as `index` and `encoder`.

        Returns:
            The bank as it stands afterwards.

        Example:
            >>> small = sentsift.Bank.from_texts(["The film was good."], "small", encoder="encoder")
            >>> sentsift.Bank.reindex("small", code_bytes=16).info().code_bytes
            16
        """
        warnings = reindex(Path(path), ReindexOptions.from_keywords(options))
        warn(warnings)
        return cls(Store.open(Path(path)))

    @staticmethod
    def verify(path: StrPath) -> list[str]:
        """Check every file of a bank against its checksum.

        Args:
            path: The bank's folder.

        Returns:
            What is wrong with each damaged file. A sound bank gives an empty list.

        Example:
            >>> sentsift.Bank.verify("bank")
            []
        """
        return verify(Path(path))

    def __len__(self) -> int:
        return self.backend.store.rows

    def __repr__(self) -> str:
        return f"<Bank of {counted(len(self), 'row')} at {self.backend.store.folder}>"

    def remove(
        self, *, ids: Iterable[int] = (), texts: object = None, source: str | Sequence[str] = (), purge: bool = False
    ) -> int:
        """Take rows out of the bank, so that no later selection has them. The other rows keep their ids.

        Args:
            ids: The ids of rows to remove.
            texts: Texts whose rows to remove, given like the examples of `select`.
            source: The name of a source whose rows to remove, or several names. Wildcards are allowed.
            purge: Also erase from disk the text of these rows, and of all that were removed before.

        Returns:
            How many rows were removed.

        Example:
            >>> bank = sentsift.Bank.open("bank")
            >>> bank.remove(ids=[0, 1], source="farm*")
            6002
            >>> len(bank)
            17998
        """
        store = self.backend.store
        # A bank that was built with --format text, or before that made a difference, has its lines' labels too.
        wanted = read_texts(texts, ExampleOptions(), "remove", with_whole_lines=True)
        # A record goes whole, so its sentences must not name the other records that have one of them.
        forms = stored_forms(wanted, store.manifest, with_sentences=not store.manifest.records)
        sources = [source] if isinstance(source, str) else source
        removed = remove(store.folder, list(ids), forms, sources, purge)
        self.backend.store = Store.open(store.folder, store.placement)
        return removed
