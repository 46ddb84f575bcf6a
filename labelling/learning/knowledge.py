"""What a project knows, and the model that is fitted to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sentsift.arrays import Floats, Ints, Mask, unit
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.store import Store
from sentsift.labelling.learning.classifier import Classifier
from sentsift.labelling.learning.features import Features, Landmarks
from sentsift.selection.quotas import shuffled_ranks

BACKGROUND_ROWS = 200
MOST_EXAMPLES = 1000
MOST_ANSWERS = 2000
"""Of more, the model is fitted on so many, with the labels taking turns. Its time grows with the cube."""
FEWEST_QUERIES = 8


@dataclass(frozen=True)
class Evidence:
    """A project's examples and answers. A label is a place among the project's labels, and the last is `other`."""

    label_count: int
    """Without `other`."""
    example_texts: list[str]
    example_labels: Ints
    ids: Ints
    """(answers,) The rows that have an answer, in the order of their answers."""
    labels: Ints
    """(answers,)"""
    was_drawn: Mask
    """(answers,) Whether the row was drawn at random, and not chosen."""

    @property
    def answers_by_label(self) -> Ints:
        """(labels,), without `other`."""
        return np.bincount(self.labels, minlength=self.label_count + 1)[:-1]


class Knowledge:
    """The rows that the model is fitted on, which are called *known*: examples, background rows and answers.

    Attributes:
        answer_numbers: (known rows,) The place of each among the answers, or -1 if it is none.
    """

    def __init__(self, store: Store, evidence: Evidence, seed: int) -> None:
        self.store = store
        self.evidence = evidence
        self.seed = seed
        examples = _in_turns(evidence.example_labels, MOST_EXAMPLES, seed)
        background = np.setdiff1d(Scope(store).sample(BACKGROUND_ROWS, seed), evidence.ids)
        # Every drawn row is needed, since the estimates rest on them.
        answers = _in_turns(np.where(evidence.was_drawn, -1, evidence.labels), MOST_ANSWERS, seed)

        ids = np.concatenate([background, evidence.ids[answers]])
        example_texts = [evidence.example_texts[place] for place in examples]
        self.features = Features.joined(
            [Features.of_texts(store, example_texts), Features.of_rows(store, ids, store.texts(ids))]
        )
        other = np.full(len(background), evidence.label_count)
        self.labels = np.concatenate([evidence.example_labels[examples], other, evidence.labels[answers]])
        self.answer_numbers = np.concatenate([np.full(len(examples) + len(background), -1), answers])
        self.is_background = np.repeat([False, True, False], [len(examples), len(background), len(answers)])
        self.landmarks = Landmarks(self.features)
        self.similarities = self.landmarks.similarities(self.features).astype(np.float64)

    @cached_property
    def classifier(self) -> Classifier:
        return self.classifier_after(len(self.evidence.ids))

    def classifier_after(self, answers: int) -> Classifier:
        """The model as it would be with only the first so many answers."""
        targets = np.eye(self.evidence.label_count + 1, dtype=np.float32)[self.labels]
        return Classifier.fit(self.similarities, targets, self.is_background, self.answer_numbers < answers)

    @property
    def drawn(self) -> Ints:
        """The places of the known rows that were drawn at random."""
        answers = np.flatnonzero(self.answer_numbers >= 0)
        return np.asarray(answers[self.evidence.was_drawn[self.answer_numbers[answers]]])

    def queries(self) -> tuple[Floats, Ints]:
        """What to search the bank for, (queries, dimensions), and the label of each.

        Each label has the direction in which its score rises. With few labels, single rows of each lean towards that
        too, which finds those of a label's kinds that its mean is far from. They are drawn anew for each round.
        """
        label_count = self.evidence.label_count
        vectors = self.features.vectors
        means = unit(np.eye(label_count + 1, dtype=np.float32)[self.labels, :-1].T @ vectors)
        directions = unit(means + unit(self.classifier.coefficients[:, :-1].T @ vectors))
        turns = shuffled_ranks(self.labels, self.seed + len(self.evidence.ids))
        anchors = np.flatnonzero((self.labels < label_count) & (turns < FEWEST_QUERIES // label_count - 1))
        queries = np.vstack([directions, unit(vectors[anchors] + directions[self.labels[anchors]])])
        return queries, np.concatenate([np.arange(label_count), self.labels[anchors]])


def _in_turns(groups: Ints, most: int, seed: int) -> Ints:
    """The places, in order, of up to so many items. The groups take turns, after the whole of the group -1."""
    turns = np.where(groups < 0, -1, shuffled_ranks(groups, seed))
    return np.sort(np.argsort(turns, kind="stable")[:most])
