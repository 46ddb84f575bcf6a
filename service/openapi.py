"""The parts of the OpenAPI description that FastAPI cannot work out from a route's signature."""

import json
from collections.abc import Callable
from typing import Any

from pydantic.json_schema import models_json_schema

from sentsift.clients.wire import ARROW, JSON, ErrorAnswer, Ids, Texts
from sentsift.labelling.models import BatchRequest, Plan, Submission, Wanted
from sentsift.options import Options
from sentsift.selection.report.model import Subject
from sentsift.selection.request import Request
from sentsift.service.middleware.access import OPEN_PATHS

Responses = dict[int | str, dict[str, Any]]
"""What FastAPI takes as a route's `responses`."""

JSON_OR_ARROW: Responses = {200: {"description": f"JSON, or with Accept: {ARROW} that.", "content": {ARROW: {}}}}
FILE_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {"schema": {"type": "string"}}}}}

_BODY_EXAMPLES: dict[type[Options], dict[str, Any]] = {
    Request: {"examples": [{"text": "The film was not good.", "label": "negative"}], "size": 3},
    Ids: {"ids": [0]},
    Texts: {"texts": ["The film was not good."]},
    Subject: {"examples": ["The film was not good."], "size": 100},
    Plan: {"examples": ["The film was not good."]},
    BatchRequest: {"size": 20},
    Submission: {"answers": [{"id": 0, "label": "match"}], "by": "reviewer-1"},
    Wanted: {"precision": 0.9},
}
"""Every model that a route reads with `read_body`, and an example of it."""

_PUBLISHED_SCHEMA_NAMES = {"ValuePair": "Beside", "SelectedRow": "Picked"}
"""The schemas that are not named for their class. Generated clients use these names, so they must not change."""

_ERROR_MEANINGS = {
    400: "The Range header cannot be read.",
    401: "The API key is missing or wrong.",
    403: "The service has no key, and the Host or Origin header names another site.",
    404: "There is no such sentence, export or project.",
    408: "The body stopped coming.",
    409: "The export is not in a state for this, or the idempotency key was used for another request.",
    413: "The body is too large.",
    416: "The range lies beyond the file.",
    422: "The request cannot be used as given, or passes a limit.",
    429: "A queue or the disk is full. Retry-After says when to try again.",
    503: "The bank or the exports' folder cannot be read, or the service is starting or stopping.",
}


def error_statuses(*statuses: int) -> Responses:
    """Describe the errors that a route may answer with."""
    return {status: {"model": ErrorAnswer, "description": _ERROR_MEANINGS[status]} for status in statuses}


def file_statuses(media_type: str) -> Responses:
    """Describe the answers of a route that sends a file."""
    whole = {"description": "The file.", "content": {media_type: {}}}
    part = {"description": "What the Range header asks for.", "content": {media_type: {}, "multipart/byteranges": {}}}
    cached = {"description": "The copy that If-None-Match names is still good."}
    return {200: whole, 206: part, 304: cached, **error_statuses(400, 404, 409, 416)}


def json_body(model: type[Options]) -> dict[str, Any]:
    """Describe the body of a route that reads it for itself, as that route's `openapi_extra`."""
    schema = {"$ref": f"#/components/schemas/{model.__name__}"}
    content = {JSON: {"schema": schema, "example": _BODY_EXAMPLES[model]}}
    return {"requestBody": {"required": True, "content": content}}


def complete_description(describe_routes: Callable[[], dict[str, Any]], has_key: bool) -> dict[str, Any]:
    """Take FastAPI's description, and add the schemas that `json_body` refers to and the need for a key."""
    description = describe_routes()
    components = description["components"]
    _, body_schemas = models_json_schema(
        [(model, "validation") for model in _BODY_EXAMPLES], ref_template="#/components/schemas/{model}"
    )
    components["schemas"] = body_schemas["$defs"] | components["schemas"]
    if has_key:
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for path in set(description["paths"]) - OPEN_PATHS:
            for operation in description["paths"][path].values():
                operation["security"] = [{"key": []}]
    return _with_published_names(description)


def _with_published_names(description: dict[str, Any]) -> dict[str, Any]:
    text = json.dumps(description)
    for class_name, published_name in _PUBLISHED_SCHEMA_NAMES.items():
        text = text.replace(f'"{class_name}"', f'"{published_name}"')  # the schema's key and its title
        text = text.replace(f'/schemas/{class_name}"', f'/schemas/{published_name}"')
    renamed: dict[str, Any] = json.loads(text)
    return renamed
