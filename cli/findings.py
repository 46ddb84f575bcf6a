"""What `report` and `overlap` print."""

import shutil
import sys
from collections.abc import Sequence

import numpy as np

from sentsift.cli.output import complain, fitted, print_table, say
from sentsift.errors import counted
from sentsift.files import short_names
from sentsift.selection.overlap import TITLE, Overlap
from sentsift.selection.report.model import Figure, Histogram, LabelSamples, Relevance, Report, Sample, ValuePair

LISTED_SOURCES = 8
LISTED_LABELS = 6
SAMPLES_PER_THIRD = 2
SIDES = ("Selection", "Random")
BARS = " ▁▂▃▄▅▆▇█"
ASCII_BARS = " .:-=+*#@"
"""For a terminal whose encoding lacks the block characters."""
MIN_VISIBLE_SHARE = 0.002
"""A larger share gets at least the lowest bar, so that it does not look like none."""
MIN_TERMINAL_COLUMNS = 60


def print_report(report: Report) -> None:
    _print_heading(report)
    say()
    print_table(["", *SIDES, ""], [_figure_cells(figure) for figure in report.figures.values()])
    _print_sources(report.sources)
    _print_removed(report.removed)
    _print_histogram("Scores", report.scores)
    _print_histogram("Words in a row", report.lengths)
    if report.relevance:
        _print_relevance(report.relevance)
    _print_words("Commoner than in random text", report.commoner_words)
    _print_words("Rarer than in random text", report.rarer_words)
    _print_labels(report.samples)
    say("\nRandom rows", bold=True)
    _print_samples("", report.random_samples)
    for warning in report.warnings:
        complain("warning", warning)


def print_overlap(overlap: Overlap) -> None:
    """The columns are headed by the numbers of the rows, since the names would make the table too wide."""
    fewest = np.min(overlap.top_words)
    most = np.max(overlap.top_words)
    compared = f"{fewest:,} to {most:,}" if fewest < most else f"{most:,}"
    say(TITLE, bold=True)
    say(f"{compared} of each, from samples of like size, without stop words.\n")

    rows = []
    for place, (name, shares) in enumerate(zip(overlap.names, overlap.shares, strict=True)):
        cells = [f"{100 * share:.0f}" for share in shares]
        cells[place] = "·"
        rows.append([f"{place + 1:>2} {fitted(name, 40)}", *cells])
    print_table(["", *(str(place + 1) for place in range(len(rows)))], rows)


def _print_heading(report: Report) -> None:
    summary = report.summary
    rows = counted(summary.rows, "row")
    if report.rows_read < summary.rows:
        rows += f" ({report.rows_read:,} of them read)"
    say(f"{rows} by {summary.mode}, from {counted(summary.examples, 'example')}", bold=True)
    for finding in report.findings:
        say(finding)


def _figure_cells(figure: Figure) -> list[str]:
    def spell(value: float) -> str:
        if figure.is_share:
            return f"{value:.0%}"
        return f"{value:,.0f}" if abs(value) >= 1 else f"{value:.2f}"

    return [figure.title, spell(figure.selection), spell(figure.random), figure.verdict or ""]


def _print_sources(sources: Sequence[ValuePair]) -> None:
    names = short_names([source.name for source in sources])
    rows = [
        [fitted(name, 50), f"{source.selection:.1%}", f"{source.random:.1%}"]
        for name, source in zip(names[:LISTED_SOURCES], sources[:LISTED_SOURCES], strict=True)
    ]
    others = sources[LISTED_SOURCES:]
    if others:
        in_selection = sum(source.selection for source in others)
        in_random = sum(source.random for source in others)
        rows.append([f"{len(others):,} more", f"{in_selection:.1%}", f"{in_random:.1%}"])
    say()
    print_table(["Sources", *SIDES], rows)


def _print_removed(filters: Sequence[ValuePair]) -> None:
    active = [pair for pair in filters if pair.selection > 0 or pair.random > 0]
    if not active:
        return
    say()
    print_table(["Removed", *SIDES], [[pair.name, f"{pair.selection:,.0f}", f"{pair.random:,.0f}"] for pair in active])


def _print_histogram(title: str, histogram: Histogram) -> None:
    has_blocks = (sys.stdout.encoding or "").lower().startswith(("utf", "gb"))
    characters = BARS if has_blocks else ASCII_BARS
    largest = max(histogram.selection + histogram.random)

    def bar(share: float) -> str:
        height = round((len(characters) - 1) * share / largest)
        if share > MIN_VISIBLE_SHARE:
            height = max(height, 1)
        return characters[height]

    say(f"\n{title}", bold=True)
    for side, shares in zip(SIDES, (histogram.selection, histogram.random), strict=True):
        bars = "".join(bar(share) for share in shares)
        say(f"  {side:9}  {histogram.edges[0]:g} {bars} {histogram.edges[-1]:g}")


def _print_relevance(relevance: Relevance) -> None:
    """The curve at each power of ten, and for comparison the medians of the examples and of the bank."""
    ranks = [10**power for power in range(1, 10) if 10**power < relevance.sizes[-1]]
    scores = np.interp(np.log(ranks), np.log(relevance.sizes), relevance.scores)
    _, examples_median, _ = relevance.examples
    header = ["Relevance at row", *(f"{rank:,}" for rank in ranks), "Examples", "Random"]
    cells = [f"{value:.2f}" for value in (*scores, examples_median, relevance.random)]
    say()
    print_table(header, [["", *cells]])


def _print_words(title: str, words: Sequence[ValuePair]) -> None:
    say(f"\n{title}", bold=True)
    names = ", ".join(word.name for word in words)
    _print_one_line(f"  {names or 'No word stands out.'}")


def _print_labels(labels: Sequence[LabelSamples]) -> None:
    for samples in labels[:LISTED_LABELS]:
        say(f"\n{fitted(samples.label or 'Rows', 60)} ({samples.rows:,})", bold=True)
        _print_samples("top", samples.top[:SAMPLES_PER_THIRD])
        _print_samples("middle", samples.middle[:SAMPLES_PER_THIRD])
        _print_samples("tail", samples.tail[:SAMPLES_PER_THIRD])
    if len(labels) > LISTED_LABELS:
        say("\nMore labels are in --json and --out.")


def _print_samples(heading: str, samples: Sequence[Sample]) -> None:
    """The heading stands in the margin of the first sample."""
    for place, sample in enumerate(samples):
        margin = heading if place == 0 else ""
        text = " ".join(sample.text.split())
        _print_one_line(f"  {margin:6}  {sample.score:5.2f}  {text}")


def _print_one_line(text: str) -> None:
    """Cut the text to the terminal's width."""
    columns = shutil.get_terminal_size(fallback=(120, 24)).columns
    say(fitted(text, max(MIN_TERMINAL_COLUMNS, columns - 1)))
