"""Redacting whole records, so that a text which holds JSON, as a tool's arguments do, still holds JSON afterwards."""

import json
import re
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from sentsift.corpus.io.json_text import parsed_if_json
from sentsift.corpus.io.records import parsed_records
from sentsift.corpus.text.clean import redact

_JSON_STRING_OR_NUMBER = re.compile(r'"(?:[^"\\]|\\.)*+"|[-0-9][-+.0-9eE]*')

Change = Callable[[str], str]


def redact_records(records: pa.Array) -> pa.Array:
    """Records in JSON with each of their texts redacted. One with nothing to redact stays as it was written."""
    parsed = parsed_records(records)
    texts: dict[str, str] = {}
    for record in parsed:  # This changes nothing. It collects the texts, so that they can be redacted in bulk.
        _changed(record, lambda text: texts.setdefault(text, text))
    redacted = dict(zip(texts, redact(pa.array(texts, pa.string())).to_pylist(), strict=True))
    if redacted == texts:
        return records

    written = records.to_pylist()
    for place, record in enumerate(parsed):
        if (changed := _changed(record, redacted.__getitem__)) != record:
            written[place] = json.dumps(changed, ensure_ascii=False)
    return pa.array(written, pa.string())


def _changed(value: Any, change: Change) -> Any:
    if isinstance(value, dict):
        return {name: _changed(inner, change) for name, inner in value.items()}
    if isinstance(value, list):
        return [_changed(inner, change) for inner in value]
    if not isinstance(value, str):
        return value
    if parsed_if_json(value) is None:
        return change(value)
    return _JSON_STRING_OR_NUMBER.sub(lambda token: _changed_token(token[0], change), value)


def _changed_token(token: str, change: Change) -> str:
    """A number that is changed becomes a string."""
    text = json.loads(token) if token.startswith('"') else token
    changed = _changed(text, change)
    return token if changed == text else json.dumps(changed, ensure_ascii=False)
