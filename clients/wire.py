"""The bodies of the service's answers. A request's body is `Request` itself."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from sentsift.selection.summary import Summary


class Row(BaseModel):
    """A split bank adds `start`, and a bank's kept fields follow."""

    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)

    id: int | None
    """Null for an example that `with_examples` added."""
    text: str
    score: float | None
    """The cosine to the query that found the row."""
    query_label: str | None
    source: str
    line: int


class SelectAnswer(BaseModel):
    rows: list[Row]
    summary: Summary


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Problem(BaseModel):
    type: str
    """InputError, BankError, EncoderError or HTTPError."""
    message: str


class ErrorAnswer(BaseModel):
    error: Problem
