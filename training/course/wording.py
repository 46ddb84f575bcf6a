"""A report in words and cells, as both the shell and the model card show it."""

from sentsift.errors import counted
from sentsift.training.course.report import ModelReport, ModelRow

MEGABYTE = 10**6


def table_header(report: ModelReport) -> list[str]:
    scored_on = ""
    if report.test_rows:
        scored_on = f"On {counted(report.test_rows, 'test row')}"
    elif report.check:
        scored_on = f"On {counted(report.check.examples, 'held-out example')}"
    return [scored_on, "Accuracy", "95% interval", "Size", "Rows a second"]


def table_row(row: ModelRow) -> list[str]:
    accuracy = interval = size = speed = "-"
    if row.accuracy is not None and row.low is not None and row.high is not None:
        accuracy = f"{100 * row.accuracy:.1f}"
        interval = f"{100 * row.low:.1f} to {100 * row.high:.1f}"
    if row.size_bytes:
        megabytes = row.size_bytes / MEGABYTE
        size = f"{megabytes:,.0f} MB" if megabytes >= 10 else f"{megabytes:.1f} MB"
    if row.rows_per_second:
        speed = f"{float(f'{row.rows_per_second:.2g}'):,.0f}"
    return [row.name, accuracy, interval, size, speed]


def what_it_saw(report: ModelReport) -> str:
    given = []
    if report.examples:
        given.append(counted(report.examples, "example"))
    if report.label_names:
        given.append(counted(report.label_names, "label name"))
    sentence = f"It learnt from {' and '.join(given)}"
    if report.rows == 0:
        return f"{sentence} alone."
    sentence += f", and from {counted(report.rows, 'row')} of the bank"
    return f"{sentence} that the model of the examples alone labelled." if report.fell_back else f"{sentence}."


def remarks(report: ModelReport) -> list[str]:
    """What to know when reading the table."""
    lines = []
    if report.members:
        shares = ", ".join(f"{name} {share:.0%}" for name, share in report.members.items())
        lines.append(f"The teacher is {report.teacher}: {shares}.")
    else:
        lines.append(f"The teacher is {report.teacher}.")
    if report.check:
        counts = (
            f"of {counted(report.check.examples, 'held-out example')}, the student got {report.check.student_right:,} "
            f"right and the examples alone {report.check.examples_alone_right:,}."
        )
        lines.append(f"The teacher's rows did not help: {counts}" if report.fell_back else f"Halfway, {counts}")
    if not report.test_rows and report.check:
        lines.append("The accuracies are those of that check. For the finished model's, pass --test.")
    elif not report.test_rows:
        lines.append("There is nothing to score on. To measure the model, pass --test.")
    return [*lines, *report.notes]
