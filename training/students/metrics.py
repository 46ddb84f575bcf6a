"""How good predictions are, and how sure a difference between two models is."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from sentsift.arrays import Floats, Ints
from sentsift.selection.labelled import places_of
from sentsift.selection.request import Example
from sentsift.training.students.reports import Arm, Gain, Spread


def truth_of(examples: Sequence[Example], labels: Sequence[str]) -> Ints:
    """Each example's label as a number. Those that no model knows come after `labels`."""
    return places_of(examples, list(dict.fromkeys([*labels, *(example.label or "" for example in examples)])))


def accuracy(truth: Ints, predicted: Ints) -> float:
    return float(np.mean(truth == predicted))


def macro_f1(truth: Ints, predicted: Ints) -> float:
    """The mean F1 of the labels that are true or predicted for some row."""
    either = np.bincount(np.concatenate([truth, predicted]))
    right = np.bincount(truth[truth == predicted], minlength=len(either))
    return float(np.mean(2 * right[either > 0] / either[either > 0]))


def spread(values: Sequence[float]) -> Spread:
    deviation = float(np.std(values, ddof=1)) if values[1:] else None
    return Spread(mean=float(np.mean(values)), deviation=deviation, values=list(values))


def gain(truth: Ints, predicted: Ints, baseline: Ints, tries: int = 1) -> Gain:
    """The gain in accuracy, from predictions (seeds, rows), with a 95% interval, widened if it is the best of `tries`.

    The difference is paired. It varies with the test rows and with the seed, so the two variances of its mean are
    added, with Welch's degrees of freedom. One made-up win and one loss join the rows, so that a few
    rows that all agree do not pass for certainty.
    """
    differences: Floats = (predicted == truth).astype(float) - (baseline == truth)
    by_row, by_seed = np.append(differences.mean(axis=0), [1, -1]), differences.mean(axis=1)
    parts = [(sample.var(ddof=1) / len(sample), len(sample) - 1) for sample in (by_row, by_seed) if len(sample) > 1]
    variance = sum(part for part, _ in parts)
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)
    mean, margin = differences.mean(), stdtrit(freedom, 1 - 0.025 / tries) * np.sqrt(variance)
    return Gain(mean=mean, low=max(-1, mean - margin), high=min(1, mean + margin))


def arm_of(name: str, rows: int, truth: Ints, predicted: dict[str, Ints], random: str, gold: str) -> Arm:
    """`predicted` holds each arm's (seeds, rows). `random` and `gold` name the two baselines."""
    over_random, over_gold = (
        gain(truth, predicted[name], predicted[other]) if other != name and other in predicted else None
        for other in (random, gold)
    )
    return Arm(
        name=name,
        rows=rows,
        accuracy=spread([accuracy(truth, one) for one in predicted[name]]),
        macro_f1=spread([macro_f1(truth, one) for one in predicted[name]]),
        over_random=over_random,
        over_gold=over_gold,
    )
