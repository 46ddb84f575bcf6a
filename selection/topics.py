"""Finding examples of labels that have only names. A search for a name finds its words, and these find its topic."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Floats, Ints, Mask
from sentsift.devices import Device
from sentsift.errors import InputError
from sentsift.progress import announce
from sentsift.selection.backend import Backend
from sentsift.selection.example import Example
from sentsift.selection.modes.table import BASELINE_MODE
from sentsift.selection.request import Request
from sentsift.selection.teachers.base import TeacherContext
from sentsift.selection.teachers.committee.spec import make_committee
from sentsift.selection.training_data import with_labels

ROUNDS = 2
RANDOM_ROWS = 800
"""Random rows show each topic in all the styles that the bank has it in. A search for a name finds only one style."""
SEARCHED_ROWS = 400
SEARCHED_ROWS_PER_LABEL = 20
EXAMPLES_PER_LABEL = 20
SUREST_SHARE = 0.25
"""No more of a label's rows than this become its examples."""
SHORTEST_WORD = 4

_FILTERS = {"exclude", "min_words", "max_words", "source", "skip_source", "where", "seed"}


def find_examples(backend: Backend, request: Request, device: Device) -> list[Example]:
    """Rows of the bank to search with, for a request whose examples are the labels' names.

    A teacher that knows only the names judges random rows and the names' neighbours. The rows that it is surest of
    find the next round's rows. The judge stays the same, since one that learnt from its own choices drifted from the
    topic.
    """
    names = with_labels(request.examples)
    if len(names) < 2:
        raise InputError("Names alone tell labels apart, so there must be two or more. Add one, or give examples.")
    announce("Looking for examples of each label.")
    context = TeacherContext(examples=names, seed=request.seed, device=device, multilingual=backend.info().multilingual)
    judge = make_committee(context, quick=False)
    filters = {name: getattr(request, name) for name in _FILTERS}

    def search(examples: Sequence[Example], size: int, **options: str) -> list[str]:
        selection = backend.select(
            Request.from_keywords({**filters, **options, "examples": examples, "size": size}), None
        )
        texts: list[str] = selection.table["text"].to_pylist()
        return texts

    random_rows = search(names, RANDOM_ROWS, mode=BASELINE_MODE)
    if not random_rows:
        raise InputError("No row of the bank passes the filters, so the labels have no examples. Loosen a filter.")
    size = max(SEARCHED_ROWS, SEARCHED_ROWS_PER_LABEL * len(judge.labels))
    texts = random_rows
    examples = list(names)
    for _ in range(ROUNDS):
        texts = list(dict.fromkeys([*texts, *search(examples, size, shares="equal")]))
        probabilities = judge.for_pool(texts, len(texts)).probabilities(texts)
        examples = []
        for name in names:
            rows = _surest(probabilities, judge.labels.index(name.label or ""), _repeat_words(texts, name.text))
            examples += [Example(text=texts[row], label=name.label) for row in rows] or [name]
    return examples


def _surest(probabilities: Floats, label: int, repeats_name: Mask) -> Ints:
    """The rows that most surely have a label. Those that only repeat the words of its name come last."""
    rows = np.flatnonzero(probabilities.argmax(axis=1) == label)
    surest_first = rows[np.argsort(-probabilities[rows, label], kind="stable")]
    sure = surest_first[: round(SUREST_SHARE * len(rows))]
    return np.asarray(sure[np.argsort(repeats_name[sure], kind="stable")][:EXAMPLES_PER_LABEL])


def _repeat_words(texts: list[str], name: str) -> Mask:
    """Whether each text has one of the longer English words of a label's name or description."""
    words = "|".join(re.findall(rf"[A-Za-z]{{{SHORTEST_WORD},}}", name))
    if not words:
        return np.zeros(len(texts), bool)
    return np.array(pc.match_substring_regex(pa.array(texts, pa.large_string()), rf"\b({words})s?\b", ignore_case=True))
