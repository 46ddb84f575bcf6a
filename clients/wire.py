"""The bodies of the service's answers. The body that asks for a selection is `Request` itself."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from sentsift.indexer.storage.summaries import BankStamp
from sentsift.options import Options
from sentsift.selection.modes.table import DEFAULT_MODE, ModeInfo, ModeName
from sentsift.selection.summary import Finder, Summary

JSON = "application/json"
ARROW = "application/vnd.apache.arrow.stream"
PARQUET = "application/vnd.apache.parquet"
ARROW_METADATA = b"sentsift"
"""Under this key, an Arrow stream's schema holds the rest of the JSON answer."""

MAX_ID = (1 << 53) - 1
MAX_IDS = 10_000

State = Literal["queued", "running", "done", "failed", "cancelled"]


class Wire(BaseModel):
    """Unknown fields are ignored, so that an older client reads a newer service."""

    model_config = ConfigDict(use_attribute_docstrings=True)


class Sentence(Wire):
    """A split bank adds `start`, and a bank's kept fields follow."""

    model_config = ConfigDict(extra="allow")

    id: int
    text: str
    source: str
    line: int


class Neighbour(Wire):
    id: int
    text: str


class SentenceAnswer(Wire):
    sentence: Sentence
    before: list[Neighbour]
    after: list[Neighbour]


class Ids(Options):
    ids: list[Annotated[int, Field(ge=0, le=MAX_ID, strict=True)]] = Field(max_length=MAX_IDS)
    documents: bool = False
    """Give the whole document of each id."""


class SentencesAnswer(Wire):
    bank: BankStamp
    rows: list[Sentence]
    """The text of a row that was removed is empty."""


class Row(Wire):
    """After these come `start` in a split bank, any kept fields, and a teacher's three columns."""

    model_config = ConfigDict(extra="allow")

    id: int | None
    """Null for an example that `with_examples` added."""
    text: str
    score: float | None
    """The cosine to the query that found the row."""
    query_label: str | None
    source: str
    line: int


class Selected(Wire):
    summary: Summary
    bank: BankStamp


class SelectAnswer(Selected):
    rows: list[Row]
    finders: list[Finder] | None = None
    """With explain: what found each row of the bank."""


class ReadExample(Wire):
    text: str
    label: str | None = None


class ExamplesAnswer(Wire):
    examples: list[ReadExample]


class PartAnswer(Wire):
    total: int
    next_offset: int | None
    """Null after the last part."""
    rows: list[Row]


class Problem(Wire):
    type: str
    """InputError, BankError, EncoderError, ServiceError or HTTPError."""
    message: str
    limit: str | None = None
    """The name of the limit that was passed, as in /v1/service."""


class ErrorAnswer(Wire):
    error: Problem


class Progress(Wire):
    stage: str
    done: int
    total: int | None


class Export(Wire):
    id: str
    state: State
    mode: ModeName
    size: int | None
    created: datetime
    finished: datetime | None = None
    expires: datetime | None = None
    """When it will be deleted."""
    progress: Progress | None = None
    """Of the present stage, while it runs."""
    summary: Summary | None = None
    bank: BankStamp | None = None
    bytes: int | None = None
    """Of the Parquet file."""
    checksum: str | None = None
    """The Parquet file's XXH3-128."""
    error: Problem | None = None


class ExportsAnswer(Wire):
    exports: list[Export]


class ServiceInfo(Wire):
    version: str
    teachers: list[str]
    """The names that a request may give as its teacher."""
    rerankers: list[str] = []
    modes: list[ModeInfo] = []
    """The modes that a request may give. A service of release 0.1 lists none."""
    default_mode: str = DEFAULT_MODE
    limits: dict[str, int | float]


class Health(Wire):
    status: Literal["ok"] = "ok"
