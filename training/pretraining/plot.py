"""A pretraining's losses as a picture."""

from pathlib import Path

from matplotlib.figure import Figure

from sentsift.selection.report.pictures import save_picture

STAGE_COLOURS = ("#1f6feb", "#6b7280")
HELD_OUT_COLOUR = "#b5651d"
GRID_COLOUR = "#e5e7eb"


def plot_losses(title: str, training: dict[str, dict[int, float]], held_out: dict[int, float], path: Path) -> None:
    """Draw a curve for each stage in `training`, and a point for each held-out loss. Losses are given by step."""
    figure = Figure((7.5, 4), dpi=150, layout="constrained")
    axes = figure.subplots()
    for (stage, losses), colour in zip(training.items(), STAGE_COLOURS, strict=False):
        axes.plot(list(losses), list(losses.values()), color=colour, label=f"Training, {stage}")
    axes.plot(list(held_out), list(held_out.values()), "o", color=HELD_OUT_COLOUR, label="Held out")
    for step, loss in held_out.items():
        axes.annotate(
            f"{loss:.3f}", (step, loss), xytext=(0, 7), textcoords="offset points", ha="center", color=HELD_OUT_COLOUR
        )
    axes.set(xlabel="Step", ylabel="Loss")
    axes.margins(0.06, 0.12)
    axes.legend(frameon=False)
    axes.grid(color=GRID_COLOUR)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.suptitle(title, x=0.01, ha="left", fontsize=10, parse_math=False)
    save_picture(figure, path)
