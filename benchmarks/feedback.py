"""On the yardstick's six tasks: how near `auto` comes to the best mode, and what marking 20 rows brings."""

import random
from statistics import mean
from typing import NamedTuple

from data_folder import Rows, texts_of
from workbench import Workbench, header, row, selected_texts
from yardstick import EXAMPLES, SELECTED_ROWS, TASK_DOMAINS, Quality, Yardstick, mean_over_tasks

from sentsift import Bank

MODES = ["blend", "per-sentence", "label-average", "all-average"]
MARKED_ROWS = 20
DRAWS = 3
"""How many different samples of rows are marked."""


class TaskSplit(NamedTuple):
    """The rows of a task that a selection is made from, and the texts that it is judged on."""

    task: str
    examples: Rows
    held_out: list[str]


class MarkingEffect(NamedTuple):
    """The quality of a selection before any row is marked, and the mean over the draws after."""

    before: Quality
    after: Quality


def split_task(bench: Workbench, task: str) -> TaskSplit:
    if not bench.args.tune:
        return TaskSplit(task, bench.examples(task), texts_of(bench.task(task, "test")))
    train = bench.task(task)
    other_examples = train[EXAMPLES : 2 * EXAMPLES]
    rest = train[:EXAMPLES] + train[2 * EXAMPLES :]
    return TaskSplit(task, other_examples, texts_of(rest))


def measure_marking(bank: Bank, yardstick: Yardstick, split: TaskSplit, mode: str) -> MarkingEffect:
    """Select, mark a few of the rows by their true domain, and select again."""
    selected = selected_texts(bank, split.examples, SELECTED_ROWS, mode=mode)
    before = yardstick.quality(selected, split.task, split.held_out)
    draws = []
    for seed in range(DRAWS):
        marked = random.Random(seed).sample(selected, MARKED_ROWS)
        like = [text for text in marked if yardstick.is_in_domain(text, split.task)]
        unlike = [text for text in marked if not yardstick.is_in_domain(text, split.task)]
        selected_again = selected_texts(bank, split.examples, SELECTED_ROWS, mode=mode, like=like, unlike=unlike)
        draws.append(yardstick.quality(selected_again, split.task, split.held_out))
    after = Quality(
        in_domain=mean(draw.in_domain for draw in draws), perplexity_ratio=mean(draw.perplexity_ratio for draw in draws)
    )
    return MarkingEffect(before, after)


def report_auto(bank: Bank, split: TaskSplit, ratio_of_mode: dict[str, float]) -> None:
    """Print the perplexity ratio of the mode that `auto` chooses for a task, beside that of the best one."""
    chosen_mode = bank.select(split.examples, SELECTED_ROWS, mode="auto").summary.mode
    chosen_ratio = ratio_of_mode[chosen_mode]
    best_mode = min(ratio_of_mode, key=ratio_of_mode.get)
    best_ratio = ratio_of_mode[best_mode]
    row(split.task, chosen_mode, chosen_ratio, best_mode, best_ratio, f"{chosen_ratio / best_ratio - 1:+.1%}")


def report_marking(mode: str, effects: list[MarkingEffect]) -> None:
    """Print what marking did in one mode. There is an effect for each task."""
    before = mean_over_tasks([effect.before for effect in effects])
    after = mean_over_tasks([effect.after for effect in effects])
    task_cells = [f"{effect.before.in_domain:.2f} → {effect.after.in_domain:.2f}" for effect in effects]
    row(
        mode,
        f"{before.in_domain:.3f} → {after.in_domain:.3f}",
        f"{before.perplexity_ratio:.3f} → {after.perplexity_ratio:.3f}",
        *task_cells,
    )


def main() -> None:
    bench = Workbench(__doc__, tune="take other examples, and score on training rows; never on test text")
    bank = Bank.open(bench.bank(1))
    effects_of_mode = {mode: [] for mode in MODES}

    header("Task", "auto chose", "Its perplexity ratio", "The best mode", "Its ratio", "auto over the best")
    for task in TASK_DOMAINS:
        split = split_task(bench, task)
        ratio_of_mode = {}
        for mode in MODES:
            effect = measure_marking(bank, bench.yardstick, split, mode)
            effects_of_mode[mode].append(effect)
            ratio_of_mode[mode] = effect.before.perplexity_ratio
        report_auto(bank, split, ratio_of_mode)

    header("Before → after marking", "In-domain share", "Perplexity ratio", *TASK_DOMAINS)
    for mode, effects in effects_of_mode.items():
        report_marking(mode, effects)


if __name__ == "__main__":
    main()
