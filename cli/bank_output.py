"""What the commands that build and inspect a bank print."""

from pathlib import Path

from sentsift.cli.output import print_counts, say
from sentsift.errors import counted
from sentsift.indexer.storage.summaries import BankInfo, BuildSummary, StepSummary

STEP_DONE = {"stage": "staged", "plan": "planned", "encode": "encoded"}
NEXT_STEP = {"stage": "plan", "plan": "encode", "encode": "commit"}
GPU_SEARCH = {"pytorch": "PyTorch", "faiss": "faiss-gpu for sentence queries, and PyTorch for the rest"}
DROP_REASONS = {
    "blank": "blank",
    "header": "repeated headers",
    "damaged": "damaged",
    "oversized": "over 16 MiB",
    "where": "failing --where",
    "length": "too short or too long",
    "non_words": "mostly not words",
    "repeat": "repeats of an earlier row",
}
BYTE_UNITS = ["bytes", "kB", "MB", "GB", "TB"]
MANY_ROWS = 20_000_000
"""From about this size on, reading every code takes longer than the rest of a usual request."""


def print_build(summary: BuildSummary, info: BankInfo, bank: Path, seconds: float) -> None:
    """Say what a build did, and what became of the rows that it read."""
    if summary.mended:
        say(f"Mended {counted(len(summary.mended), 'file')} of {bank}: {', '.join(summary.mended)}", bold=True)
    elif not summary.read:
        say(f"{bank} already holds these inputs, and every checksum matches.", bold=True)
    else:
        say(f"Indexed {counted(summary.kept, 'row')} into {bank} in {seconds:.1f} s.", bold=True)
        read = "read"
        if summary.records != summary.read:
            read += f", from {counted(summary.records, 'record')}"
        dropped = [(count, f"dropped: {DROP_REASONS[reason]}") for reason, count in summary.dropped.items()]
        print_counts([(summary.read, read), *dropped, (summary.kept, "kept")])
    size = "--size N --records" if info.records else "--size N"
    say(f"The bank has {counted(info.rows, 'row')}. Next: sentsift select {bank} EXAMPLES {size} --out FILE")
    if info.lists is None and info.rows >= MANY_ROWS:
        codes = _size_in_words(info.index_bytes)
        say(f"Each search will read {codes} of codes. To read only a part: sentsift reindex {bank} --index ivf")


def print_step(summary: StepSummary, seconds: float) -> None:
    """Say what one step of a build in steps did, and which step comes next."""
    work = counted(summary.rows, "row")
    if summary.shards is not None:
        work += f" in {counted(summary.shards, 'shard')}"
    verb = STEP_DONE[summary.step]
    if summary.rank is None:
        say(f"{verb.capitalize()} {work} ({seconds:.1f} s).", bold=True)
        say(f"Next: --step {NEXT_STEP[summary.step]}")
    else:
        say(f"Rank {summary.rank} {verb} {work} ({seconds:.1f} s).", bold=True)
        say(f"Next, once all ranks are done: --step {NEXT_STEP[summary.step]}")


def print_info(info: BankInfo, bank: str) -> None:
    """Describe a bank, leaving out the lines that do not apply to it."""
    say(f"{bank}: {counted(info.rows, 'row')} in {counted(info.shards, 'shard')}", bold=True)
    disk_bytes = info.index_bytes + info.text_bytes + info.vector_bytes
    text_traits = {
        "split into sentences": info.split,
        "with whole records": info.records,
        "redacted": info.redacted,
        "multilingual": info.multilingual,
    }
    recalls = [
        f"{measured.recall:.3f} of {measured.neighbours} neighbours in {counted(measured.probes, 'list')}"
        for measured in info.tuning
    ]
    facts = {
        "encoder": f"{info.encoder} ({info.dimensions} dimensions, fingerprint {info.fingerprint[:12]})",
        "size": f"{_size_in_words(disk_bytes)} on disk, {_size_in_words(info.index_bytes)} in memory",
        "index": _index_in_words(info),
        "recall": "; ".join(recalls),
        "on a GPU": GPU_SEARCH[info.gpu_search],
        "text": ", ".join(trait for trait, applies in text_traits.items() if applies),
        "fields": ", ".join(info.fields),
        "removed": counted(info.removed, "row") if info.removed else "",
        "format": f"version {info.format_version}, generation {info.generation}",
    }
    for name, fact in facts.items():
        if fact:
            say(f"  {name:8} {fact}")
    say("Rows by source")
    print_counts([(source.rows, source.name) for source in info.sources])


def _index_in_words(info: BankInfo) -> str:
    parts: list[str] = [info.index]
    if info.lists:
        parts.append(counted(info.lists, "list"))
    if info.code_bytes:
        parts.append(f"codes of {info.code_bytes} bytes")
    if info.vector_bytes:
        parts.append("vectors on disk")
    return ", ".join(parts)


def _size_in_words(size: int) -> str:
    """Say "512 bytes" or "1.25 GB"."""
    power = 0
    while size >= 1000 ** (power + 1) and power + 1 < len(BYTE_UNITS):
        power += 1
    return f"{size / 1000**power:.3g} {BYTE_UNITS[power]}"
