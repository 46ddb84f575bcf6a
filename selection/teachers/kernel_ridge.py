"""Kernel ridge regression on sentence vectors. It gives each example's leave-one-out score for free."""

from dataclasses import dataclass

import numpy as np

from sentsift.arrays import Floats, slices, unit
from sentsift.parallel import checkpoint, with_checkpoints
from sentsift.selection.training_data import TrainingData

SHARPNESS = 1.5
"""Two vectors' similarity is exp(SHARPNESS × (cosine - 1)). A plain cosine is as good with a few labels, but loses
8 points with 77."""
PENALTY = 0.15
MAX_LANDMARKS = 2048
"""With more examples than this, texts are compared with a sample of them (Nyström's method). All are still fitted."""
SMALLEST_EIGENVALUE = 1e-6
ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class KernelRidge:
    centre: Floats
    """(dimensions,). The examples' mean vector. Some models put all texts close together, which centring undoes."""
    landmarks: Floats
    """(landmarks, dimensions). The centred examples that a text is compared with."""
    coefficients: Floats
    """(landmarks, labels)"""

    def centred(self, vectors: Floats) -> Floats:
        return unit(vectors - self.centre)

    def scores(self, vectors: Floats) -> Floats:
        """(texts, labels). Each estimates the label's probability less 1 / labels."""
        scores = np.empty((len(vectors), self.coefficients.shape[1]))
        for part in with_checkpoints(slices(len(vectors), ROWS_AT_ONCE)):
            scores[part] = _similarities(self.centred(vectors[part]), self.landmarks) @ self.coefficients
        return scores


def fit_kernel_ridge(vectors: Floats, data: TrainingData) -> tuple[KernelRidge, Floats]:
    """Fit vectors of shape (texts, dimensions). Also returns the scores that each text gets when it is left out."""
    centre = vectors.mean(axis=0)
    centred = unit(vectors - centre)
    landmarks = centred[np.random.default_rng(0).permutation(len(centred))[:MAX_LANDMARKS]]

    # These features' dot products are the similarities, which turns the problem into a plain ridge regression.
    checkpoint()
    eigenvalues, eigenvectors = np.linalg.eigh(_similarities(landmarks, landmarks))
    kept = eigenvalues > SMALLEST_EIGENVALUE
    to_features = eigenvectors[:, kept] / np.sqrt(eigenvalues[kept])
    parts = list(slices(len(centred), ROWS_AT_ONCE))
    features = np.empty((len(centred), to_features.shape[1]))
    gram = PENALTY * np.eye(features.shape[1])
    for part in with_checkpoints(parts):
        features[part] = _similarities(centred[part], landmarks) @ to_features
        checkpoint()
        gram += (features[part] * data.repeats[part, None]).T @ features[part]

    targets = data.targets - 1 / len(data.labels)
    checkpoint()
    inverse = np.linalg.inv(gram)
    weights = inverse @ (features.T @ (targets * data.repeats[:, None]))

    leverages = np.empty(len(features))
    for part in with_checkpoints(parts):
        leverages[part] = data.repeats[part] * np.einsum("ij,ij->i", features[part] @ inverse, features[part])
    left_out_scores = targets - (targets - features @ weights) / (1 - leverages[:, None])
    return KernelRidge(centre, landmarks, to_features @ weights), left_out_scores


def _similarities(vectors: Floats, landmarks: Floats) -> Floats:
    return np.asarray(np.exp(SHARPNESS * (vectors @ landmarks.T - 1), dtype=np.float64))
