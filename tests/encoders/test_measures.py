"""What `encoder evaluate` reports."""

import json

import numpy as np
import pytest
import toys
from scipy import stats


def test_evaluate_gives_scipys_correlations_and_the_banks_bytes(command, dev_file, dev_pairs, encoder, bank):
    (found,) = json.loads(command("encoder", "evaluate", encoder, "--sts", dev_file, "--json").stdout)["encoders"]
    left = toys.vectors(encoder, [row["a"] for row in dev_pairs])
    right = toys.vectors(encoder, [row["b"] for row in dev_pairs])
    cosines = np.sum(left * right, axis=1)
    scores = [row["score"] for row in dev_pairs]
    assert found["pearson"] == pytest.approx(stats.pearsonr(cosines, scores)[0], abs=1e-4)
    assert found["spearman"] == pytest.approx(stats.spearmanr(cosines, scores)[0], abs=1e-4)
    assert found["memory_bytes_a_row"] == pytest.approx(bank.info().index_bytes / len(bank), rel=0.1)
