"""The examples as the bank sees them: redacted and split as its text was, and encoded."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from unicodedata import normalize

import numpy as np
import pyarrow as pa

from sentsift.arrays import Ints
from sentsift.corpus.text.clean import redact
from sentsift.corpus.text.split import sentences_of
from sentsift.corpus.text.words import in_batches
from sentsift.errors import InputError, counted, listed
from sentsift.indexer.storage.manifest import Manifest
from sentsift.indexer.storage.store import Store
from sentsift.parallel import with_checkpoints
from sentsift.selection.example import Example
from sentsift.selection.modes.inputs import EncodedExamples, encode_queries
from sentsift.selection.modes.table import BASELINE_MODE, MODES, SEARCHING_MODES, alternatives
from sentsift.selection.quotas import NO_LABEL
from sentsift.selection.request import MAX_LABELS, Request
from sentsift.selection.training_data import too_many_labels

LISTED_LOOKALIKES = 5


@dataclass(frozen=True)
class Task(EncodedExamples):
    """A request's usable examples, with the way back to the request and what the user should know of them."""

    owners: Ints
    """(texts,): the place among the request's examples of the one that each text comes from."""
    counts: Ints
    """(labels,): the examples of each label. An example counts once, however many sentences it has."""
    examples: int
    """How many of the request's examples are used."""
    left_out: int
    """How many are not, because they are empty or the encoder cannot read them."""
    warnings: list[str]

    @classmethod
    def from_request(cls, request: Request, store: Store) -> "Task":
        texts, owners = _texts_to_encode(request, store.manifest)
        vectors = encode_queries(texts, store.encoder)
        usable = np.flatnonzero(vectors.any(axis=1))
        if len(usable) == 0:
            raise InputError(
                "No example can be used: each is empty, or in a script that the bank's encoder cannot read. "
                "Give examples in the language of the bank, or build it with a multilingual --encoder."
            )
        if len(usable) < len(texts):
            texts = [texts[place] for place in usable]
            vectors = vectors[usable]
            owners = owners[usable]

        label_counts = Counter(request.examples[owner].label for owner in np.unique(owners))
        labels: list[str | None] = [*sorted(label for label in label_counts if label)]
        if not labels:
            _check_that_no_labels_are_needed(request)
            labels = [None]
        if len(labels) > MAX_LABELS:
            raise too_many_labels(len(labels))
        label_places = {label: place for place, label in enumerate(labels)}
        example_groups = np.array([label_places.get(example.label, NO_LABEL) for example in request.examples])

        left_out = len(request.examples) - label_counts.total()
        return cls(
            texts=texts,
            vectors=vectors,
            groups=example_groups[owners],
            labels=labels,
            owners=owners,
            counts=np.array([label_counts[label] for label in labels]),
            examples=label_counts.total(),
            left_out=left_out,
            warnings=_warnings(labels, left_out, unlabelled=label_counts[None]),
        )


def redacted(request: Request) -> Request:
    """The request with personal details taken out of its texts, as they are in a bank built with --redact."""
    return request.model_copy(
        update={
            "examples": redact_examples(request.examples),
            "exclude": tuple(redact_texts(request.exclude)),
            "like": tuple(redact_texts(request.like)),
            "unlike": tuple(redact_texts(request.unlike)),
        }
    )


def stored_forms(texts: Sequence[str], manifest: Manifest, with_sentences: bool) -> list[str]:
    """The texts and each form in which the bank might hold them, without repeats and blanks."""
    forms = list(texts)
    if manifest.redacted:
        forms += redact_texts(forms)
    if with_sentences and manifest.split and forms:
        sentences, _ = sentences_of(forms)
        forms += sentences
    return list(dict.fromkeys(filter(str.strip, forms)))


def redact_examples(examples: Sequence[Example]) -> tuple[Example, ...]:
    texts = redact_texts([example.text for example in examples])
    return tuple(Example(text=text, label=old.label) for text, old in zip(texts, examples, strict=True))


def redact_texts(texts: Sequence[str]) -> list[str]:
    batches = with_checkpoints(in_batches(texts))
    return list(chain.from_iterable(redact(pa.array(batch, pa.large_string())).to_pylist() for batch in batches))


def _texts_to_encode(request: Request, manifest: Manifest) -> tuple[list[str], Ints]:
    """The examples' texts, or for a split bank their sentences, and the place of the example that each comes from."""
    texts = [example.text for example in request.examples]
    if not manifest.split:
        return texts, np.arange(len(texts))
    return sentences_of(texts)


def _check_that_no_labels_are_needed(request: Request) -> None:
    if MODES[request.mode].needs_labels:
        culprit = request.mode
    elif request.shares == "equal":
        culprit = "--shares equal"
    else:
        return
    others = [name for name in (*SEARCHING_MODES, BASELINE_MODE) if not MODES[name].needs_labels]
    raise InputError(
        f'{culprit} needs labels, and no example has a "label" field. Pass --label-field, or use a mode '
        f"that needs none: {alternatives(others)}."
    )


def _warnings(labels: list[str | None], left_out: int, unlabelled: int) -> list[str]:
    warnings = []
    lookalikes = _lookalike_labels(labels)
    if lookalikes:
        warnings.append(
            f"These count as different labels: {listed(lookalikes, LISTED_LOOKALIKES)}. "
            "If they are one, spell them alike."
        )
    if left_out:
        warnings.append(f"Left out {counted(left_out, 'example')}: empty, or unknown to the bank's encoder.")
    if unlabelled and labels != [None]:
        warnings.append(
            f"No label on {counted(unlabelled, 'example')}. They shape the task as a whole, but get no share."
        )
    return warnings


def _lookalike_labels(labels: list[str | None]) -> list[str]:
    """Phrases such as '"Spam" and "spam."', for labels that are kept apart but whose difference is likely a slip."""
    spellings = defaultdict(list)
    for label in labels:
        if label:
            plain_form = normalize("NFKC", label).casefold().rstrip(".")
            spellings[plain_form].append(f'"{label}"')
    return [" and ".join(group) for group in spellings.values() if len(group) > 1]
