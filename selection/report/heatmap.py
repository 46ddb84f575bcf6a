"""An overlap as a picture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from sentsift.errors import cut
from sentsift.selection.report.pictures import save_picture

NAME_CHARACTERS = 32
MARGIN_INCHES = 1.6
CHARACTER_INCHES = 0.07
CELL_INCHES = 0.36
MIN_CELLS = 6
"""A smaller table is drawn as large as one of this many, so that its title fits."""
MIN_DARKEST_PERCENT = 50
"""The darkest colour stands for at least this, so that small overlaps look pale."""
WHITE_TEXT_FROM = 0.6
"""A cell that is further than this towards the darkest colour gets white text."""
DARK_TEXT = "#1c2330"


def heat_map(names: Sequence[str], shares: Sequence[Sequence[float]], title: str, path: Path) -> None:
    """Draw a square table of shares. The diagonal is left blank, so that the colours tell the other cells apart."""
    labels = [cut(name, NAME_CHARACTERS) for name in names]
    percentages = 100 * np.array(shares)
    np.fill_diagonal(percentages, np.nan)
    darkest = max(MIN_DARKEST_PERCENT, np.nanmax(percentages))

    side = MARGIN_INCHES + CHARACTER_INCHES * max(map(len, labels)) + CELL_INCHES * max(len(labels), MIN_CELLS)
    figure = Figure((side, side), dpi=130, layout="constrained")
    axes = figure.subplots()
    axes.imshow(percentages, cmap="Blues", vmin=0, vmax=darkest)
    for (row, column), value in np.ndenumerate(percentages):
        if row != column:
            colour = "white" if value > WHITE_TEXT_FROM * darkest else DARK_TEXT
            axes.text(column, row, f"{value:.0f}", ha="center", va="center", fontsize=9, color=colour)
    axes.set_xticks(range(len(labels)), labels, rotation=45, ha="right", rotation_mode="anchor", parse_math=False)
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.suptitle(title, fontsize=11)
    save_picture(figure, path)
