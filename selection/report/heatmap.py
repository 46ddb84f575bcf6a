"""An overlap as a picture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from sentsift.errors import cut
from sentsift.selection.report.pictures import save_picture


def heat_map(names: Sequence[str], shares: Sequence[Sequence[float]], title: str, path: Path) -> None:
    """The diagonal is left blank, so that the colours tell the other cells apart."""
    values, names = 100 * np.array(shares), [cut(name, 32) for name in names]
    np.fill_diagonal(values, np.nan)
    side = 1.6 + 0.07 * max(map(len, names)) + 0.36 * max(len(names), 6)
    figure = Figure((side, side), dpi=130, layout="constrained")
    axes, low, high = figure.subplots(), 0, max(50, np.nanmax(values))
    axes.imshow(values, cmap="Blues", vmin=low, vmax=high)
    for (row, column), value in np.ndenumerate(values):
        if row != column:
            colour = "white" if value > low + 0.6 * (high - low) else "#1c2330"
            axes.text(column, row, f"{value:.0f}", ha="center", va="center", fontsize=9, color=colour)
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor", parse_math=False)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.suptitle(title, fontsize=11)
    save_picture(figure, path)
