"""small-text's active learner over a whole bank, with the quick classifiers that a million rows allow."""

import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import small_text
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

import sentsift

warnings.filterwarnings("ignore", "The function get_flattened_unique_labels")  # small-text warns of its own call

BACKGROUND_ROWS = 200
STRATEGIES = {"breaking ties": small_text.BreakingTies}
"""With two classes, least confidence and entropy choose the same rows as breaking ties."""


def pools_of(texts: list[str], encoder: sentsift.Encoder) -> Iterator[tuple[str, Any]]:
    """Each kind of features, after its name. Making them is not timed."""
    yield (
        "TF-IDF",
        TfidfVectorizer(ngram_range=(1, 2), min_df=3, sublinear_tf=True, dtype=np.float32).fit_transform(texts),
    )
    yield "the bank's vectors", encoder.encode(texts)


def run_small_text(
    pool: Any, strategy: str, examples: list[int], truth: set[int], batch: int, answers: int
) -> tuple[set[int], list[float]]:
    """The rows that it finds, and the seconds of each round."""
    labels = np.zeros(pool.shape[0], np.int64)
    labels[list(truth)] = 1
    dataset = small_text.SklearnDataset(pool, labels, target_labels=np.array([0, 1]))
    factory = small_text.SklearnClassifierFactory(LogisticRegression(C=100, max_iter=1000), 2)
    learner = small_text.PoolBasedActiveLearner(factory, STRATEGIES[strategy](), dataset)
    background = np.setdiff1d(np.random.default_rng(0).choice(len(labels), BACKGROUND_ROWS, replace=False), examples)
    known = np.concatenate([examples, background])
    learner.initialize_data(known, labels[known])

    seconds = []
    for _ in range(answers // batch):
        started = time.perf_counter()
        learner.update(labels[learner.query(batch)])
        seconds.append(time.perf_counter() - started)
    predicted = learner.classifier.predict(dataset)
    predicted[learner.indices_labeled] = labels[learner.indices_labeled]
    return set(np.flatnonzero(predicted).tolist()), seconds
