"""A comparison as a picture: each arm's accuracy on the left, and its gain over a baseline on the right."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sentsift.errors import counted
from sentsift.selection.report.pictures import save_picture
from sentsift.training.students.arms import BASE, GOLD, RANDOM, TEACHER, Arm, Gain

TEACHER_COLOUR = "#b5651d"
BASELINE_COLOUR = "#6b7280"
CANDIDATE_COLOUR = "#1f6feb"
GRID_COLOUR = "#e5e7eb"
BASELINE_ARMS = {GOLD, RANDOM, BASE, "rand-tapt", "unrelated"}


def plot_arms(arms: list[Arm], gains: list[Gain | None], baseline: str, title: str, path: Path) -> None:
    """Draw a row for each arm. `gains` holds each arm's gain over the baseline, and None for the baseline itself."""
    figure = Figure(figsize=(9.5, 1.7 + 0.38 * len(arms)), dpi=150, layout="constrained")
    accuracy_axes, gain_axes = figure.subplots(1, 2, sharey=True)
    for row, (arm, gain) in enumerate(zip(arms, gains, strict=True)):
        _draw_accuracy(accuracy_axes, row, arm)
        if gain:
            _draw_gain(gain_axes, row, gain, _colour(arm))
    gain_axes.axvline(0, color=BASELINE_COLOUR, linewidth=1)

    seed_count = len(arms[0].accuracy.values)
    accuracy_axes.set_yticks(range(len(arms)), [arm.name for arm in arms])
    accuracy_axes.set_ylim(len(arms) - 0.4, -0.6)  # The axis is reversed, so that the first arm is at the top.
    accuracy_axes.set_xlabel(f"Accuracy, % (the mean of {counted(seed_count, 'seed')}, and each)")
    gain_axes.set_xlabel(f"Points over {baseline}, with a 95% interval")
    for axes in (accuracy_axes, gain_axes):
        axes.margins(x=0.14)
        axes.grid(color=GRID_COLOUR)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    figure.suptitle(title, x=0.01, ha="left", fontsize=10, wrap=True, parse_math=False)
    save_picture(figure, path)


def _draw_accuracy(axes: Axes, row: int, arm: Arm) -> None:
    """A tick for each seed, and a dot for their mean."""
    colour = _colour(arm)
    mean = 100 * arm.accuracy.mean
    by_seed = [100 * value for value in arm.accuracy.values]
    axes.plot(by_seed, [row] * len(by_seed), "|", color=colour, alpha=0.6, markersize=11)
    axes.plot(mean, row, "o", color=colour)
    axes.annotate(f"{mean:.1f}", (max(by_seed), row), (8, -3.5), textcoords="offset points", fontsize=9)


def _draw_gain(axes: Axes, row: int, gain: Gain, colour: str) -> None:
    """A line for the interval, and a dot for the mean."""
    axes.plot([100 * gain.low, 100 * gain.high], [row, row], color=colour, linewidth=2)
    axes.plot(100 * gain.mean, row, "o", color=colour)
    axes.annotate(f"{100 * gain.mean:+.1f}", (100 * gain.high, row), (6, -3.5), textcoords="offset points", fontsize=9)


def _colour(arm: Arm) -> str:
    if arm.name == TEACHER:
        return TEACHER_COLOUR
    if arm.name in BASELINE_ARMS:
        return BASELINE_COLOUR
    return CANDIDATE_COLOUR
