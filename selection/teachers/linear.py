"""A linear map from features to label probabilities, and fitting one by logistic regression."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from sentsift.arrays import Floats
from sentsift.progress import progress
from sentsift.selection.labelled import Labelled

STEPS = 200


@dataclass(frozen=True)
class Linear:
    weights: Floats
    """(features, labels)"""
    bias: Floats

    @classmethod
    def logistic(cls, features: Floats, data: Labelled, penalty: float) -> "Linear":
        """Minimise the summed cross-entropy plus penalty × |weights|² / 2. scikit-learn takes no soft labels."""
        repeats = data.repeats[:, None].astype(np.float32)

        def linear(flat: Floats) -> "Linear":
            table = flat.reshape(-1, len(data.labels)).astype(np.float32)
            return cls(table[:-1], table[-1])

        def loss(flat: Floats) -> tuple[float, Floats]:
            model = linear(flat)
            logs = log_softmax(features @ model.weights + model.bias, axis=1)
            errors = repeats * (np.exp(logs) - data.targets).astype(np.float32)
            gradient = np.vstack([features.T @ errors + penalty * model.weights, errors.sum(axis=0)])
            entropy = -(repeats * data.targets * logs).sum(dtype=np.float64)
            return entropy + penalty / 2 * (model.weights**2).sum(dtype=np.float64), gradient.ravel().astype(float)

        start = np.zeros((features.shape[1] + 1) * len(data.labels))
        with progress("Fitting the head", STEPS, " steps") as advance:
            options = {"maxiter": STEPS, "ftol": 1e-7}
            return linear(
                minimize(loss, start, jac=True, method="L-BFGS-B", callback=lambda _: advance(1), options=options).x
            )

    def probabilities(self, features: Any) -> Floats:
        return np.asarray(softmax((features @ self.weights + self.bias).astype(np.float64), axis=1))
