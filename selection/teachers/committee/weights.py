"""Weighing the members. One fit on held-out examples says whom to trust, and makes the probabilities honest."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from sentsift.arrays import Floats
from sentsift.parallel import checkpoint

PRIOR_STRENGTH = 4.0
"""How hard the weights are pulled towards their prior. A few dozen examples barely move them, and hundreds decide."""
ENTRY_COST = 4.0
"""A member with no prior weight must lower the summed loss by this much for each unit of weight. One that does not
gets exactly zero, and is then never run."""
LEAST_WEIGHT = 0.03


def fit_weights(held_out_logits: Floats, targets: Floats, prior: Floats) -> Floats:
    """The members' weights under which the softmax of their summed logits best predicts the targets.

    Args:
        held_out_logits: (members, examples, labels). There may be no examples.
        targets: (examples, labels)
        prior: (members,). The weights that they get when the examples say nothing.
    """
    entry_costs = np.where(prior == 0, ENTRY_COST, 0)

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        checkpoint()
        log_probabilities = log_softmax(np.tensordot(weights, held_out_logits, axes=1), axis=1)
        cross_entropy = -(targets * log_probabilities).sum()
        gradient = np.tensordot(held_out_logits, np.exp(log_probabilities) - targets, axes=2)
        penalty = PRIOR_STRENGTH / 2 * ((weights - prior) ** 2).sum() + entry_costs @ weights
        return cross_entropy + penalty, gradient + PRIOR_STRENGTH * (weights - prior) + entry_costs

    if len(targets) == 0:
        return prior
    weights = minimize(loss_and_gradient, prior, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(prior)).x
    weights[weights < LEAST_WEIGHT] = 0
    if not weights.any():
        # No member beats a guess. The prior's order of the labels is kept, with next to no confidence.
        return LEAST_WEIGHT * prior
    return np.asarray(weights)
