"""What the commands print. Results go to standard output; warnings go to standard error."""

import json
import re
import sys
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from unicodedata import east_asian_width

import click
from pydantic import BaseModel

from sentsift.errors import counted
from sentsift.indexer.storage.summaries import BankInfo, BuildSummary, StepSummary
from sentsift.selection.summary import FILTERS, Summary

LISTED = 30
STEPS = {"stage": ("staged", "plan"), "plan": ("planned", "encode"), "encode": ("encoded", "commit")}
GPU_SEARCH = {"pytorch": "PyTorch", "faiss": "faiss-gpu for sentence queries, and PyTorch for the rest"}
DROPS = {
    "blank": "blank",
    "header": "repeated headers",
    "damaged": "damaged",
    "oversized": "over 16 MiB",
    "where": "failing --where",
    "length": "too short or too long",
    "non_words": "mostly not words",
    "repeat": "repeats of an earlier row",
}


def say(text: str = "", *, bold: bool = False, err: bool = False) -> None:
    click.secho(_inert(text), bold=bold or None, err=err)


def complain(kind: str, message: object) -> None:
    colour = "red" if kind == "error" else "yellow"
    click.echo(f"{click.style(kind + ':', colour, bold=True)} {_inert(str(message))}", err=True)


def print_json(model: BaseModel) -> None:
    click.echo(json.dumps(model.model_dump(mode="json"), indent=2))


def print_build(summary: BuildSummary, info: BankInfo, bank: Path, seconds: float) -> None:
    if summary.mended:
        say(f"Mended {counted(len(summary.mended), 'file')} of {bank}: {', '.join(summary.mended)}", bold=True)
    elif not summary.read:
        say(f"{bank} already holds these inputs, and every checksum matches.", bold=True)
    else:
        say(f"Indexed {counted(summary.kept, 'row')} into {bank} in {seconds:.1f} s.", bold=True)
        origin = f", from {counted(summary.records, 'record')}" if summary.records != summary.read else ""
        drops = [(count, f"dropped: {DROPS[reason]}") for reason, count in summary.dropped.items()]
        print_counts([(summary.read, f"read{origin}"), *drops, (summary.kept, "kept")])
    say(f"The bank has {counted(info.rows, 'row')}. Next: sentsift select {bank} EXAMPLES --size N --out FILE")


def print_step(summary: StepSummary, seconds: float) -> None:
    verb, following = STEPS[summary.step]
    who = verb.capitalize() if summary.rank is None else f"Rank {summary.rank} {verb}"
    shards = "" if summary.shards is None else f" in {counted(summary.shards, 'shard')}"
    say(f"{who} {counted(summary.rows, 'row')}{shards} ({seconds:.1f} s).", bold=True)
    say(f"Next{'' if summary.rank is None else ', once all ranks are done'}: --step {following}")


def print_selection(summary: Summary, out: Path, manifest: Path, seconds: float) -> None:
    added = f" and {counted(summary.added_examples, 'example')}" if summary.added_examples else ""
    say(f"Wrote {counted(summary.rows, 'row')}{added} to {out} in {seconds:.1f} s.", bold=True)
    say(f"Mode {summary.mode}, from {counted(summary.examples, 'example')}. Manifest: {manifest}")
    if summary.auto:
        say(summary.auto.reason)
    if summary.labels:
        pool = f", from {counted(summary.pool or 0, 'candidate')} that {summary.teacher} labelled"
        say("Rows by label" + pool * bool(summary.teacher))
        print_counts([(count, label) for label, count in summary.labels.items()])
    say("Removed by the filters")
    print_counts([(count, FILTERS[name]) for name, count in summary.removed.items()])


def print_info(info: BankInfo, bank: str) -> None:
    say(f"{bank}: {counted(info.rows, 'row')} in {counted(info.shards, 'shard')}", bold=True)
    disk = info.index_bytes + info.text_bytes + info.vector_bytes
    traits = {"split into sentences": info.split, "redacted": info.redacted, "multilingual": info.multilingual}
    lists = [counted(info.lists, "list")] if info.lists else []
    facts = {
        "encoder": f"{info.encoder} ({info.dimensions} dimensions, fingerprint {info.fingerprint[:12]})",
        "size": f"{_bytes(disk)} on disk, {_bytes(info.index_bytes)} in memory",
        "index": ", ".join([info.index, *lists, *[f"codes of {info.code_bytes} bytes"] * bool(info.code_bytes)]),
        "recall": "; ".join(
            f"{one.recall:.3f} of {one.neighbours} neighbours in {counted(one.probes, 'list')}" for one in info.tuning
        ),
        "on a GPU": GPU_SEARCH[info.gpu_search],
        "text": ", ".join(name for name, holds in traits.items() if holds),
        "fields": ", ".join(info.fields),
        "removed": counted(info.removed, "row") if info.removed else "",
        "format": f"version {info.format_version}, generation {info.generation}",
    }
    for name, fact in facts.items():
        if fact:
            say(f"  {name:8} {fact}")
    say("Rows by source")
    print_counts([(source.rows, source.name) for source in info.sources])


def print_counts(rows: Sequence[tuple[int, str]]) -> None:
    width = max(len(f"{count:,}") for count, _ in rows)
    for count, name in rows[:LISTED]:
        say(f"  {count:>{width},}  {name}")
    if rows[LISTED:]:
        say(f"  and {len(rows) - LISTED:,} more (--json lists all)")


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(_width, column)) for column in zip(header, *rows, strict=True)]
    for row in header, *rows:
        first, *gaps = (" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        cells = [row[0] + first, *(gap + cell for gap, cell in zip(gaps, row[1:], strict=True))]
        say("  ".join(["", *cells]).rstrip(), bold=row is header)


def fitted(text: str, columns: int) -> str:
    """Cut to so many columns of a terminal."""
    if _width(text) <= columns:
        return text
    return text[: sum(width < columns for width in accumulate(map(_width, text[:columns])))] + "…"


def _width(text: str) -> int:
    return len(text) + sum(east_asian_width(character) in "WF" for character in text)


def _bytes(count: int) -> str:
    power = min(4, (len(str(count)) - 1) // 3)
    return f"{count / 1000**power:.3g} {['bytes', 'kB', 'MB', 'GB', 'TB'][power]}"


def _inert(text: str) -> str:
    """A label or a file name must neither steer the terminal nor fail in its encoding."""
    visible = re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], text)
    encoding = sys.stdout.encoding or "utf-8"
    return visible.encode(encoding, "backslashreplace").decode(encoding)
