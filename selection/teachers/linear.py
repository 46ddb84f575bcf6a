"""A linear map from features to label probabilities, and fitting one by logistic regression."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from sentsift.arrays import Floats
from sentsift.parallel import checkpoint
from sentsift.progress import progress
from sentsift.selection.training_data import TrainingData

MAX_STEPS = 200
TOLERANCE = 1e-7
"""The fit ends when a step lowers the loss by less than this fraction."""


@dataclass(frozen=True)
class Linear:
    weights: Floats
    """Of shape (features, labels)."""
    bias: Floats
    """Of shape (labels,)."""

    @classmethod
    def logistic(cls, features: Floats, data: TrainingData, penalty: float) -> "Linear":
        """Fit features of shape (texts, features) by minimising the summed cross-entropy + penalty × |weights|² / 2.

        scikit-learn would do the same, but it takes no soft labels.
        """
        repeats = data.repeats[:, None].astype(np.float32)

        def unpack(parameters: Floats) -> "Linear":
            """The optimiser works on one flat array: the rows of the weights, and then the bias."""
            table = parameters.reshape(-1, len(data.labels)).astype(np.float32)
            return cls(weights=table[:-1], bias=table[-1])

        def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
            checkpoint()  # one step may try many points
            model = unpack(parameters)
            log_probabilities = log_softmax(features @ model.weights + model.bias, axis=1)
            cross_entropy = -(repeats * data.targets * log_probabilities).sum(dtype=np.float64)
            loss = cross_entropy + penalty / 2 * (model.weights**2).sum(dtype=np.float64)

            errors = repeats * (np.exp(log_probabilities) - data.targets).astype(np.float32)
            weights_gradient = features.T @ errors + penalty * model.weights
            bias_gradient = errors.sum(axis=0)
            return loss, np.vstack([weights_gradient, bias_gradient]).ravel().astype(float)

        start = np.zeros((features.shape[1] + 1) * len(data.labels))
        with progress("Fitting the head", MAX_STEPS, " steps") as advance:
            result = minimize(
                loss_and_gradient,
                start,
                jac=True,
                method="L-BFGS-B",
                callback=lambda _: advance(1),
                options={"maxiter": MAX_STEPS, "ftol": TOLERANCE},
            )
        return unpack(result.x)

    @classmethod
    def from_least_squares(cls, weights: Floats, bias: Floats) -> "Linear":
        """Take a map whose outputs were fitted to probabilities. It is scaled so that a sure fit gives about 0.95."""
        scale = np.float32(3 + np.log(len(bias) - 1))
        return cls(scale * weights, scale * bias)

    def probabilities(self, features: Any) -> Floats:
        """From a dense or sparse array of shape (texts, features) to one of shape (texts, labels)."""
        logits = features @ self.weights + self.bias
        return np.asarray(softmax(logits.astype(np.float64), axis=1))
