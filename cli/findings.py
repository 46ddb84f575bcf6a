"""What `report` and `overlap` print."""

import shutil
import sys
from collections.abc import Sequence

import numpy as np

from sentsift.cli.output import complain, fitted, print_table, say
from sentsift.errors import counted
from sentsift.files import short_names
from sentsift.selection.report.model import Beside, Figure, Histogram, Relevance, Report, Sample
from sentsift.selection.report.overlap import TITLE, Overlap

SOURCES, LABELS = 8, 6
_BLOCKS = " ▁▂▃▄▅▆▇█"
_SIDES = ["Selection", "Random"]


def print_report(report: Report) -> None:
    summary = report.summary
    read = f" ({report.rows_read:,} of them read)" * (report.rows_read < summary.rows)
    say(
        f"{counted(summary.rows, 'row')}{read} by {summary.mode}, from {counted(summary.examples, 'example')}",
        bold=True,
    )
    for finding in report.findings:
        say(finding)
    say()
    print_table(["", *_SIDES], [[one.title, *_values(one)] for one in report.figures.values()])
    _print_sources(report.sources)
    if removed := [one for one in report.removed if one.selection or one.random]:
        say()
        print_table(
            ["Removed", *_SIDES], [[one.name, f"{one.selection:,.0f}", f"{one.random:,.0f}"] for one in removed]
        )
    _print_histogram("Scores", report.scores)
    _print_histogram("Words in a row", report.lengths)
    if report.relevance:
        _print_relevance(report.relevance)
    for title, words in ("Commoner", report.commoner_words), ("Rarer", report.rarer_words):
        say(f"\n{title} than in random text", bold=True)
        _line("  " + (", ".join(word.name for word in words) or "No word stands out."))
    for group in report.samples[:LABELS]:
        say(f"\n{fitted(group.label or 'Rows', 60)} ({group.rows:,})", bold=True)
        for place in "top", "middle", "tail":
            _print_samples(place, getattr(group, place)[:2])
    if report.samples[LABELS:]:
        say("\nMore labels are in --json and --out.")
    say("\nRandom rows", bold=True)
    _print_samples("", report.random_samples)
    for warning in report.warnings:
        complain("warning", warning)


def print_overlap(overlap: Overlap) -> None:
    say(TITLE, bold=True)
    fewest, most = np.min(overlap.top_words), np.max(overlap.top_words)
    say(f"{fewest:,} to " * int(fewest < most) + f"{most:,} of each, from samples of like size, without stop words.\n")
    rows = [
        [
            f"{row + 1:>2} {fitted(name, 40)}",
            *("·" if row == column else f"{100 * share:.0f}" for column, share in enumerate(shares)),
        ]
        for row, (name, shares) in enumerate(zip(overlap.names, overlap.shares, strict=True))
    ]
    print_table(["", *(str(number + 1) for number in range(len(rows)))], rows)


def _values(figure: Figure) -> list[str]:
    return [
        f"{value:.0%}" if figure.is_share else f"{value:,.0f}" if abs(value) >= 1 else f"{value:.2f}"
        for value in (figure.selection, figure.random)
    ]


def _print_sources(sources: Sequence[Beside]) -> None:
    names = short_names([source.name for source in sources])
    rows = [(fitted(name, 50), source.selection, source.random) for name, source in zip(names, sources, strict=True)]
    if rest := rows[SOURCES:]:
        rows[SOURCES:] = [(f"{len(rest):,} more", sum(row[1] for row in rest), sum(row[2] for row in rest))]
    say()
    print_table(["Sources", *_SIDES], [[name, f"{ours:.1%}", f"{theirs:.1%}"] for name, ours, theirs in rows])


def _print_histogram(title: str, histogram: Histogram) -> None:
    say(f"\n{title}", bold=True)
    top = max(histogram.selection + histogram.random)
    blocks = _BLOCKS if (sys.stdout.encoding or "").lower().startswith(("utf", "gb")) else " .:-=+*#@"
    for side, shares in zip(_SIDES, (histogram.selection, histogram.random), strict=True):
        bars = "".join(blocks[max(round(8 * share / top), share > 0.002)] for share in shares)
        say(f"  {side:9}  {histogram.edges[0]:g} {bars} {histogram.edges[-1]:g}")


def _print_relevance(relevance: Relevance) -> None:
    sizes = [10**power for power in range(1, 10) if 10**power < relevance.sizes[-1]]
    scores = np.interp(np.log(sizes), np.log(relevance.sizes), relevance.scores)
    say()
    cells = [f"{value:.2f}" for value in (*scores, relevance.examples[1], relevance.random)]
    print_table(["Relevance at row", *(f"{size:,}" for size in sizes), "Examples", "Random"], [["", *cells]])


def _print_samples(place: str, samples: Sequence[Sample]) -> None:
    for number, sample in enumerate(samples):
        _line(f"  {'' if number else place:6}  {sample.score:5.2f}  {' '.join(sample.text.split())}")


def _line(text: str) -> None:
    say(fitted(text, max(60, shutil.get_terminal_size((120, 24)).columns - 1)))
