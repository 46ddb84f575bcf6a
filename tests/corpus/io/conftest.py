import json
from pathlib import Path

import pytest

from sentsift.corpus.io.read import read
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.sources import find_sources
from sentsift.corpus.options import ExampleOptions
from sentsift.selection.inputs import read_examples


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes under a name, and give the path."""

    def save(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture(scope="session")
def examples():
    """Read as examples are read, where any damage is an error."""

    def read_strictly(given, **options):
        return read_examples(given, ExampleOptions(**options))

    return read_strictly


@pytest.fixture(scope="session")
def numbered():
    """Read as a corpus is read. Give the (line, text) of every record that is not blank, and the `Reading`."""

    def read_leniently(path, **options):
        reading = Reading(path.name, ExampleOptions(**options), strict=False)
        (source,) = find_sources(path)
        rows = [row for batch in read(source, reading) for row in batch.to_pylist()]
        return [(row["line"], row["text"].removesuffix("\n")) for row in rows if row["text"].strip()], reading

    return read_leniently


@pytest.fixture(scope="session")
def inputs():
    """Files in the shapes that other tools save. Most hold the six rows of clean.jsonl."""
    return Path(__file__).parents[2] / "samples" / "inputs"


@pytest.fixture(scope="session")
def clean(inputs):
    return [json.loads(line) for line in (inputs / "clean.jsonl").read_text().splitlines()]
