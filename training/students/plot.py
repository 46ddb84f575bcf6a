"""A comparison as a picture."""

from pathlib import Path

from matplotlib.figure import Figure

from sentsift.errors import counted
from sentsift.selection.report.pictures import save_picture
from sentsift.training.students.reports import BASE, GOLD, RANDOM, TEACHER, Comparison

_COLOURS = {TEACHER: "#b5651d"} | dict.fromkeys([GOLD, RANDOM, BASE, "rand-tapt", "unrelated"], "#6b7280")
_MODE_COLOUR = "#1f6feb"


def plot(comparison: Comparison, path: Path) -> None:
    arms, (baseline, over) = comparison.arms, comparison.gains()
    figure = Figure((9.5, 1.7 + 0.38 * len(arms)), dpi=150, layout="constrained")
    scores, gains = figure.subplots(1, 2, sharey=True)
    for row, arm in enumerate(arms):
        colour, mean, gain = _COLOURS.get(arm.name, _MODE_COLOUR), 100 * arm.accuracy.mean, over[row]
        values = [100 * value for value in arm.accuracy.values]
        scores.plot(values, [row] * len(values), "|", color=colour, alpha=0.6, markersize=11)
        scores.plot(mean, row, "o", color=colour)
        scores.annotate(f"{mean:.1f}", (max(values), row), (8, -3.5), textcoords="offset points", fontsize=9)
        if gain:
            gains.plot([100 * gain.low, 100 * gain.high], [row, row], color=colour, linewidth=2)
            gains.plot(100 * gain.mean, row, "o", color=colour)
            gains.annotate(
                f"{100 * gain.mean:+.1f}", (100 * gain.high, row), (6, -3.5), textcoords="offset points", fontsize=9
            )
    gains.axvline(0, color=_COLOURS[RANDOM], linewidth=1)
    scores.set_yticks(range(len(arms)), [arm.name for arm in arms])
    scores.set_ylim(len(arms) - 0.4, -0.6)
    scores.set_xlabel(f"Accuracy, % (the mean of {counted(len(comparison.seeds), 'seed')}, and each)")
    gains.set_xlabel(f"Points over {baseline}, with a 95% interval")
    for axes in scores, gains:
        axes.margins(x=0.14)
        axes.grid(color="#e5e7eb")
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    figure.suptitle(
        f"{comparison.title}\n{comparison.verdict[0]}", x=0.01, ha="left", fontsize=10, wrap=True, parse_math=False
    )
    save_picture(figure, path)
