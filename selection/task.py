"""The examples as the bank sees them: redacted and split as its text was, and encoded."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
import pyarrow as pa

from sentsift.arrays import Floats, Ints, slices
from sentsift.corpus.text.clean import redact
from sentsift.corpus.text.split import split_sentences
from sentsift.encoders.protocol import Encoder
from sentsift.errors import InputError, counted, listed
from sentsift.indexer.storage.manifest import Manifest
from sentsift.indexer.storage.store import Store
from sentsift.selection.labelled import too_many_labels
from sentsift.selection.request import MAX_LABELS, Example, Request

NO_LABEL = -1


@dataclass(frozen=True)
class Task:
    texts: list[str]
    vectors: Floats
    """(texts, dimensions)"""
    owners: Ints
    """Each text's place among the request's examples."""
    groups: Ints
    """Each text's place in `labels`. A task with no labels has the one label None."""
    labels: list[str | None]
    counts: Ints
    """The examples of each label, each counting once however many sentences it has."""
    examples: int
    left_out: int
    warnings: list[str]

    @classmethod
    def from_request(cls, request: Request, store: Store) -> "Task":
        texts, owners = [example.text for example in request.examples], np.arange(len(request.examples))
        if store.manifest.split:
            sentences = split_sentences(pa.array(texts, pa.large_string()))
            texts, owners = sentences.text.to_pylist(), sentences.record
        vectors = encoded(texts, store.encoder)
        usable = np.flatnonzero(vectors.any(axis=1))
        if not len(usable):
            raise InputError(
                "No example can be used: each is empty, or in a script that the bank's encoder cannot read. "
                "Give examples in the language of the bank, or build it with a multilingual --encoder."
            )
        used = [request.examples[owner].label for owner in np.unique(owners[usable])]
        counts = Counter(used)
        labels: list[str | None] = [*sorted(filter(None, counts))] or [None]
        _check_labels(labels, request)
        places = {label: place for place, label in enumerate(labels)}
        groups = np.array([places.get(example.label, NO_LABEL) for example in request.examples])

        left_out, warnings = len(request.examples) - len(used), _lookalikes(labels)
        if left_out:
            warnings.append(f"Left out {counted(left_out, 'example')}: empty, or unknown to the bank's encoder.")
        if counts[None] and labels != [None]:
            warnings.append(
                f"No label on {counted(counts[None], 'example')}. They shape the task as a whole, but get no share."
            )
        return cls(
            texts=[texts[row] for row in usable],
            vectors=vectors if len(usable) == len(texts) else vectors[usable],
            owners=owners[usable],
            groups=groups[owners[usable]],
            labels=labels,
            counts=np.array([counts[label] for label in labels]),
            examples=len(used),
            left_out=left_out,
            warnings=warnings,
        )


def encoded(texts: Sequence[str], encoder: Encoder) -> Floats:
    """As queries. A text that the encoder cannot read gets the zero vector."""
    vectors, texts = np.zeros((len(texts), encoder.dimensions), np.float32), list(texts)
    for part in slices(len(texts), 1 << 14):
        vectors[part] = encoder.encode(texts[part], query=True) * encoder.reads(texts[part])[:, None]
    return vectors


def redacted(request: Request) -> Request:
    texts = _redact([example.text for example in request.examples])
    examples = [Example(text=text, label=old.label) for text, old in zip(texts, request.examples, strict=True)]
    others = {name: tuple(_redact(getattr(request, name))) for name in ("exclude", "like", "unlike")}
    return request.model_copy(update={"examples": tuple(examples), **others})


def stored_forms(texts: Sequence[str], manifest: Manifest) -> list[str]:
    """The texts, and each form in which the bank might hold them."""
    forms = list(texts)
    if manifest.redacted:
        forms += _redact(forms)
    if manifest.split and forms:
        forms += split_sentences(pa.array(forms, pa.large_string())).text.to_pylist()
    return list(dict.fromkeys(filter(str.strip, forms)))


def _redact(texts: Sequence[str]) -> list[str]:
    return list(redact(pa.array(texts, pa.large_string())).to_pylist())


def _lookalikes(labels: list[str | None]) -> list[str]:
    """Warn of labels such as "Spam" and "spam.", which are kept apart but are likely a slip."""
    spellings = defaultdict(list)
    for label in filter(None, labels):
        spellings[normalize("NFKC", label).casefold().rstrip(".")].append(f'"{label}"')
    twins = [" and ".join(group) for group in spellings.values() if group[1:]]
    return [f"These count as different labels: {listed(twins, 5)}. If they are one, spell them alike."] if twins else []


def _check_labels(labels: list[str | None], request: Request) -> None:
    if labels == [None] and (request.mode == "label-average" or request.shares == "equal"):
        needing = "label-average" if request.mode == "label-average" else "--shares equal"
        raise InputError(
            f'{needing} needs labels, and no example has a "label" field. Pass --label-field, or use a mode '
            "that needs none: blend, per-sentence, all-average or random."
        )
    if len(labels) > MAX_LABELS:
        raise too_many_labels(len(labels))
