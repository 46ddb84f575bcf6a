"""Learning which lists of an inverted index a sentence query must read.

Rows of the bank serve as queries, and a search of all lists gives their true neighbours. A logistic regression learns
from the lists' features where those neighbours lie. Its threshold is then lowered until real searches find enough.
"""

from functools import partial

import numpy as np

from sentsift.arrays import Floats, Ints, slices
from sentsift.indexer.index.centroids import ListCentroids
from sentsift.indexer.index.entries import ProbeRule
from sentsift.indexer.index.protocol import SearchTrial

NEIGHBOUR_COUNTS = 50, 500
"""A rule is fitted for each of these."""
TARGET_RECALL = 0.95
COVERAGES = 0.96, 0.965, 0.97, 0.975, 0.98, 0.99, 0.997
"""The shares of the true neighbours that are to lie in the lists that are read, in the order in which they are tried.

They exceed the target because the codes' error loses a few more.
"""
BATCH_ROWS = 4096
NEWTON_STEPS = 20
RIDGE = 0.01
WEIGHT_DECIMALS = 3


def fit_probe_rules(centroids: ListCentroids, trial: SearchTrial) -> list[ProbeRule]:
    """A rule for each of `NEIGHBOUR_COUNTS`, or none at all for a bank that is too small, or gave no queries."""
    if trial.bank_rows <= min(NEIGHBOUR_COUNTS) or not len(trial.rotated_queries):
        return []
    most = max(NEIGHBOUR_COUNTS)
    # A search is least sure of its last rows, so the truth is the start of a deeper one.
    true_ids = trial.neighbours(most * 3 // 2, prober=None)[:, :most]
    ranked_lists, features = centroids.features(trial.rotated_queries)
    rank_of_list = np.argsort(ranked_lists, axis=1)
    true_ranks = np.take_along_axis(rank_of_list, _lists_of(true_ids, centroids, trial), axis=1)
    return [
        _cheapest_rule(count, true_ids[:, :count], true_ranks[:, :count], features, centroids, trial)
        for count in NEIGHBOUR_COUNTS
    ]


def _lists_of(ids: Ints, centroids: ListCentroids, trial: SearchTrial) -> Ints:
    """The list that each row is in, in the shape of `ids`."""
    flat_ids = ids.ravel()
    batches = [centroids.nearest(trial.rotated_rows(flat_ids[batch])) for batch in slices(len(flat_ids), BATCH_ROWS)]
    return np.concatenate(batches).reshape(ids.shape)


def _cheapest_rule(
    count: int, true_ids: Ints, true_ranks: Ints, features: Floats, centroids: ListCentroids, trial: SearchTrial
) -> ProbeRule:
    """The rule that reads the fewest lists and reaches the target, or else the most generous that was tried.

    Args:
        count: How many neighbours the rule is for.
        true_ids: Each query's true neighbours, as (queries, count or fewer).
        true_ranks: For each of those, the rank that its list has for the query.
        features: Of each query's lists by rank, as (queries, lists, features).
        centroids: The lists.
        trial: Runs the searches.
    """
    fitted = _logistic_weights(features, true_ranks)
    true_logits = np.take_along_axis(features @ fitted, true_ranks, axis=1)
    for threshold in np.quantile(true_logits, 1 - np.array(COVERAGES)):
        weights = _with_threshold(fitted, threshold)
        # A trial asks for one row more than `count`, since each query also finds itself.
        candidate = ProbeRule(neighbours=count + 1, probes=0, recall=0, weights=weights)
        prober = partial(centroids.probes, [candidate])
        found_ids = trial.neighbours(count, prober)
        recall = float(np.mean([np.isin(true, found) for true, found in zip(true_ids, found_ids, strict=True)]))
        if recall >= TARGET_RECALL:
            break
    probes = prober(trial.rotated_queries, count)
    assert probes is not None
    mean_probes = round(np.count_nonzero(probes >= 0) / len(probes))
    return ProbeRule(neighbours=count, probes=mean_probes, recall=round(recall, 4), weights=weights)


def _with_threshold(fitted: Floats, threshold: float) -> list[float]:
    """Weights under which a list sums to 0 or more if its logit reaches the threshold, rounded for the manifest."""
    # The last feature is the constant 1. The small addition keeps rounding from losing a list at the very threshold.
    constant = fitted[-1] - threshold + 1e-3
    return [round(float(weight), WEIGHT_DECIMALS) for weight in (*fitted[:-1], constant)]


def _logistic_weights(features: Floats, true_ranks: Ints) -> Floats:
    """Regress the share of a query's neighbours that a list holds on the list's features, by Newton's method."""
    _, list_total, feature_total = features.shape
    neighbours_in_list = np.array([np.bincount(ranks, minlength=list_total) for ranks in true_ranks])
    shares = neighbours_in_list.ravel() / true_ranks.shape[1]
    samples = features.reshape(len(shares), feature_total)
    ridge = RIDGE * np.eye(feature_total)
    weights = np.zeros(feature_total)
    for _ in range(NEWTON_STEPS):
        predicted = (1 + np.tanh(samples @ weights / 2)) / 2  # the logistic function, in a form that cannot overflow
        gradient = samples.T @ (shares - predicted) - ridge @ weights
        curvature = (samples.T * (predicted * (1 - predicted))) @ samples + ridge
        weights += np.linalg.solve(curvature, gradient)
    return weights.round(2)
