import numpy as np
import pytest
from sklearn.linear_model import Ridge
from toys import sentences

import sentsift
from sentsift.corpus.text.words import FoldedTexts
from sentsift.selection.teachers import ngram
from sentsift.selection.training_data import TrainingData


def test_the_ngram_model_is_a_ridge_regression_on_its_features():
    chance = np.random.default_rng(0)
    texts = [*sentences("cook", 40), *sentences("sail", 40)]
    data = TrainingData.soft(texts, ["a", "b", "c"], chance.dirichlet([1, 1, 1], len(texts)))
    model = ngram.NgramModel.fit(data)
    features = model.features(texts).toarray()
    assert np.linalg.norm(features, axis=1) == pytest.approx(1, abs=1e-5)
    features = np.column_stack([features, np.full(len(texts), ngram.BIAS_FEATURE)])
    prior = data.targets.mean(axis=0)
    fitted = Ridge(ngram.PENALTY, fit_intercept=False).fit(features, data.targets - prior).predict(features) + prior
    odds = np.exp((3 + np.log(2)) * fitted)
    assert model.probabilities(texts) == pytest.approx(odds / odds.sum(axis=1, keepdims=True), abs=1e-4)


def test_runs_of_letters_stay_inside_words_and_texts():
    hashes, counts = FoldedTexts(["Cold, a cold", "", "!", "old"]).letter_runs()
    assert counts.tolist() == [6, 0, 0, 2]  # " col", "cold" and "old " twice; " old" and "old "
    assert hashes[:3].tolist() == hashes[3:6].tolist()
    assert (len(set(hashes)), hashes[7]) == (4, hashes[2])


def test_the_ngram_model_reads_chinese_and_keeps_a_lists_blank_rows_in_place():
    model = sentsift.load_teacher(
        "ngram", [("味道很好", "好"), ("送餐很快", "好"), ("太难吃了", "差"), ("等了太久", "差")]
    )
    assert sentsift.predict(model, ["很好", "", "太难吃"])["label"].to_pylist() == ["好", None, "差"]
