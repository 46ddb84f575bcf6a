"""What `train`, `self-train`, `compare` and `predict` print."""

from pathlib import Path

from sentsift.cli.output import print_counts, print_table, say
from sentsift.devices import INSTALL, has_pytorch
from sentsift.errors import counted, duration_in_words
from sentsift.training.course import wording
from sentsift.training.course.report import ModelReport
from sentsift.training.students.arms import TEACHER, Gain, Spread
from sentsift.training.students.reports import Comparison, PredictionSummary, TrainingReport

INTERVAL_WIDTH = 25
"""The number of characters in which a gain's interval is drawn."""
BOLD_VERDICT_LINES = 2
"""These say whether it helped, and what to ship. Any further lines are remarks."""


def print_shipped_model(report: ModelReport, out: Path, seconds: float) -> None:
    say(f"Trained a classifier ({report.student}) in {duration_in_words(seconds)}, and saved it in {out}.", bold=True)
    say(wording.what_it_saw(report))
    say()
    print_table(wording.table_header(report), [wording.table_row(row) for row in report.scores])
    say()
    for line in wording.remarks(report):
        say(line)
    if not has_pytorch():
        say(f"{INSTALL}.")
    say(f"Next: sentsift predict {out} FILE. To run it without sentsift, see {out / 'README.md'}.")


def print_training(report: TrainingReport, out: Path, seconds: float) -> None:
    say(f"Trained {report.student} into {out} in {seconds:.0f} s.", bold=True)
    _print_training_data(report)
    if report.scores:
        _print_scores(report)
    say(f"Next: sentsift predict {out} FILE")


def print_comparison(comparison: Comparison) -> None:
    say(comparison.title, bold=True)
    say(_describe_data(comparison))
    say()
    _print_arms(comparison)
    say(f"{_describe_seeds(comparison.seeds)}. Gains are in points of accuracy, with 95% intervals.")
    say()
    for number, line in enumerate(comparison.verdict):
        say(line, bold=number < BOLD_VERDICT_LINES)


def print_predictions(summary: PredictionSummary, out: Path | None) -> None:
    """With no file to write to, the rows take standard output, so only a score is printed, to standard error."""
    if out:
        say(f"Labelled {counted(summary.rows, 'row')} into {out}.", bold=True)
        print_counts([(count, label) for label, count in summary.labels.items()])
    if summary.accuracy is not None and summary.macro_f1 is not None:
        scores = f"accuracy {_percent(summary.accuracy)}, macro F1 {_percent(summary.macro_f1)}"
        say(f"Against the labels of {counted(summary.scored, 'row')}: {scores}.", err=out is None)


def _print_training_data(report: TrainingReport) -> None:
    examples = counted(report.examples, "example")
    if not report.selections:
        say(f"It saw {examples}.")
        return
    last = report.selections[-1]
    selected = f"{counted(last.rows, 'row')} that {last.mode} selected and {last.teacher} labelled"
    say(f"It saw {examples} and {selected}." if report.gold else f"It saw {selected}.")
    print_counts([(count, label) for label, count in last.labels.items()])


def _print_scores(report: TrainingReport) -> None:
    rows = []
    for score in report.scores:
        name = f"teacher, {report.teacher}" if score.name == TEACHER else score.name
        rows.append([name, _percent(score.accuracy), _percent(score.macro_f1)])
    say()
    print_table([f"On {counted(report.test_rows, 'test row')}", "Accuracy", "Macro F1"], rows)
    say()

    teacher_score = report.scores[0]
    student_score = report.scores[-1]
    remark = f"This is one run, with seed {report.seed}; sentsift compare gives the spread and the baselines."
    if student_score.accuracy < teacher_score.accuracy:
        remark = f"The student is behind its teacher. {remark}"
    say(remark)


def _describe_data(comparison: Comparison) -> str:
    where = f"in {comparison.folds} folds" if comparison.folds else "of the test set"
    sentence = f"{counted(comparison.examples, 'example')}, scored on {counted(comparison.test_rows, 'row')} {where}."
    if not comparison.teacher:
        return sentence
    seen = "the examples and the selected rows" if comparison.gold else "only the selected rows"
    return f"{sentence} Students saw {seen}."


def _describe_seeds(seeds: list[int]) -> str:
    if len(seeds) == 1:
        return f"One seed, {seeds[0]}"
    return f"Mean ± standard deviation over seeds {seeds[0]} to {seeds[-1]}"


def _print_arms(comparison: Comparison) -> None:
    baseline, gains = comparison.gains()
    # All the intervals are drawn on one scale, which includes zero.
    lowest = min(0, *(gain.low for gain in gains if gain))
    highest = max(0, *(gain.high for gain in gains if gain))
    has_loss = comparison.arms[0].loss is not None

    header = ["", "Rows"]
    if has_loss:
        header.append("Loss")
    header += ["Accuracy", "Macro F1", f"Gain over {baseline}", ""]
    rows = []
    for arm, gain in zip(comparison.arms, gains, strict=True):
        row = [arm.name, f"{arm.rows:,}"]
        if has_loss:
            row.append(f"{arm.loss or 0:.3f}")
        row += [_format_spread(arm.accuracy), _format_spread(arm.macro_f1)]
        row += [str(gain or ""), _draw_interval(gain, lowest, highest)]
        rows.append(row)
    print_table(header, rows)


def _percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"


def _format_spread(spread: Spread) -> str:
    if spread.deviation is None:
        return _percent(spread.mean)
    return f"{_percent(spread.mean)} ± {_percent(spread.deviation)}"


def _draw_interval(gain: Gain | None, lowest: float, highest: float) -> str:
    """A line such as `--|---o------`, with a bar at zero and an o at the mean. The baseline has only an o, at zero."""

    def column(value: float) -> int:
        return round((value - lowest) / (highest - lowest) * (INTERVAL_WIDTH - 1))

    cells = [" "] * INTERVAL_WIDTH
    if gain:
        for covered in range(column(gain.low), column(gain.high) + 1):
            cells[covered] = "-"
    cells[column(0)] = "|"
    cells[column(gain.mean if gain else 0)] = "o"
    return "".join(cells)
