"""A project's status as a picture: the learning curve on the left, and each label's count on the right."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sentsift.errors import cut
from sentsift.labelling.models import LabellingStatus
from sentsift.selection.report.pictures import save_picture
from sentsift.training.students.plot import BASELINE_COLOUR, CANDIDATE_COLOUR, GRID_COLOUR

SHOWN_LABELS = 20


def plot_status(status: LabellingStatus, path: Path) -> None:
    """Of many labels, those with the most rows are shown."""
    labels = sorted(status.labels.items(), key=lambda item: -item[1].total.estimate)[:SHOWN_LABELS]
    figure = Figure(figsize=(9.5, max(3.6, 1.5 + 0.25 * len(labels))), dpi=150, layout="constrained")
    curve_axes, count_axes = figure.subplots(1, 2)

    answers = [point.answers for point in status.curve]
    curve_axes.plot(answers, [point.f1 for point in status.curve], "o-", color=CANDIDATE_COLOUR, clip_on=False)
    curve_axes.set(xlabel="Answers", ylabel="Estimated F1 of the result", ylim=(0, 1))

    places = range(len(labels))
    totals = [label.total for _, label in labels]
    count_axes.hlines(places, [total.low for total in totals], [total.high for total in totals], CANDIDATE_COLOUR)
    count_axes.plot([total.estimate for total in totals], places, "o", color=CANDIDATE_COLOUR, label="In the bank")
    count_axes.plot([label.found for _, label in labels], places, "x", color=BASELINE_COLOUR, label="Found")
    count_axes.set_yticks(places, [cut(name, 30) for name, _ in labels], parse_math=False)
    count_axes.set(xlabel="Rows, with a 95% interval", xlim=(0, None), ylim=(len(labels) - 0.4, -0.6))
    count_axes.legend(frameon=False)

    for axes in curve_axes, count_axes:
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.grid(color=GRID_COLOUR)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    figure.suptitle(status.advice, x=0.01, ha="left", fontsize=10, wrap=True)
    save_picture(figure, path)
