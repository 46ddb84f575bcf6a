"""The options of `sentsift serve`. Each field's docstring is the help of its flag."""

from typing import Self

from pydantic import Field, model_validator

from sentsift.clients.addresses import KEY_VARIABLE, checked_key
from sentsift.devices import DEVICE_HELP, MEMORY_HELP, SCHEDULER_HELP, Device
from sentsift.hosts import is_loopback
from sentsift.options import Names, Options
from sentsift.selection.request import MAX_EXAMPLES, MAX_EXCLUDED, MAX_SIZE
from sentsift.selection.teachers.options import LlmOptions

MEBIBYTE = 1 << 20
GIGABYTE = 10**9


class Limits(Options):
    """How much one request, and all of them together, may ask for. /v1/service publishes these."""

    max_body_mb: int = Field(64, ge=1, le=4096)
    """The largest body of a request, in MiB."""
    max_examples: int = Field(100_000, ge=1, le=MAX_EXAMPLES)
    """The most examples, or texts to predict, in one request."""
    max_excluded: int = Field(1_000_000, ge=0, le=MAX_EXCLUDED)
    """The most excluded texts in one request."""
    max_rows: int = Field(500_000, ge=1, le=MAX_SIZE)
    """The most rows in one answer of /v1/select."""
    max_queue: int = Field(128, ge=1, le=100_000)
    """The most requests that may run or wait at one time. Export jobs have a queue of their own."""
    max_seconds: float = Field(300, gt=0, le=1e6)
    """How long a request may take until its answer begins, waiting included. Exports have no deadline."""
    max_export_rows: int = Field(5_000_000, ge=1, le=MAX_SIZE)
    """The most rows in one export."""
    max_export_queue: int = Field(16, ge=1, le=100_000)
    """The most exports that may run or wait at one time."""
    max_export_gb: float = Field(20, gt=0, le=1e6)
    """The disk space that all exports may take together, in GB."""
    export_hours: float = Field(24, gt=0, le=1e6)
    """How many hours an export is kept after its job has ended."""

    @property
    def max_body_bytes(self) -> int:
        return self.max_body_mb * MEBIBYTE

    @property
    def max_export_bytes(self) -> int:
        return round(self.max_export_gb * GIGABYTE)


class ServingOptions(LlmOptions):
    """Where the service listens, who gets in, which models it offers, and where it searches."""

    host: str = Field("127.0.0.1", min_length=1)
    """The address to listen on."""
    port: int = Field(8000, ge=0, le=65535)
    """The port to listen on. 0 takes any that is free."""
    api_key: str | None = Field(None, repr=False)
    """The bearer token that every request for data must have. It is safer to set SENTSIFT_API_KEY, since other users
    of the machine can see a command's arguments."""
    allow_remote: bool = False
    """Listen beyond this machine with no key. Anyone who can connect can read the bank."""
    allow_host: Names = ()
    """One more name, such as a proxy's, to accept in the Host and Origin headers. Only a service with no key checks
    those."""
    teacher: Names = ()
    """A teacher that requests may name: SPEC or NAME=SPEC, where SPEC is what select --teacher takes."""
    model: Names = ()
    """A trained model that /v1/predict offers: DIR or NAME=DIR, where DIR is what predict takes."""
    rerank: Names = ()
    """An encoder that requests may rerank with: SPEC or NAME=SPEC, where SPEC is what select --rerank takes."""
    tokenizer: Names = ()
    """A model whose tokens requests may ask for: MODEL or NAME=MODEL, where MODEL is what select --tokenizer takes."""
    device: Device = Field("auto", description=DEVICE_HELP)
    memory: str | None = Field(None, description=MEMORY_HELP)
    scheduler: str | None = Field(None, description=SCHEDULER_HELP)

    @model_validator(mode="after")
    def _refuse_to_be_open_by_accident(self) -> Self:
        if self.api_key is not None:
            checked_key(self.api_key)  # raises if it is empty, or cannot go into a header
        elif not (is_loopback(self.host) or self.allow_remote):
            raise ValueError(
                f"On {self.host}, anyone on the network could read the bank. Set {KEY_VARIABLE} or pass --api-key. "
                "If it is meant to be open, pass --allow-remote."
            )
        return self
