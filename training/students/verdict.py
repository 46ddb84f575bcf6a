"""What a comparison comes to, in plain words."""

from typing import NamedTuple

from sentsift.training.students.arms import BASE, GOLD, RANDOM, TEACHER, Arm, Gain
from sentsift.training.students.metrics import GainBetweenArms

TIE_DECIMALS = 9
"""Accuracies that agree to this many decimals are equal, whatever the order in which they were summed."""


class ComparisonVerdict(NamedTuple):
    helped: bool
    ship: str
    """The name of the arm to use."""
    lines: list[str]


def judge_students(arms: list[Arm], gain: GainBetweenArms, teacher: str, student: str) -> ComparisonVerdict:
    """Say whether retrieval helped, and which model to use. The arms must come simplest first."""
    modes = [arm for arm in arms if arm.name not in (TEACHER, GOLD, RANDOM)]
    best_mode = _best(modes)
    # The more modes were tried, the likelier it is that one was lucky, so their number widens the intervals.
    over_random = gain(best_mode.name, RANDOM, len(modes))
    over_gold = gain(best_mode.name, GOLD, len(modes))
    lines = [
        f"Retrieval {_effect(over_random, over_gold)}. The best mode, {best_mode.name}, is "
        f"{_in_words(over_random, 'random text')} and {_in_words(over_gold, 'the examples alone')}."
    ]

    winner = _best(arms)
    if winner.name == TEACHER:
        lines.append(f"Ship the teacher, {teacher}: {winner.accuracy.mean:.1%} accuracy.")
        if teacher != student:
            runner_up = _best([arm for arm in arms if arm.name != TEACHER])
            lines.append(
                f"If it has to be {student}, train it on {_training_data(runner_up)}: {runner_up.accuracy.mean:.1%}."
            )
    else:
        lines.append(f"Ship {student} trained on {_training_data(winner)}: {winner.accuracy.mean:.1%} accuracy.")
    return ComparisonVerdict(_are_clear(over_random, over_gold), winner.name, lines)


def judge_adapted(arms: list[Arm], gain: GainBetweenArms, model: str) -> ComparisonVerdict:
    """Say whether further pretraining helped, and which model to fine-tune. The base model must come first."""
    adapted = [arm for arm in arms if arm.name != BASE]
    best_adapted = _best(adapted)
    over_base = gain(best_adapted.name, BASE, len(adapted))
    winner = _best(arms)
    when = "as it is" if winner.name == BASE else f"after {winner.name}"
    lines = [
        f"Adapting {_effect(over_base)}. The best arm, {best_adapted.name}, is "
        f"{_in_words(over_base, 'the base model')}.",
        f"Fine-tune {model} {when}: {winner.accuracy.mean:.1%} accuracy.",
    ]
    names = {arm.name for arm in arms}
    if "knn-tapt" in names and "rand-tapt" in names:
        over_random = gain("knn-tapt", "rand-tapt", 1)
        lines.append(f"Retrieved text is {_in_words(over_random, 'as much random text')}.")
    return ComparisonVerdict(_are_clear(over_base), winner.name, lines)


def _best(arms: list[Arm]) -> Arm:
    """The most accurate arm. Of equals the first wins, which is the simplest."""
    return max(arms, key=lambda arm: round(arm.accuracy.mean, TIE_DECIMALS))


def _are_clear(*gains: Gain) -> bool:
    """Whether every gain's whole interval is above zero."""
    return all(gain.low > 0 for gain in gains)


def _effect(*gains: Gain) -> str:
    if _are_clear(*gains):
        return "helped"
    if all(gain.mean > 0 for gain in gains):
        return "did not clearly help"
    return "did not help"


def _in_words(gain: Gain, baseline: str) -> str:
    if gain.mean == 0:
        return f"level with {baseline}"
    direction = "above" if gain.mean > 0 else "below"
    words = f"{100 * abs(gain.mean):.1f} points {direction} {baseline}"
    if gain.low <= 0 <= gain.high:
        words += " (within the noise)"
    return words


def _training_data(arm: Arm) -> str:
    if arm.name == GOLD:
        return "the examples alone"
    if arm.name == RANDOM:
        return "random text"
    return f"the {arm.name} selection"
