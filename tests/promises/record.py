"""Record the surface of a release, so that test_surface.py holds every later one to it.

    PYTHONSAFEPATH=1 PYTHONPATH=CHECKOUT/.typing:tests python -m promises.record NAME

CHECKOUT is a checkout of the release. The record is written to tests/promises/releases/NAME.json. Never edit a record
to make a test pass: it says what users were given.
"""

import json
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import toys
from promises.surface import http_surface, option_surface, python_surface, shell_surface, unlisted_route_surface

import sentsift
from sentsift import Bank, Client
from sentsift.cli.main import main

RELEASES = Path(__file__).with_name("releases")
SAMPLE_BANK = toys.ROOT / "tests/samples/v1/bank"
EXAMPLES = [("The film is good.", "good"), ("It was bad.", "bad")]


def calls_with_options(folder, bank, client):
    """Each function that takes `**options`, with its other arguments filled in."""
    selection = bank.select(EXAMPLES, 1)
    texts = toys.write_lines(folder / "texts.txt", ["A good film."])
    out = folder / "out"
    model = str(folder / "model")
    copy = shutil.copytree(SAMPLE_BANK, folder / "copy")
    return {
        "Bank.build": partial(Bank.build, texts, out),
        "Bank.from_texts": partial(Bank.from_texts, ["A good film."], out),
        "Bank.reindex": partial(Bank.reindex, copy),
        "Bank.select": partial(bank.select, EXAMPLES, 1),
        "Bank.report": partial(bank.report, selection),
        "Client.select": partial(client.select, EXAMPLES, 1),
        "Client.report": partial(client.report, selection),
        "Client.export": partial(client.export, EXAMPLES, 1, out=folder / "out.jsonl"),
        "compare": partial(sentsift.compare, bank, EXAMPLES),
        "compare with adapt=": partial(sentsift.compare, bank, EXAMPLES, adapt=model),
        "load_teacher": partial(sentsift.load_teacher, "ngram", EXAMPLES),
        "overlap": partial(sentsift.overlap, texts, texts),
        "predict": partial(sentsift.predict, toys.ROOT / "tests/samples/models-v1/ngram", texts),
        "pretrain": partial(sentsift.pretrain, texts, model, out),
        "score": partial(sentsift.score, texts, model),
        "self_train": partial(sentsift.self_train, bank, EXAMPLES, out),
    }


def possible_options(command=main):
    """An option has the name of a flag or of a field of a request."""
    names = set(sentsift.Request.model_fields)
    for parameter in command.params:
        names.update(flag.removeprefix("--").replace("-", "_") for flag in parameter.opts if flag.startswith("--"))
    for subcommand in getattr(command, "commands", {}).values():
        names |= possible_options(subcommand)
    return names


def describe_python(folder, server):
    texts = ["A good film.", "A bad film.", "One two three."]
    bank = Bank.from_texts(texts, folder / "bank", encoder=str(SAMPLE_BANK / "encoder"))
    selection = bank.select(EXAMPLES, 1)
    surface = python_surface([bank, selection])
    surface["Selection.table"] |= {f"has the column {name}" for name in selection.schema.names}
    with Client(server.url) as client:
        options = option_surface(calls_with_options(folder, bank, client), possible_options())
    for subject, statements in options.items():
        surface[subject] |= statements
    return surface


def describe_http(server):
    toys.eventually(lambda: server.http.get("/readyz").is_success)
    return http_surface(server.http.get("/openapi.json").json()) | unlisted_route_surface(server.http)


def record(name):
    with tempfile.TemporaryDirectory() as folder, toys.serving(SAMPLE_BANK) as server:
        python = describe_python(Path(folder), server)
        surfaces = {"python": python, "shell": shell_surface(main), "http": describe_http(server)}
    path = RELEASES / f"{name}.json"
    path.write_text(json.dumps(surfaces, indent=1, sort_keys=True, default=sorted) + "\n", encoding="utf-8")
    print(f"Recorded {Path(sentsift.__file__).parent} in {path}")


if __name__ == "__main__":
    record(sys.argv[1])
