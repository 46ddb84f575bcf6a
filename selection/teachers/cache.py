"""What models have computed for texts, kept on disk, so that a rerun or a Ctrl-C costs nothing twice."""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar

import numpy as np
import xxhash

from sentsift.arrays import Floats, slices
from sentsift.errors import warn
from sentsift.files import cache_folder
from sentsift.parallel import with_checkpoints
from sentsift.progress import progress, showing_progress

COMPUTED_FILE = "computed-1.sqlite"
"""Vectors and probabilities that were computed on this machine. The number is the version of the format."""
ANSWERS_FILE = "answers-1.sqlite"
"""The answers of language models. They are tiny and were paid for, so they have a file that is never trimmed."""
MAX_COMPUTED_BYTES = 2 << 30
TRIMMED_SHARE = 0.25

TEXTS_PER_WRITE = 256
"""At most this many texts' work is lost to a Ctrl-C."""
KEYS_PER_QUERY = 500
BUSY_SECONDS = 60

Compute = Callable[[Sequence[str]], Floats]
"""From texts to an array with a row for each."""

_bypass: ContextVar[dict[object, Floats] | None] = ContextVar("bypass", default=None)
"""While the cache is bypassed, the result of each call, since two members of a committee may make the same one."""


class TextCache:
    """A row of numbers for each text, for one model. Threads and processes may share it.

    The file holds hashes of the texts, and never the texts. If it cannot be used, the work goes on with a warning.

    Args:
        identity: Plain data that changes whenever the model's answers would.
        file_name: The file in the cache folder.
    """

    def __init__(self, identity: object, file_name: str = COMPUTED_FILE) -> None:
        self._prefix = xxhash.xxh3_128_digest(json.dumps(identity).encode())
        self._path = cache_folder() / file_name
        self._lock = threading.Lock()
        self._is_usable = True

    def computed(self, texts: Sequence[str], compute: Compute, description: str) -> Floats:
        """What `compute` gives for the texts. It is called only for those that are not in the cache yet."""
        if not texts:
            return compute(texts)
        if (results := _bypass.get()) is not None:
            call = (self._prefix, *texts)
            if call not in results:
                results[call] = compute(texts)
            return results[call]
        known = self.read(texts)
        # Texts of like length make batches with little padding.
        missing = sorted(set(texts) - set(known), key=lambda text: (len(text), text))
        parts = list(slices(len(missing), TEXTS_PER_WRITE))
        # With short and long texts mixed, the progress bar's estimate of the time left is true.
        order = np.random.default_rng(0).permutation(len(parts))
        with progress(description, len(missing)) as advance:
            for number in order:
                batch = missing[parts[number]]
                with showing_progress(False):
                    rows = dict(zip(batch, np.asarray(compute(batch), np.float32), strict=True))
                self.write(rows)
                known |= rows
                advance(len(batch))
        return np.array([known[text] for text in texts])

    def has_all(self, texts: Sequence[str]) -> bool:
        return self.read(texts).keys() == set(texts)

    def read(self, texts: Sequence[str]) -> dict[str, Floats]:
        """The rows of those texts that are in the cache."""
        text_of_key = {self._key(text): text for text in texts}
        keys = list(text_of_key)
        found: dict[str, Floats] = {}

        def select(database: sqlite3.Connection) -> None:
            for part in with_checkpoints(slices(len(keys), KEYS_PER_QUERY)):  # this lock is one request's own
                places = ",".join("?" * len(keys[part]))
                for key, value in database.execute(f"SELECT key, value FROM rows WHERE key IN ({places})", keys[part]):
                    found[text_of_key[key]] = np.frombuffer(value, "<f4")

        self._in_transaction(select)
        return found

    def write(self, rows: dict[str, Floats]) -> None:
        entries = [(self._key(text), row.astype("<f4").tobytes()) for text, row in rows.items()]

        def insert(database: sqlite3.Connection) -> None:
            database.executemany("INSERT OR REPLACE INTO rows VALUES (?, ?)", entries)
            if self._path.name == COMPUTED_FILE:
                _trim(database)

        self._in_transaction(insert)

    def _key(self, text: str) -> bytes:
        return xxhash.xxh3_128_digest(self._prefix + text.encode(errors="surrogatepass"))

    def _in_transaction(self, work: Callable[[sqlite3.Connection], None]) -> None:
        with self._lock:
            if not self._is_usable:
                return
            with suppress(OSError):  # SQLite then says that it cannot open the file.
                self._path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with closing(sqlite3.connect(self._path, timeout=BUSY_SECONDS)) as database, database:
                    database.execute("CREATE TABLE IF NOT EXISTS rows (key BLOB PRIMARY KEY, value BLOB NOT NULL)")
                    work(database)
            except sqlite3.Error as error:
                self._is_usable = False
                warn(
                    f"The cache {self._path} cannot be used ({error}), so a rerun will repeat this work. "
                    "Delete that file, or set SENTSIFT_CACHE to a folder that can be written."
                )


@contextmanager
def bypassing_cache() -> Iterator[None]:
    """Compute everything anew inside the block, as is needed to time a model."""
    token = _bypass.set({})
    try:
        yield
    finally:
        _bypass.reset(token)


def _trim(database: sqlite3.Connection) -> None:
    """Drop the oldest rows of a full cache. SQLite fills their pages again, so the file stops growing."""
    pages, free_pages, page_bytes = database.execute(
        "SELECT * FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    ).fetchone()
    if (pages - free_pages) * page_bytes > MAX_COMPUTED_BYTES:
        oldest, newest = database.execute("SELECT min(rowid), max(rowid) FROM rows").fetchone()
        database.execute("DELETE FROM rows WHERE rowid <= ?", [oldest + TRIMMED_SHARE * (newest - oldest)])
