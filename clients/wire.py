"""The bodies of the service's answers. The body that asks for a selection is `Request` itself."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from sentsift.indexer.storage.summaries import BankStamp
from sentsift.options import Options
from sentsift.selection.example import Text
from sentsift.selection.modes.table import DEFAULT_MODE, ModeInfo, ModeName
from sentsift.selection.request import MAX_MODEL_NAME, Count
from sentsift.selection.summary import Finder, Summary

JSON = "application/json"
ARROW = "application/vnd.apache.arrow.stream"
PARQUET = "application/vnd.apache.parquet"
ARROW_METADATA = b"sentsift"
"""Under this key, an Arrow stream's schema holds the rest of the JSON answer."""

MAX_ID = (1 << 53) - 1
"""The largest whole number that every reader of JSON holds exactly."""
MAX_IDS = 10_000
"""The most rows that one call may ask for by id."""

PROJECT_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"
"""A labelling project's name is also that of its folder."""

State = Literal["queued", "running", "done", "failed", "cancelled"]


class Wire(BaseModel):
    """The base of every answer. Unknown fields are ignored, so that an older client can read a newer service."""

    model_config = ConfigDict(use_attribute_docstrings=True)


class Sentence(Wire):
    """A row of the bank. In a split bank it also has `start`, and then come any fields that the bank keeps."""

    model_config = ConfigDict(extra="allow")

    id: int
    text: str
    source: str
    line: int


class Neighbour(Wire):
    """A sentence that comes shortly before or after another in its source."""

    id: int
    text: str


class SentenceAnswer(Wire):
    """A sentence, with its neighbours in reading order."""

    sentence: Sentence
    before: list[Neighbour]
    after: list[Neighbour]


class Ids(Options):
    """A request for rows of the bank by their ids."""

    ids: list[Annotated[int, Field(ge=0, le=MAX_ID, strict=True)]] = Field(max_length=MAX_IDS)
    documents: bool = False
    """Give the whole document of each id."""
    records: bool = Field(default=False, exclude_if=lambda records: not records)
    """Also give the `record` of each id."""


class SentencesAnswer(Wire):
    """Rows of the bank, asked for by id or drawn at random."""

    bank: BankStamp
    rows: list[Sentence]
    """The text of a row that was removed is empty."""


class Row(Wire):
    """A selected row. It may also have `start` (in a split bank), kept fields, `record` and a teacher's columns."""

    model_config = ConfigDict(extra="allow")

    id: int | None
    """Null for an example that `with_examples` added."""
    text: str
    score: float | None
    """The cosine to the query that found the row."""
    query_label: str | None
    source: str
    line: int


class SelectionMetadata(Wire):
    """All that describes a selection, but for its rows."""

    summary: Summary
    bank: BankStamp


class SelectAnswer(SelectionMetadata):
    """A selection with its rows."""

    rows: list[Row]
    finders: list[Finder] | None = None
    """The query that found each row of the bank, if `explain` was asked for."""


class Texts(Options):
    """A request for the labels of some texts."""

    texts: list[Text] = Field(min_length=1)
    model: str | None = Field(default=None, max_length=MAX_MODEL_NAME)
    """One of the models that /v1/service lists. It may be left out if there is only one."""
    top: Count | None = None
    """Give this many of the likeliest labels as `top`, in place of `probabilities`."""


class RankedLabel(Wire):
    label: str
    probability: float


class Prediction(Wire):
    """A text's label. All its fields are null if the text is blank."""

    label: str | None
    confidence: float | None
    probabilities: dict[str, float] | None = None
    top: list[RankedLabel] | None = None


class PredictionsAnswer(Wire):
    """A prediction for each text, in their order."""

    labels: list[str]
    """All the labels that the model has."""
    rows: list[Prediction]


class ReadExample(Wire):
    """An example that the service read from an uploaded file."""

    text: str
    label: str | None = None


class ExamplesAnswer(Wire):
    """The examples of an uploaded file."""

    examples: list[ReadExample]
    warnings: list[str] = []
    """What to know of the labels, such as that some rows have several."""


class PartAnswer(Wire):
    """A part of the rows of a finished export."""

    total: int
    """How many rows the whole export has."""
    next_offset: int | None
    """Where the next part starts. It is null in the last part."""
    rows: list[Row]


class Problem(Wire):
    """Why a call or a job failed."""

    type: str
    """InputError, BankError, EncoderError, ServiceError or HTTPError."""
    message: str
    limit: str | None = None
    """The name of the limit that was passed, as in /v1/service."""


class ErrorAnswer(Wire):
    """The body of every answer that is no success."""

    error: Problem


class Progress(Wire):
    """How much of one stage of a job is done."""

    stage: str
    done: int
    total: int | None
    """Null if it is not known."""


class Export(Wire):
    """A job that selects rows into a file."""

    id: str
    state: State
    mode: ModeName
    size: int | None
    created: datetime
    finished: datetime | None = None
    expires: datetime | None = None
    """When it will be deleted."""
    progress: Progress | None = None
    """How far the present stage has come, while the job runs."""
    summary: Summary | None = None
    bank: BankStamp | None = None
    bytes: int | None = None
    """The size of the Parquet file."""
    checksum: str | None = None
    """The Parquet file's XXH3-128."""
    error: Problem | None = None


class ExportsAnswer(Wire):
    """The latest jobs, newest first."""

    exports: list[Export]


class ServiceInfo(Wire):
    """What a service offers, and its limits."""

    version: str
    teachers: list[str]
    """The names that a request may give as its teacher."""
    rerankers: list[str] = []
    tokenizers: list[str] = []
    models: list[str] = []
    """The trained models that /v1/predict offers."""
    modes: list[ModeInfo] = []
    """The modes that a request may give. A service of release 0.1 lists none."""
    default_mode: str = DEFAULT_MODE
    limits: dict[str, int | float]


class Health(Wire):
    """The answer of a service that is up."""

    status: Literal["ok"] = "ok"


class ProjectsAnswer(Wire):
    """The labelling projects that the service keeps."""

    projects: list[str]
    can_start: bool = True
    """False if the service was given no folder for them."""


class FoundRow(Sentence):
    label: str
    confidence: float
    answered: bool


class FoundCounts(Wire):
    counts: dict[str, int]
    """The rows of each label."""


class FoundAnswer(FoundCounts):
    """The rows that a labelling project has found."""

    rows: list[FoundRow]
