"""Reading the examples in a file that was sent as a request's body."""

import io
from typing import Any

import pyarrow.compute as pc

from sentsift.clients.wire import ExamplesAnswer
from sentsift.corpus.io.source import Source
from sentsift.corpus.options import ExampleOptions
from sentsift.selection.inputs import example_batches, score_warnings
from sentsift.service.errors import OverLimitError
from sentsift.service.options import Limits


def file_source(name: str, content: bytes | bytearray) -> Source:
    """The name only tells the file's format, and nothing on this machine is opened."""
    return Source(name, "", len(content), open=lambda: io.BytesIO(content))


def examples_in(source: Source, options: ExampleOptions, limits: Limits) -> ExamplesAnswer:
    """Read a file as `sentsift select` would.

    The limits are checked batch by batch, because a small compressed file can hold any amount of text.
    """
    examples: list[dict[str, Any]] = []
    warnings: list[str] = []
    text_bytes = 0
    for batch in example_batches([source], options, "examples", warnings.extend):
        text_bytes += pc.sum(pc.binary_length(batch["text"]), min_count=0).as_py()
        if len(examples) + len(batch) > limits.max_examples or text_bytes > limits.max_body_bytes:
            most = f"{limits.max_examples:,} texts or {limits.max_body_mb} MiB"
            raise OverLimitError(f"{source.name} holds more than {most}, which is the limit. Send a part of it.")
        examples += batch.drop_columns("line").to_pylist()
    return ExamplesAnswer.model_validate({"examples": examples, "warnings": warnings + score_warnings(examples)})
