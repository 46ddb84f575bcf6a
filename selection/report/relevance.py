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
from sentsift.selection.modes.bank_statistics import Background
from sentsift.selection.report.model import Map, Point, Relevance
from sentsift.selection.report.subject import evenly
from sentsift.selection.task import Task, encoded

MIN_EXAMPLES = 5
MEASURED_EXAMPLES = 2000
SEARCHED, SAMPLED = 5000, 20_000
"""The curve's head comes from a search, and its tail from a sample."""
POINTS = 500


class Yardstick:
    def __init__(self, task: Task, store: Store) -> None:
        self._store, count = store, len(task.vectors)
        vectors = _without_markers(task, store)
        background, centred = Background.of(store), vectors.astype(np.float64) - store.query_mean
        total = centred.sum(axis=0)
        self._direction = unit(background.whiten(total, count))
        chosen = np.sort(np.random.default_rng(0).permutation(count)[:MEASURED_EXAMPLES])
        self._texts, self._vectors = [task.texts[place] for place in chosen], vectors[chosen]
        # An example would otherwise be near a direction that it helped to make.
        others = unit(background.whiten(total - centred[chosen], count)) if count > 1 else self._direction
        self._own = (centred[chosen] * others).sum(axis=1)
        self.bar = float(np.quantile(self._own, 0.25)) if count >= MIN_EXAMPLES else None
        """What three in four examples reach."""

    def of(self, vectors: Floats) -> Floats:
        return np.asarray((vectors - self._store.mean) @ self._direction)

    def curve(self, scope: Scope) -> Relevance | None:
        if self.bar is None:
            return None
        (head,) = Search(self._store, scope, self._direction[None]).best(np.array([SEARCHED]))
        sample = -np.sort(-self.of(self._store.vectors(np.sort(scope.sample(SAMPLED, seed=0)))))
        ranks = np.arange(1, len(sample) + 1) * scope.rows / len(sample)
        beyond = ranks > len(head.ids)
        ranks = np.concatenate([np.arange(1, len(head.ids) + 1), ranks[beyond]])
        scores = np.minimum.accumulate(np.append(head.scores - self._store.mean @ self._direction, sample[beyond]))
        sizes = np.unique(np.geomspace(1, scope.rows, 60).round().astype(np.int64))
        low, middle, high = np.quantile(self._own, [0.25, 0.5, 0.75]).round(4).tolist()
        return Relevance(
            sizes=sizes.tolist(),
            scores=np.interp(np.log(sizes), np.log(ranks), scores).round(4).tolist(),
            examples=(low, middle, high),
            random=round(float(np.median(sample)), 4),
            falls_off_at=min(2 * round(ranks[scores >= middle].max(initial=0)), scope.rows),
        )

    def map(self, selection: tuple[Sequence[str], Floats], bank: tuple[Sequence[str], Floats]) -> Map:
        groups = [(self._texts, self._vectors), selection, bank]
        places = [evenly(len(texts), POINTS) for texts, _ in groups]
        shown = [vectors[own].astype(np.float64) for (_, vectors), own in zip(groups, places, strict=True)]
        near = np.vstack(shown[:2])
        middle = near.mean(axis=0)
        rest = near - middle - np.outer((near - middle) @ self._direction, self._direction)
        axis = np.linalg.eigh(rest.T @ rest)[1][:, -1]
        axis *= np.sign(axis[np.abs(axis).argmax()])
        across = [self._own[places[0]], *map(self.of, shown[1:])]
        examples, chosen, others = (
            [
                Point(x=round(x, 3), y=round(y, 3), text=cut(texts[place], 160))
                for place, x, y in zip(own, xs.tolist(), ((vectors - middle) @ axis).tolist(), strict=True)
            ]
            for (texts, _), own, vectors, xs in zip(groups, places, shown, across, strict=True)
        )
        return Map(examples=examples, selection=chosen, bank=others)


def _without_markers(task: Task, store: Store) -> Floats:
    """Signs such as << >> around an entity would set the examples apart from any text that lacks them."""
    texts = pa.array(task.texts, pa.large_string())
    plain = pc.replace_substring_regex(texts, r"[<>\[\]{}@#*|]{2,}|</?\w+>", " ")
    changed = np.flatnonzero(pc.not_equal(plain, texts))
    vectors, again = task.vectors.copy(), encoded(plain.take(changed).to_pylist(), store.encoder)
    vectors[changed[again.any(axis=1)]] = again[again.any(axis=1)]
    return vectors
