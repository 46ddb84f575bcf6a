"""A BERT classifier whose last layer averages the tokens.

transformers' classifier reads only the first token. Sentence encoders keep a text's meaning in the mean of all its
tokens, and learn from few rows much sooner through that. A layer whose attention starts out even hands the mean to the
first token, so the model stays one that plain transformers loads.
"""

import math
from typing import Any

import numpy as np
import torch

from sentsift.arrays import Floats
from sentsift.encoders.neural.loading import check_model
from sentsift.encoders.neural.runtime import seeded
from sentsift.encoders.neural.tokenized import ModelInputs, mean_of_tokens
from sentsift.selection.teachers.base import TeacherContext
from sentsift.selection.teachers.classifier import TransformerClassifier
from sentsift.selection.teachers.linear import Linear
from sentsift.selection.teachers.transformer_training import Schedule, train_classifier, with_new_head
from sentsift.selection.training_data import TrainingData

MEAN_GAIN = 10
"""The mean is made this much larger than the first token's own state, to which the layer adds it."""
POOLER_GAIN = 0.3
"""This keeps the pooler's tanh nearly straight."""
CENTRING_ROWS = 128
HEAD_ROWS = 512
HEAD_ROWS_PER_LABEL = 10
HEAD_PENALTY = 0.1
SORTED_BATCHES = 32

# A small set is trained for at least this many epochs, kept between the two numbers of steps below.
SMALL_SET_EPOCHS = 8
SMALL_SET_MIN_STEPS = 15
SMALL_SET_MAX_STEPS = 100


def fine_tune_averaging(
    name: str, kept_layers: int | None, context: TeacherContext, device: str
) -> TransformerClassifier:
    """Train the model's first layers, or with None all of them, under an averaging layer and a new head."""
    data = context.training_data()
    tuning = context.tuning
    steps_per_epoch = data.repeats.sum() / tuning.batch_size
    fewest_steps = np.clip(SMALL_SET_EPOCHS * steps_per_epoch, SMALL_SET_MIN_STEPS, SMALL_SET_MAX_STEPS)
    steps = math.ceil(max(tuning.epochs * steps_per_epoch, fewest_steps))
    with seeded(context.seed, device):
        classifier = context.start
        if not isinstance(classifier, TransformerClassifier):
            classifier = _untrained(name, kept_layers, context, device)
        classifier.skip_unread_tokens()
        train_classifier(classifier, data, tuning, Schedule(steps, context.seed, SORTED_BATCHES))
    return classifier


def _untrained(name: str, kept_layers: int | None, context: TeacherContext, device: str) -> TransformerClassifier:
    data = context.training_data()
    own_layers = check_model(name).num_hidden_layers
    layers = min(kept_layers or own_layers, own_layers) + 1
    # Dropout slows a CPU, and a student that sees each row once or twice has no need of it.
    shape = {"num_hidden_layers": layers, "hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    classifier = with_new_head(name, data.labels, context.tuning.max_tokens, device, **shape)

    shuffled = np.random.default_rng(context.seed).permutation(len(data))
    _average_in_last_layer(classifier, data[shuffled[:CENTRING_ROWS]].texts)
    _fit_head(classifier, data[shuffled[: max(HEAD_ROWS, HEAD_ROWS_PER_LABEL * len(data.labels))]])
    return classifier


def _average_in_last_layer(classifier: TransformerClassifier, texts: list[str]) -> None:
    """Set the last layer and the pooler to give the mean of the tokens, centred and scaled as suits these texts."""
    bert = classifier.pretrained.model.base_model
    width = bert.config.hidden_size

    def mean_input_of_last_layer(inputs: ModelInputs) -> torch.Tensor:
        return mean_of_tokens(bert(**inputs, output_hidden_states=True).hidden_states[-2], inputs)

    means = classifier.pretrained.run(texts, mean_input_of_last_layer, width)
    spread = float(means.std(axis=0).mean()) + 1e-6
    identity = np.eye(width)
    layer = bert.encoder.layer[-1]
    _assign(layer.attention.self.query, 0)  # With no query, every token gets the same attention.
    _assign(layer.attention.self.value, identity / spread, bias=-means.mean(axis=0) / spread)
    _assign(layer.attention.output.dense, MEAN_GAIN * identity)
    _assign(layer.attention.output.LayerNorm, 1)
    _assign(layer.output.dense, 0)
    _assign(layer.output.LayerNorm, 1)
    _assign(bert.pooler.dense, POOLER_GAIN * identity)


def _fit_head(classifier: TransformerClassifier, data: TrainingData) -> None:
    """Start the head from a logistic regression. A random one would bend the body out of shape before it learnt."""
    model = classifier.pretrained.model

    def pooled(inputs: ModelInputs) -> torch.Tensor:
        output: torch.Tensor = model.base_model(**inputs).pooler_output
        return output

    features = classifier.pretrained.run(data.texts, pooled, model.config.hidden_size)
    length = np.linalg.norm(features, axis=1).mean()
    each_once = TrainingData.soft(data.texts, data.labels, data.targets)
    linear = Linear.logistic(features / length, each_once, HEAD_PENALTY)
    _assign(model.classifier, linear.weights.T / length, bias=linear.bias)


def _assign(layer: Any, weight: Floats | float, bias: Floats | float = 0) -> None:
    with torch.no_grad():
        layer.weight.copy_(torch.as_tensor(weight))
        layer.bias.copy_(torch.as_tensor(bias))
