"""How like the task a sentence is, on one scale for every mode, and how many such sentences the bank has."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Floats, unit
from sentsift.errors import cut
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Search
from sentsift.indexer.storage.store import Store
from sentsift.selection.modes.bank_statistics import BankStatistics
from sentsift.selection.modes.inputs import encode_queries
from sentsift.selection.report.model import Map, Point, Relevance
from sentsift.selection.report.sides import Side
from sentsift.selection.report.subject import evenly_spaced
from sentsift.selection.report.verdicts import median_interval
from sentsift.selection.task import Task

MIN_EXAMPLES = 5
"""With fewer, the examples' quartiles mean nothing, so there is no threshold and no curve."""
MEASURED_EXAMPLES = 2000
SEARCHED_ROWS = 5000
"""The head of the curve comes from a search for this many rows."""
SAMPLED_ROWS = 20_000
"""The rest of the curve is estimated from a sample of this many."""
CURVE_POINTS = 60
MAP_POINTS = 500
"""The most that the map shows of the examples, of the selection and of the random rows."""
POINT_CHARACTERS = 160
MARKERS = r"[<>\[\]{}@#*|]{2,}|</?\w+>"
"""Signs such as << >> or <e1>, which some data sets put around an entity."""


class RelevanceScale:
    """Measures relevance: how far a vector lies from the bank's mean, in the whitened direction of the examples."""

    def __init__(self, task: Task, store: Store) -> None:
        self._store = store
        statistics = BankStatistics.of(store)
        vectors = _vectors_without_markers(task, store)
        count = len(vectors)
        centred = vectors.astype(np.float64) - store.query_mean
        total = centred.sum(axis=0)
        self._direction = unit(statistics.whiten(total, count))

        measured = np.sort(np.random.default_rng(0).permutation(count)[:MEASURED_EXAMPLES])
        self._example_texts = [task.texts[place] for place in measured]
        self._example_vectors = vectors[measured]
        # Each example is measured along the direction of the others, or it would be near one that it helped to make.
        directions = unit(statistics.whiten(total - centred[measured], count)) if count > 1 else self._direction
        self._example_relevance = (centred[measured] * directions).sum(axis=1)
        self.threshold = float(np.quantile(self._example_relevance, 0.25)) if count >= MIN_EXAMPLES else None
        """The relevance that three in four examples reach."""

    def measure(self, vectors: Floats) -> Floats:
        """The relevance, (rows,), of the vectors of some of the bank's rows, (rows, dimensions)."""
        return np.asarray((vectors - self._store.mean) @ self._direction)

    def curve(self, scope: Scope) -> Relevance | None:
        """How relevance falls from the scope's most relevant sentence to its least."""
        if self.threshold is None:
            return None
        (head,) = Search(self._store, scope, self._direction[None]).best(np.array([SEARCHED_ROWS]))
        head_ranks = np.arange(1, len(head.ids) + 1)
        head_relevance = head.scores - self._store.mean @ self._direction

        sample_ids = np.sort(scope.sample(SAMPLED_ROWS, seed=0))
        sample_relevance = np.sort(self.measure(self._store.vectors(sample_ids)))[::-1]
        estimated_ranks = np.arange(1, len(sample_ids) + 1) * scope.rows / len(sample_ids)
        beyond_head = estimated_ranks > len(head.ids)

        ranks = np.concatenate([head_ranks, estimated_ranks[beyond_head]])
        # Where the estimate takes over from the search, the curve must not rise.
        relevance = np.minimum.accumulate(np.concatenate([head_relevance, sample_relevance[beyond_head]]))
        sizes = np.unique(np.geomspace(1, scope.rows, CURVE_POINTS).round().astype(np.int64))
        lower, median, upper = np.quantile(self._example_relevance, [0.25, 0.5, 0.75]).round(4).tolist()
        least_median, most_median = median_interval(self._example_relevance)

        def most_with_median(wanted: float) -> int:
            """If n sentences reach a relevance, then the best 2n have it as their median."""
            return min(2 * round(ranks[relevance >= wanted].max(initial=0)), scope.rows)

        return Relevance(
            sizes=sizes.tolist(),
            scores=np.interp(np.log(sizes), np.log(ranks), relevance).round(4).tolist(),
            examples=(lower, median, upper),
            random=round(float(np.median(sample_relevance)), 4),
            falls_off_at=most_with_median(median),
            falls_off_between=(most_with_median(max(most_median, median)), most_with_median(min(least_median, median))),
        )

    def map(self, chosen: Side, random: Side) -> Map:
        """Place some of the examples and of both sides on a plane."""
        example_texts, example_vectors = _for_the_map(self._example_texts, self._example_vectors)
        chosen_texts, chosen_vectors = _for_the_map(chosen.texts, chosen.vectors)
        random_texts, random_vectors = _for_the_map(random.texts, random.vectors)
        example_relevance = self._example_relevance[evenly_spaced(len(self._example_texts), MAP_POINTS)]

        near_task = np.vstack([example_vectors, chosen_vectors])
        middle = near_task.mean(axis=0)
        y_axis = self._second_axis(near_task - middle)
        return Map(
            examples=_points(example_texts, example_relevance, (example_vectors - middle) @ y_axis),
            selection=_points(chosen_texts, self.measure(chosen_vectors), (chosen_vectors - middle) @ y_axis),
            bank=_points(random_texts, self.measure(random_vectors), (random_vectors - middle) @ y_axis),
        )

    def _second_axis(self, centred: Floats) -> Floats:
        """The direction, at right angles to relevance, in which centred vectors (rows, dimensions) vary most."""
        without_relevance = centred - np.outer(centred @ self._direction, self._direction)
        _, axes = np.linalg.eigh(without_relevance.T @ without_relevance)
        axis = axes[:, -1]
        # An eigenvector's sign is arbitrary. Fixing it keeps the map from turning upside down between runs.
        return np.asarray(axis * np.sign(axis[np.abs(axis).argmax()]))


def _for_the_map(texts: Sequence[str], vectors: Floats) -> tuple[list[str], Floats]:
    places = evenly_spaced(len(texts), MAP_POINTS)
    return [texts[place] for place in places], vectors[places].astype(np.float64)


def _points(texts: list[str], xs: Floats, ys: Floats) -> list[Point]:
    return [
        Point(x=round(x, 3), y=round(y, 3), text=cut(text, POINT_CHARACTERS))
        for text, x, y in zip(texts, xs.tolist(), ys.tolist(), strict=True)
    ]


def _vectors_without_markers(task: Task, store: Store) -> Floats:
    """The examples' vectors without MARKERS, which would set the examples apart from any text that lacks them."""
    texts = pa.array(task.texts, pa.large_string())
    plain_texts = pc.replace_substring_regex(texts, MARKERS, " ")
    changed = np.flatnonzero(pc.not_equal(plain_texts, texts))
    new_vectors = encode_queries(plain_texts.take(changed).to_pylist(), store.encoder)
    still_readable = new_vectors.any(axis=1)
    vectors = task.vectors.copy()
    vectors[changed[still_readable]] = new_vectors[still_readable]
    return vectors
