"""small-text's active learner over a whole bank, with the quick classifiers that a million rows allow.

Its strategy is breaking ties, on the whole pool or on a subsample. With two classes, least confidence and entropy
choose the same rows. SEALS and AnchorAL are not run: they show that strategy only a part of the pool, for speed, and
need an HNSW index of the whole pool for each learner.
"""

import time
import warnings
from typing import Any

import numpy as np
import small_text
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

import sentsift

warnings.filterwarnings("ignore", "The function get_flattened_unique_labels")  # small-text warns of its own call

BACKGROUND_ROWS = 200
SUBSAMPLED_ROWS = 50_000
LEARNERS = {
    "C=100": (LogisticRegression(C=100, max_iter=1000), small_text.BreakingTies()),
    "C=10, balanced": (LogisticRegression(C=10, class_weight="balanced", max_iter=1000), small_text.BreakingTies()),
    "C=100, a subsample": (
        LogisticRegression(C=100, max_iter=1000),
        small_text.SubsamplingQueryStrategy(small_text.BreakingTies(), SUBSAMPLED_ROWS),
    ),
}


def pools_of(texts: list[str], encoder: sentsift.Encoder) -> dict[str, Any]:
    """Each kind of features, by its name. Making them is not timed."""
    tf_idf = TfidfVectorizer(ngram_range=(1, 2), min_df=3, sublinear_tf=True, dtype=np.float32).fit_transform(texts)
    return {"TF-IDF": tf_idf, "the bank's vectors": encoder.encode(texts)}


def run_small_text(
    pool: Any, learner_name: str, examples: list[int], truth: set[int], batch: int, answers: int
) -> tuple[set[int], list[float]]:
    """The rows that it finds, and the seconds of each round."""
    labels = np.zeros(pool.shape[0], np.int64)
    labels[list(truth)] = 1
    dataset = small_text.SklearnDataset(pool, labels, target_labels=np.array([0, 1]))
    classifier, strategy = LEARNERS[learner_name]
    factory = small_text.SklearnClassifierFactory(classifier, 2)
    learner = small_text.PoolBasedActiveLearner(factory, strategy, dataset)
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
