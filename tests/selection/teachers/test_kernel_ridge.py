import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.preprocessing import normalize

from sentsift.selection.teachers import kernel_ridge
from sentsift.selection.training_data import TrainingData


def clusters(count, seed):
    chance = np.random.default_rng(seed)
    places = np.arange(count) % 3
    return 2 * np.eye(8)[places] + chance.normal(size=(count, 8)) * 0.6 + 5, places


@pytest.mark.parametrize("seed", range(3))
def test_the_fit_and_its_left_out_scores_are_scikit_learns(seed):
    vectors, places = clusters(30, seed)
    others, _ = clusters(10, seed + 10)
    ridge, left_out = kernel_ridge.fit_kernel_ridge(vectors, TrainingData.hard([""] * 30, list("abc"), places))

    # On unit vectors, the squared distance is 2 - 2 × the cosine.
    theirs = KernelRidge(alpha=kernel_ridge.PENALTY, kernel="rbf", gamma=kernel_ridge.SHARPNESS / 2)
    centred = normalize(vectors - vectors.mean(axis=0))
    targets = np.eye(3)[places] - 1 / 3
    assert left_out == pytest.approx(cross_val_predict(theirs, centred, targets, cv=LeaveOneOut()), abs=1e-6)
    wanted = theirs.fit(centred, targets).predict(normalize(others - vectors.mean(axis=0)))
    assert ridge.scores(others) == pytest.approx(wanted, abs=1e-6)


def test_more_examples_than_landmarks_are_all_fitted(monkeypatch):
    monkeypatch.setattr(kernel_ridge, "MAX_LANDMARKS", 20)
    vectors, places = clusters(600, 0)
    ridge, left_out = kernel_ridge.fit_kernel_ridge(vectors, TrainingData.hard([""] * 600, list("abc"), places))
    assert len(ridge.landmarks) == 20
    assert np.mean(left_out.argmax(axis=1) == places) > 0.95
