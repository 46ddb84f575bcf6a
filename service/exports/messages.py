"""What the service and an export's worker process tell each other."""

from pydantic import BaseModel

from sentsift.clients.wire import Problem, Progress, SelectionMetadata
from sentsift.devices import Device
from sentsift.selection.teachers.options import LlmOptions


class WorkerSettings(BaseModel):
    """The operator's part of a job, which the worker is given as an argument."""

    teacher: str | None
    """The spec behind the name that the request gave."""
    reranker: str | None
    tokenizer: str | None
    llm: LlmOptions
    device: Device
    scheduler: str | None


class WorkerMessage(BaseModel):
    """One line of the worker's output. Each has `progress`, but for the last, which has `selected` or `error`."""

    progress: Progress | None = None
    selected: SelectionMetadata | None = None
    checksum: str | None = None
    """Of the rows' file, beside `selected`."""
    error: Problem | None = None
    log_detail: str | None = None
    """What the operator's log may say of the error. It holds none of a user's text."""
