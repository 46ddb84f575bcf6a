"""The kinds of query that the modes are put together from: examples, label averages and the task's average."""

import numpy as np

from sentsift.arrays import Floats, Ints, unit
from sentsift.indexer.storage.store import Store
from sentsift.parallel import with_checkpoints
from sentsift.selection.modes.bank_statistics import BankStatistics
from sentsift.selection.modes.feedback import Feedback
from sentsift.selection.modes.inputs import EncodedExamples, ModeOptions
from sentsift.selection.modes.queries import MAX_QUERIES, NO_LIMIT, Queries
from sentsift.selection.quotas import NO_LABEL, apportion

MAX_SENTENCE_PAIRS = 1_000_000
"""The limit of example queries times their depth. Their lists overlap, so going deeper finds ever fewer new rows."""
MAX_LABEL_PAIRS = 8_000_000
"""The limit of label averages times their depth, unless LABEL_PAIRS_PER_ROW allows more."""
LABEL_PAIRS_PER_ROW = 8
MIN_TYPICAL = 20
"""Fewer examples cannot show that they are typical of the bank: their mean is mostly noise whatever they are."""
TYPICAL_NOISE = 1.4
"""The squared distance of random rows' mean from the bank's stays under this many times its expected value."""
MIN_SQUARED_DISTANCE = 1e-6
"""A mean that is closer than this to the bank's is the same, however few examples it is of."""
MIN_SQUARED_LENGTH = 1e-12
"""A shorter mean has no direction, because its examples cancel out."""


class QueryMaker:
    """Makes queries from the examples. Each is moved by the request's --like and --unlike sentences.

    Args:
        task_weight: How much of the average of all examples to add to each query for an example or a label.
        whiten: Whether to turn averages away from the directions in which all of the bank's text varies.
    """

    def __init__(
        self, examples: EncodedExamples, store: Store, options: ModeOptions, *, task_weight: float, whiten: bool
    ) -> None:
        self._examples = examples
        self._store = store
        self._options = options
        self._whiten = whiten
        self._typical_names: list[str] = []
        self.feedback = Feedback.of(options, examples, store)
        self._task_vector = self.average(examples.vectors, "The examples")
        self._towards_task = task_weight * self._task_vector
        self._examples_stay_sentences = task_weight == 0

    def task_average(self) -> Queries:
        """One query, with no label, for the average of all examples."""
        return Queries.of(self.feedback.moved(self._task_vector[None]), np.array([NO_LABEL]))

    def label_averages(self) -> Queries:
        """A query for the average of each label's examples."""
        labels = self._examples.labels
        averages = [
            self.average(self._examples.vectors[places], f'The examples of the label "{label}"')
            for label, places in with_checkpoints(zip(labels, self._examples.places_by_label(), strict=True))
        ]
        limit = NO_LIMIT
        if len(labels) > 1:
            pairs = max(MAX_LABEL_PAIRS, LABEL_PAIRS_PER_ROW * (self._options.size or 0))
            limit = pairs // len(labels)
        return Queries.of(self.adjusted(np.array(averages)), np.arange(len(labels)), limit)

    def sampled_examples(self, most: int = MAX_QUERIES) -> Queries:
        """A query for each example of a label, or for a seeded sample of about `most` that has every label in it."""
        places_by_label = self._examples.places_by_label()
        sample_sizes = np.array([len(places) for places in places_by_label])
        if sample_sizes.sum() > most:
            sample_sizes = np.maximum(apportion(most, sample_sizes), 1)
        random = np.random.default_rng(self._options.seed)
        samples = [
            random.permutation(places)[:size] for places, size in zip(places_by_label, sample_sizes, strict=True)
        ]
        return self.for_examples(np.sort(np.concatenate(samples)))

    def every_example(self) -> Queries:
        """A query for each example, with or without a label, however many there are."""
        return self.for_examples(np.arange(len(self._examples.texts)))

    def for_examples(self, places: Ints) -> Queries:
        """A query for each of the texts at these places among the examples."""
        return Queries.of(
            self.adjusted(self._examples.vectors[places]),
            self._examples.groups[places],
            limit=MAX_SENTENCE_PAIRS // len(places),
            text_places=places,
            are_sentences=self._examples_stay_sentences,
        )

    def adjusted(self, vectors: Floats) -> Floats:
        """Move vectors, (queries, dimensions), towards the task by the task weight, and then by the feedback."""
        return self.feedback.moved(vectors + self._towards_task)

    def average(self, vectors: Floats, name: str) -> Floats:
        """The unit mean, (dimensions,), of unit vectors, (examples, dimensions).

        The bank's mean is subtracted, unless the request says not to or what would remain is only sampling noise.
        `name` is what a warning calls these examples in the second case.
        """
        mean = vectors.mean(axis=0, dtype=np.float64)
        if self._options.center:
            centred = mean - self._store.query_mean
            if centred @ centred > _squared_noise(mean, len(vectors)):
                if self._whiten:
                    centred = BankStatistics.of(self._store).whiten(centred, len(vectors))
                return unit(centred)
            self._typical_names.append(name)
        if mean @ mean > MIN_SQUARED_LENGTH:
            return unit(mean)
        return unit(vectors[0])

    def typical_warnings(self) -> list[str]:
        """A warning about the first examples whose average was no different from the bank's, if any was."""
        if not self._typical_names:
            return []
        return [
            f"{self._typical_names[0]} are typical of the whole bank, so their rows are barely more specific than "
            "random text. Give examples that are more alike, or use a bank of more varied text."
        ]


def _squared_noise(mean: Floats, count: int) -> float:
    """How far from the bank's mean, squared, chance alone could put this mean of `count` unit vectors."""
    if count < MIN_TYPICAL:
        return MIN_SQUARED_DISTANCE
    variance_of_mean = (1 - mean @ mean) / count
    return max(TYPICAL_NOISE * float(variance_of_mean), MIN_SQUARED_DISTANCE)
