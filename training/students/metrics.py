"""How good predictions are, and how sure a difference between two models is. Labels are given by their numbers."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.special import ndtri, stdtrit

from sentsift.arrays import Floats, Ints
from sentsift.selection.example import Example
from sentsift.selection.training_data import places_of
from sentsift.training.students.arms import Arm, Gain, Spread

TAIL_PROBABILITY = 0.025
"""The chance that lies beyond each end of a 95% interval."""

GainBetweenArms = Callable[[str, str, int], Gain]
"""Takes an arm's name, its baseline's name, and the number of arms of which it was the best."""


def truth_of(examples: Sequence[Example], labels: Sequence[str]) -> Ints:
    """The number of each example's label. A label that is not among `labels` gets a number after theirs."""
    own_labels = [example.label or "" for example in examples]
    all_labels = list(dict.fromkeys([*labels, *own_labels]))
    return places_of(examples, all_labels)


def accuracy(truth: Ints, predicted: Ints) -> float:
    return float(np.mean(truth == predicted))


def accuracy_interval(right: int, rows: int) -> tuple[float, float]:
    """Wilson's 95% interval. It counts the luck of the rows that were scored, and not that of the examples."""
    z = float(ndtri(1 - TAIL_PROBABILITY))
    middle = (right + z**2 / 2) / (rows + z**2)
    margin = z * (right * (rows - right) / rows + z**2 / 4) ** 0.5 / (rows + z**2)
    return max(0.0, middle - margin), min(1.0, middle + margin)


def macro_f1(truth: Ints, predicted: Ints) -> float:
    """The mean F1 of the labels that are true or predicted for some row."""
    true_plus_predicted = np.bincount(np.concatenate([truth, predicted]))
    correct = np.bincount(truth[truth == predicted], minlength=len(true_plus_predicted))
    occurs = true_plus_predicted > 0
    return float(np.mean(2 * correct[occurs] / true_plus_predicted[occurs]))


def spread(values: Sequence[float]) -> Spread:
    deviation = float(np.std(values, ddof=1)) if len(values) > 1 else None
    return Spread(mean=float(np.mean(values)), deviation=deviation, values=list(values))


def gain(truth: Ints, predicted: Ints, baseline: Ints, tries: int = 1) -> Gain:
    """How much more accurate `predicted` is than `baseline`, with a 95% interval. Both have the shape (seeds, rows).

    The difference is paired. It varies with the test rows and with the seed, so the two variances of its mean are
    added, with Welch's degrees of freedom. If the model was the best of several `tries`, the interval is widened
    by Bonferroni's correction.
    """
    differences: Floats = (predicted == truth).astype(float) - (baseline == truth).astype(float)
    # One made-up win and one made-up loss join the rows, so that a few rows that all agree do not pass for certainty.
    by_row = np.append(differences.mean(axis=0), [1, -1])
    by_seed = differences.mean(axis=1)

    variance = 0.0
    welch_denominator = 0.0
    for sample in (by_row, by_seed):
        if len(sample) > 1:
            variance_of_mean = sample.var(ddof=1) / len(sample)
            variance += variance_of_mean
            welch_denominator += variance_of_mean**2 / (len(sample) - 1)
    degrees_of_freedom = variance**2 / welch_denominator

    mean = differences.mean()
    margin = stdtrit(degrees_of_freedom, 1 - TAIL_PROBABILITY / tries) * np.sqrt(variance)
    return Gain(mean=mean, low=max(-1, mean - margin), high=min(1, mean + margin))


def paired_gains(truth: Ints, predicted: Mapping[str, Ints]) -> GainBetweenArms:
    """`gain` for arms that are given by name. `predicted` holds each arm's labels, of shape (seeds, rows)."""

    def gain_between(name: str, baseline: str, tries: int) -> Gain:
        return gain(truth, predicted[name], predicted[baseline], tries)

    return gain_between


def arm_of(name: str, rows: int, truth: Ints, predicted: Mapping[str, Ints], random: str, gold: str) -> Arm:
    """Score one arm. `predicted` holds every arm's labels, of shape (seeds, rows).

    `random` and `gold` name the two baselines. There is no gain over one that was not run, or that is this arm.
    """

    def gain_over(baseline: str) -> Gain | None:
        if baseline == name or baseline not in predicted:
            return None
        return gain(truth, predicted[name], predicted[baseline])

    return Arm(
        name=name,
        rows=rows,
        accuracy=spread([accuracy(truth, seed_labels) for seed_labels in predicted[name]]),
        macro_f1=spread([macro_f1(truth, seed_labels) for seed_labels in predicted[name]]),
        over_random=gain_over(random),
        over_gold=gain_over(gold),
    )
