"""Record the surface of a release, so that test_surface.py holds every later one to it.

    PYTHONSAFEPATH=1 PYTHONPATH=CHECKOUT/.typing:tests python -m promises.record NAME

CHECKOUT is a checkout of the release. The record is written to tests/promises/releases/NAME.json. Never edit a record
to make a test pass: it says what users were given.
"""

import json
import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import toys
from click.testing import CliRunner
from promises.surface import (
    http_surface,
    option_surface,
    printed_surface,
    python_surface,
    shell_surface,
    table_surface,
    unlisted_route_surface,
)

import sentsift
from sentsift import Bank, Client
from sentsift.cli.main import main

RELEASES = Path(__file__).with_name("releases")
SAMPLE_BANK = toys.ROOT / "tests/samples/v1/bank"
SAMPLE_ENCODER = str(SAMPLE_BANK / "encoder")
SAMPLE_CLASSIFIER = toys.ROOT / "tests/samples/models-v1/ngram"
SAMPLE_MASKED_MODEL = toys.ROOT / "tests/samples/runs-v1/masked-model"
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
        "predict": partial(sentsift.predict, SAMPLE_CLASSIFIER, texts),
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
    bank = Bank.from_texts(texts, folder / "bank", encoder=SAMPLE_ENCODER)
    selection = bank.select(EXAMPLES, 1)
    surface = python_surface([bank, selection])
    surface["Selection.table"] |= {f"has the column {name}" for name in selection.schema.names}
    with Client(server.url) as client:
        options = option_surface(calls_with_options(folder, bank, client), possible_options())
    for subject, statements in options.items():
        surface[subject] |= statements
    return surface


def describe_tables(folder):
    records = [
        {"text": "A good film. One two three.", "year": "2020"},
        {"text": "A bad film. Four five six.", "year": "2021"},
    ]
    corpus = toys.write_jsonl(folder / "documents.jsonl", records)
    bank = Bank.build(corpus, folder / "split", encoder=SAMPLE_ENCODER, split=True, keep_field="year")
    teacher = sentsift.load_teacher("ngram", EXAMPLES)
    questions = [{"premise": "the film was", "choices": ["good", "not bad"], "label": 0}]
    with mock.patch.dict(os.environ, SENTSIFT_CACHE=str(folder / "cache")):
        scored = sentsift.score(questions, SAMPLE_MASKED_MODEL, device="cpu")
    tables = {
        "a selection of a split bank": bank.select(EXAMPLES, 2).table,
        "a selection of documents": bank.select(EXAMPLES, 2, documents=True).table,
        "a selection with its examples": bank.select(EXAMPLES, 2, with_examples=True).table,
        "a selection with a teacher": bank.select(EXAMPLES, 2, teacher=teacher, keep="all").table,
        "predict()": sentsift.predict(SAMPLE_CLASSIFIER, ["A good film."]),
        "score().table": scored.table,
    }
    return table_surface(tables)


def commands_with_json(folder):
    """The arguments of each command whose --json is no Python function's result, in an order in which they run."""
    texts = toys.sentences("cook", 20)
    corpus = toys.write_lines(folder / "corpus.txt", texts)
    labelled = toys.write_jsonl(folder / "labelled.jsonl", [{"text": "A good film.", "label": "good"}])
    pairs = toys.write_jsonl(folder / "pairs.jsonl", [{"a": f"{n} film", "b": f"the {n}"} for n in ("two", "six")])
    scored = [("good", "good film", 5), ("bad", "one", 0), ("ten", "nine ten", 3)]
    sts = toys.write_jsonl(folder / "sts.jsonl", [{"a": a, "b": b, "score": score} for a, b, score in scored])
    index = ["index", corpus, "--out", folder / "steps", "--encoder", SAMPLE_ENCODER, "--step"]
    only_rank = ["--rank=0", "--world-size=1"]
    sase = ["encoder", "sase", pairs, "--dev", sts, "--init", SAMPLE_ENCODER, "--epochs=1", "--device=cpu"]
    vampire = ["encoder", "vampire", corpus, "--topics=2", "--max-steps=1", "--device=cpu"]
    return {
        "index --step stage": [*index, "stage", *only_rank],
        "index --step plan": [*index, "plan"],
        "index --step encode": [*index, "encode", *only_rank],
        "index --step commit": [*index, "commit"],
        "predict": ["predict", SAMPLE_CLASSIFIER, labelled, "--out", folder / "predicted.jsonl"],
        "encoder evaluate": ["encoder", "evaluate", SAMPLE_ENCODER, "--sts", sts],
        "encoder sase": [*sase, "--out", folder / "sase"],
        "encoder vampire": [*vampire, "--out", folder / "vampire"],
    }


def describe_printed(folder):
    printed = {}
    for name, arguments in commands_with_json(folder).items():
        result = CliRunner().invoke(main, [*map(str, arguments), "--json"], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        printed[f"sentsift {name} --json"] = json.loads(result.stdout)
    return printed_surface(printed)


def describe_http(server):
    toys.eventually(lambda: server.http.get("/readyz").is_success)
    return http_surface(server.http.get("/openapi.json").json()) | unlisted_route_surface(server.http)


def record(name):
    with tempfile.TemporaryDirectory() as folder, toys.serving(SAMPLE_BANK) as server:
        surfaces = {
            "python": describe_python(Path(folder), server),
            "tables": describe_tables(Path(folder)),
            "shell": shell_surface(main),
            "printed": describe_printed(Path(folder)),
            "http": describe_http(server),
        }
    path = RELEASES / f"{name}.json"
    path.write_text(json.dumps(surfaces, indent=1, sort_keys=True, default=sorted) + "\n", encoding="utf-8")
    print(f"Recorded {Path(sentsift.__file__).parent} in {path}")


if __name__ == "__main__":
    record(sys.argv[1])
