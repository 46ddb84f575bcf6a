"""A pretraining's losses as a picture."""

from pathlib import Path

from matplotlib.figure import Figure

from sentsift.selection.report.pictures import save_picture
from sentsift.training.pretraining.reports import PretrainingReport


def plot(report: PretrainingReport, path: Path) -> None:
    figure = Figure((7.5, 4), dpi=150, layout="constrained")
    axes, done, held_out = figure.subplots(), 0, {0: report.before}
    for stage, colour in zip(report.stages, ("#1f6feb", "#6b7280"), strict=False):
        steps = [done + step for step in stage.losses]
        axes.plot(steps, list(stage.losses.values()), color=colour, label=f"Training, {stage.name}")
        held_out[done := done + stage.steps] = stage.held_out
    points = {step: one.loss for step, one in held_out.items() if one}
    axes.plot(list(points), list(points.values()), "o", color="#b5651d", label="Held out")
    for point in points.items():
        axes.annotate(f"{point[1]:.3f}", point, (0, 7), textcoords="offset points", ha="center", color="#b5651d")
    axes.set(xlabel="Step", ylabel="Loss")
    axes.margins(0.06, 0.12)
    axes.legend(frameon=False)
    axes.grid(color="#e5e7eb")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    title = f"{report.model}, {report.objective}" + ", with test text mixed in" * report.saw_test
    figure.suptitle(title, x=0.01, ha="left", fontsize=10, parse_math=False)
    save_picture(figure, path)
