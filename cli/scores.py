"""What the training commands print."""

from pathlib import Path

from sentsift.cli.output import print_counts, print_table, say
from sentsift.errors import counted
from sentsift.training.students.reports import TEACHER, Comparison, Gain, Predicted, Spread, TrainingReport

PLOT_WIDTH = 25


def print_training(report: TrainingReport, out: Path, seconds: float) -> None:
    say(f"Trained {report.student} into {out} in {seconds:.0f} s.", bold=True)
    data = [counted(report.examples, "example")] * report.gold
    if report.selections:
        last = report.selections[-1]
        data.append(f"{counted(last.rows, 'row')} that {last.mode} selected and {last.teacher} labelled")
    say(f"It saw {' and '.join(data)}.")
    if report.selections:
        print_counts([(count, label) for label, count in report.selections[-1].labels.items()])
    if report.scores:
        teacher, student = report.scores[0], report.scores[-1]
        names = {TEACHER: f"teacher, {report.teacher}"}
        rows = [
            [names.get(one.name, one.name), f"{100 * one.accuracy:.1f}", f"{100 * one.macro_f1:.1f}"]
            for one in report.scores
        ]
        say()
        print_table([f"On {counted(report.test_rows, 'test row')}", "Accuracy", "Macro F1"], rows)
        say()
        behind = "The student is behind its teacher. " * (student.accuracy < teacher.accuracy)
        say(f"{behind}This is one run, with seed {report.seed}; sentsift compare gives the spread and the baselines.")
    say(f"Next: sentsift predict {out} FILE")


def print_comparison(comparison: Comparison) -> None:
    say(comparison.title, bold=True)
    scored = counted(comparison.test_rows, "row")
    scored = f"{scored} in {comparison.folds} folds" if comparison.folds else f"{scored} of the test set"
    seen = "the examples and the selected rows" if comparison.gold else "only the selected rows"
    say(
        f"{counted(comparison.examples, 'example')}, scored on {scored}."
        + f" Students saw {seen}." * bool(comparison.teacher)
    )
    say()
    baseline, gains = comparison.gains()
    bounds = min(0, *(gain.low for gain in gains if gain)), max(0, *(gain.high for gain in gains if gain))
    has_loss = comparison.arms[0].loss is not None
    rows = [
        [
            arm.name,
            f"{arm.rows:,}",
            *[f"{arm.loss or 0:.3f}"] * has_loss,
            *map(_spread, (arm.accuracy, arm.macro_f1)),
            str(gain or ""),
            _interval(gain, *bounds),
        ]
        for arm, gain in zip(comparison.arms, gains, strict=True)
    ]
    print_table(["", "Rows", *["Loss"] * has_loss, "Accuracy", "Macro F1", f"Gain over {baseline}", ""], rows)
    seeds = comparison.seeds
    over = f"Mean ± standard deviation over seeds {seeds[0]} to {seeds[-1]}" if seeds[1:] else f"One seed, {seeds[0]}"
    say(f"{over}. Gains are in points of accuracy, with 95% intervals.")
    say()
    for place, line in enumerate(comparison.verdict):
        say(line, bold=place < 2)


def print_predicted(summary: Predicted, out: Path | None) -> None:
    """With no file to write to, the rows have standard output to themselves."""
    if out:
        say(f"Labelled {counted(summary.rows, 'row')} into {out}.", bold=True)
        print_counts([(count, label) for label, count in summary.labels.items()])
    if summary.accuracy is not None and summary.macro_f1 is not None:
        scores = f"accuracy {100 * summary.accuracy:.1f}, macro F1 {100 * summary.macro_f1:.1f}"
        say(f"Against the labels of {counted(summary.scored, 'row')}: {scores}.", err=not out)


def _spread(spread: Spread) -> str:
    return f"{100 * spread.mean:.1f}" + ("" if spread.deviation is None else f" ± {100 * spread.deviation:.1f}")


def _interval(gain: Gain | None, least: float, most: float) -> str:
    def place(value: float) -> int:
        return round((value - least) / (most - least) * (PLOT_WIDTH - 1))

    cells = [" "] * PLOT_WIDTH
    if gain:
        cells[place(gain.low) : place(gain.high) + 1] = "-" * (place(gain.high) + 1 - place(gain.low))
    cells[place(0)] = "|"
    cells[place(gain.mean if gain else 0)] = "o"
    return "".join(cells)
