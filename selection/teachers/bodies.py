"""Choosing which pretrained model a student is cut from, by trying each on the student's own rows.

Fine-tuning each would take minutes. Fitting a head to its vectors takes seconds, and shows a large lead as well.
"""

import numpy as np
import torch
from transformers import AutoModel

from sentsift.arrays import Floats, Mask
from sentsift.encoders.neural.loading import check_model
from sentsift.encoders.neural.pretrained import PretrainedTransformer
from sentsift.encoders.neural.tokenized import ModelInputs, mean_of_tokens
from sentsift.selection.teachers.base import TeacherContext
from sentsift.selection.teachers.kernel_ridge import fit_kernel_ridge
from sentsift.selection.training_data import TrainingData

TRIED_ROWS = 768
TRIED_ROWS_PER_LABEL = 10
"""With many labels, more rows are tried."""
CLEAR_LEAD = 3
"""In standard deviations of a sign test, on the rows that only one of the two models gets right."""


def better_body(usual: str, other: str, kept_layers: int, context: TeacherContext, device: str) -> str:
    """The usual model, unless the other's first layers clearly tell the labels of the context's rows better."""
    data = context.training_data()
    count = max(TRIED_ROWS, TRIED_ROWS_PER_LABEL * len(data.labels))
    rows = data[np.random.default_rng(context.seed).permutation(len(data))[:count]]

    def is_right(name: str) -> Mask:
        vectors = _mean_states(name, kept_layers, rows.texts, context.tuning.max_tokens, device)
        _, left_out_scores = fit_kernel_ridge(vectors, TrainingData.soft(rows.texts, rows.labels, rows.targets))
        return np.asarray(left_out_scores.argmax(axis=1) == rows.targets.argmax(axis=1))

    usual_is_right = is_right(usual)
    other_is_right = is_right(other)
    wins = np.count_nonzero(other_is_right & ~usual_is_right)
    losses = np.count_nonzero(usual_is_right & ~other_is_right)
    deviation = np.sqrt(wins + losses)
    return other if wins - losses > CLEAR_LEAD * deviation else usual


def _mean_states(name: str, kept_layers: int, texts: list[str], max_tokens: int, device: str) -> Floats:
    layers = min(kept_layers, check_model(name).num_hidden_layers)
    body = PretrainedTransformer.load(AutoModel, name, device, max_tokens, num_hidden_layers=layers)

    def mean_state(inputs: ModelInputs) -> torch.Tensor:
        return mean_of_tokens(body.model(**inputs).last_hidden_state, inputs)

    return body.run(texts, mean_state, body.model.config.hidden_size)
