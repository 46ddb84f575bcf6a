"""What a comparison comes to, in plain words."""

from collections.abc import Callable
from typing import NamedTuple

from sentsift.training.students.reports import BASE, GOLD, RANDOM, TEACHER, Arm, Gain


class Verdict(NamedTuple):
    helped: bool
    ship: str
    verdict: list[str]


def judge(arms: list[Arm], gain: Callable[[str, str, int], Gain], teacher: str, student: str) -> Verdict:
    """Arms come simplest first, and the simpler of two equals wins. The more modes, the likelier a lucky one."""
    modes = [arm for arm in arms if arm.name not in (TEACHER, GOLD, RANDOM)]
    best = _best(modes)
    over_random, over_gold = (gain(best.name, baseline, len(modes)) for baseline in (RANDOM, GOLD))
    helped = over_random.low > 0 and over_gold.low > 0
    against = f"{_beside(over_random, 'random text')} and {_beside(over_gold, 'the examples alone')}"
    opening = "Retrieval helped" if helped else "Retrieval did not clearly help"
    if over_random.mean <= 0 or over_gold.mean <= 0:
        opening = "Retrieval did not help"
    lines = [f"{opening}. The best mode, {best.name}, is {against}."]

    ship, runner_up = _best(arms), _best([arm for arm in arms if arm.name != TEACHER])
    if ship.name == TEACHER:
        lines.append(f"Ship the teacher, {teacher}: {ship.accuracy.mean:.1%} accuracy.")
        if teacher != student:
            lines.append(f"If it has to be {student}, train it on {_data(runner_up)}: {runner_up.accuracy.mean:.1%}.")
    else:
        lines.append(f"Ship {student} trained on {_data(ship)}: {ship.accuracy.mean:.1%} accuracy.")
    return Verdict(helped, ship.name, lines)


def judge_adapted(arms: list[Arm], gain: Callable[[str, str, int], Gain], model: str) -> Verdict:
    """The base model comes first."""
    best, ship = _best(arms[1:]), _best(arms)
    over = gain(best.name, BASE, len(arms) - 1)
    opening = "helped" if over.low > 0 else "did not clearly help" if over.mean > 0 else "did not help"
    how = "as it is" if ship.name == BASE else f"after {ship.name}"
    lines = [
        f"Adapting {opening}. The best arm, {best.name}, is {_beside(over, 'the base model')}.",
        f"Fine-tune {model} {how}: {ship.accuracy.mean:.1%} accuracy.",
    ]
    if {"knn-tapt", "rand-tapt"} <= {arm.name for arm in arms}:
        lines.append(f"Retrieved text is {_beside(gain('knn-tapt', 'rand-tapt', 1), 'as much random text')}.")
    return Verdict(over.low > 0, ship.name, lines)


def _best(arms: list[Arm]) -> Arm:
    return max(arms, key=lambda arm: round(arm.accuracy.mean, 9))


def _beside(gain: Gain, baseline: str) -> str:
    if gain.mean == 0:
        return f"level with {baseline}"
    doubt = "" if gain.low > 0 or gain.high < 0 else " (within the noise)"
    return f"{100 * abs(gain.mean):.1f} points {'above' if gain.mean > 0 else 'below'} {baseline}{doubt}"


def _data(arm: Arm) -> str:
    return {GOLD: "the examples alone", RANDOM: "random text"}.get(arm.name, f"the {arm.name} selection")
