"""The options of training a teacher or a student. The shell's help imports this module, so it stays light."""

from typing import Any, TypedDict
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from sentsift.corpus.options import ExampleKeywords
from sentsift.errors import InputError
from sentsift.options import Options

LLM_KIND = "llm"


class FineTuning(Options):
    epochs: float = Field(default=2, gt=0, le=1000)
    """Passes of a transformer over its rows. A small set gets more, as it needs them."""
    learning_rate: float | None = Field(default=None, gt=0, le=1)
    """A transformer's peak learning rate. By default it follows the model's width."""
    batch_size: int = Field(default=16, ge=1, le=1 << 16)
    """A transformer's rows in one step."""
    max_tokens: int = Field(default=256, ge=8, le=1 << 16)
    """How much of a text a transformer is trained on."""


class LlmOptions(Options):
    """How to reach the server of an `llm:` teacher. No request holds these, so only a service's operator gives them."""

    llm_url: str | None = Field(default=None, repr=False)
    """The OpenAI-compatible server of an llm: teacher, such as http://127.0.0.1:8080/v1. Texts are sent to it. Its
    key, if it wants one, is read from SENTSIFT_LLM_KEY."""
    max_calls: int | None = Field(default=None, ge=1, le=10_000_000)
    """The most rows to ask that server about. By default, as many as are selected, up to 1,000."""
    llm_concurrency: int = Field(default=8, ge=1, le=256)
    """How many calls may wait for that server at once."""
    llm_timeout: float = Field(default=60, gt=0, le=3600)
    """The seconds after which a call is given up, and tried again."""

    @field_validator("llm_url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("give the whole address, such as http://127.0.0.1:8080/v1")
        if parts.username or parts.password or parts.query:
            raise ValueError("the address may hold no password and no query. Put the key in SENTSIFT_LLM_KEY")
        return url.rstrip("/")

    def check_teacher(self, *teachers: object) -> None:
        """Refuse a server or a limit that all these teachers, as the user gave them, would ignore."""
        kinds = [teacher.partition(":")[0] for teacher in teachers if isinstance(teacher, str)]
        if (self.llm_url or self.max_calls) and LLM_KIND not in kinds:
            flag = "--llm-url" if self.llm_url else "--max-calls"
            raise InputError(f"{flag} is for a language model. Add --teacher {LLM_KIND}:MODEL, or leave it out.")


class LlmKeywords(TypedDict, total=False):
    """The fields of `LlmOptions`, as keyword arguments."""

    llm_url: str | None
    max_calls: int | None
    llm_concurrency: int
    llm_timeout: float


class FineTuningKeywords(TypedDict, total=False):
    """The fields of `FineTuning`, as keyword arguments."""

    epochs: float
    learning_rate: float | None
    batch_size: int
    max_tokens: int


class TeacherKeywords(ExampleKeywords, FineTuningKeywords, LlmKeywords, total=False):
    """The options of `load_teacher`: how to read the examples, how to fine-tune, and how to reach a server."""

    label_names: Any
