"""The `ProjectBackend` of a labelling project that a service keeps."""

import re
from functools import cached_property
from typing import TypeVar

from pydantic import BaseModel

from sentsift.clients.connection import Connection
from sentsift.clients.wire import JSON, PROJECT_NAME, FoundCounts
from sentsift.errors import InputError, cut
from sentsift.labelling.backend import FoundRows
from sentsift.labelling.models import Added, Batch, BatchRequest, LabellingStatus, Outline, Plan, Submission, Wanted
from sentsift.options import Options
from sentsift.selection.selector import Selector

Answer = TypeVar("Answer", bound=BaseModel)


class RemoteProject:
    """Each call may be repeated after a broken connection: none does anything twice."""

    def __init__(self, connection: Connection, client: Selector, name: str) -> None:
        if not isinstance(name, str) or not re.fullmatch(PROJECT_NAME, name):
            raise InputError(
                f'"{cut(str(name), 70)}" cannot name a project. Use up to 64 Latin letters, digits, - and _.'
            )
        self.name = name
        self._connection = connection
        self._client = client
        self._route = f"/v1/labelling/{name}"

    def start(self, plan: Plan) -> None:
        self._send(Outline, "PUT", "", plan)

    def bank(self) -> Selector:
        return self._client

    def outline(self) -> Outline:
        return self._outline

    def next(self, request: BatchRequest) -> Batch:
        return self._send(Batch, "POST", "/next", request)

    def add(self, submission: Submission) -> Added:
        return self._send(Added, "POST", "/answers", submission)

    def status(self) -> LabellingStatus:
        # With a body, though an empty one, a call waits as long as for a search.
        return self._connection.read(LabellingStatus, "GET", f"{self._route}/status", content=b"")

    def found(self, wanted: Wanted) -> FoundRows:
        rest, table = self._connection.read_table(FoundCounts, f"{self._route}/found", _body(wanted))
        table = table.replace_schema_metadata()
        return FoundRows(table.schema, [table], rest.counts)

    @cached_property
    def _outline(self) -> Outline:
        return self._connection.read(Outline, "GET", self._route)

    def _send(self, model: type[Answer], method: str, path: str, body: Options) -> Answer:
        headers = {"Content-Type": JSON}
        return self._connection.read(model, method, self._route + path, content=_body(body), headers=headers)


def _body(options: Options) -> bytes:
    return options.model_dump_json(exclude_defaults=True).encode()
