"""Every public name has a docstring that names its arguments and holds an example that runs.

An example runs in a fresh working folder, with the globals `sentsift` and `url` (a service on the bank). It may use:

    corpus/        cook.txt, sail.txt, code.txt and farm.txt, of 6,000 toy sentences each
    bank           built from the corpus
    encoder        the toy static encoder
    train.jsonl    10 examples for each of the labels cook and sail
    test.jsonl     10 other rows for each of those labels
    masked-model   a tiny BertForMaskedLM
"""

import doctest
import inspect
import re
import shutil

import pytest
import toys
from pydantic import BaseModel

import sentsift

API_PAGE = (toys.ROOT / "docs/api.md").read_text(encoding="utf-8")


def is_called_in_the_docs(name):
    return re.search(rf"\b{name}\(", API_PAGE) is not None


def public_methods(cls):
    """The methods that docs/api.md lists, by their qualified names, so that an inherited one is counted once."""
    return {
        method.__qualname__: method
        for name, method in inspect.getmembers(cls, inspect.isroutine)
        if not name.startswith("_") and is_called_in_the_docs(name)
    }


def public_objects():
    objects = {name: getattr(sentsift, name) for name in sentsift.__all__}
    for cls in filter(inspect.isclass, list(objects.values())):
        objects |= public_methods(cls)
    return objects


PUBLIC = public_objects()


def arguments_of(public):
    """A class has arguments only if users call it: a bank comes from `Bank.open`, for instance."""
    if inspect.isclass(public) and not is_called_in_the_docs(public.__name__):
        return []
    return [name for name in inspect.signature(public).parameters if name != "self"]


def undocumented_arguments(public, docstring):
    if inspect.isclass(public) and issubclass(public, BaseModel):  # each field has a docstring of its own
        return [name for name, field in public.model_fields.items() if not field.description]
    args_section = docstring.partition("Args:\n")[2]
    documented = re.findall(r"^    \**(\w+):", args_section, re.MULTILINE)
    return [name for name in arguments_of(public) if name not in documented]


@pytest.fixture
def working_folder(tmp_path, monkeypatch, corpus, bank_path, encoder):
    shutil.copytree(corpus, tmp_path / "corpus")
    shutil.copytree(bank_path, tmp_path / "bank")
    shutil.copytree(encoder, tmp_path / "encoder")
    test_rows = [
        {"text": text, "label": topic} for topic in ("cook", "sail") for text in toys.sentences(topic, 10, "test")
    ]
    toys.write_jsonl(tmp_path / "train.jsonl", toys.examples("cook", "sail"))
    toys.write_jsonl(tmp_path / "test.jsonl", test_rows)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", PUBLIC)
def test_the_docstring_names_each_argument_and_its_example_runs(name, working_folder, request):
    docstring = inspect.cleandoc(PUBLIC[name].__doc__ or "")
    assert undocumented_arguments(PUBLIC[name], docstring) == []

    # The model and the service take seconds to make, so only the examples that use them wait for them.
    if "masked-model" in docstring:
        shutil.copytree(request.getfixturevalue("masked_model"), working_folder / "masked-model")
    if "sentsift.train(" in docstring:
        request.getfixturevalue("tiny_models")
    example_globals = {"sentsift": sentsift}
    if re.search(r"\burl\b", docstring):
        example_globals["url"] = request.getfixturevalue("server").url

    example = doctest.DocTestParser().get_doctest(docstring, example_globals, name, filename=None, lineno=0)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failures = []
    results = runner.run(example, out=failures.append)
    assert results.attempted > 0, f"{name} has no example"
    assert results.failed == 0, "".join(failures)
