"""The commands that make and measure encoders."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from pydantic import BaseModel

from sentsift.cli.banks import json_flag
from sentsift.cli.options import PATH, device_option, given, options_of
from sentsift.cli.output import fitted, print_json, print_table, say
from sentsift.corpus.options import ExampleOptions, PairOptions, ReadOptions
from sentsift.devices import Device, need_pytorch
from sentsift.encoders.options import Distilling, Mix, SaseTraining, VampireTraining
from sentsift.errors import InputError, counted, warn

if TYPE_CHECKING:
    import pyarrow as pa

SHOWN_TOPICS = 20

out_option = click.option("--out", type=PATH, required=True, metavar="DIR", help="The folder to save the encoder in.")


class Measured(BaseModel):
    name: str
    kind: str
    dimensions: int
    pearson: float | None
    spearman: float | None
    rows_a_second: int
    memory_bytes_a_row: int
    disk_bytes_a_row: int
    """Without the text."""


class Measures(BaseModel):
    encoders: list[Measured]


@click.group()
def encoder() -> None:
    """Make an encoder for index --encoder, or measure one."""


@encoder.command()
@click.argument("model")
@click.argument("corpus", nargs=-1, metavar="[CORPUS]...")
@out_option
@options_of(Distilling)
@options_of(ReadOptions)
def distil(model: str, corpus: tuple[str, ...], out: Path, **options: Any) -> None:
    """Make a quick token table from a sentence-transformers MODEL, fitted on a CORPUS of files or a bank."""
    from sentsift.corpus.text.sample import sampled
    from sentsift.encoders.default import check_readable
    from sentsift.encoders.distil.source_models import teacher_named
    from sentsift.encoders.distil.tables import MIN_FIT_ROWS, fitted_table, general_table
    from sentsift.encoders.folders import making

    started, options = time.perf_counter(), given(options)
    asked = Distilling.taken_from(options)
    with making(out):
        sample = list(filter(str.strip, sampled(_batches(corpus, options), asked.rows, seed=asked.seed)))
        teacher = teacher_named(model, sample, asked.device)
        table = general_table(teacher, asked.dimensions)
        warn(check_readable(table, sample))
        if fits := len(sample) >= min(MIN_FIT_ROWS, asked.rows):
            table = fitted_table(teacher, sample, asked.dimensions)
        elif corpus:
            warn([f"The table is not fitted: that takes {MIN_FIT_ROWS:,} rows, and the corpus has {len(sample):,}."])
        table.save(out)
    _saved(f"a table of {table.dimensions} dimensions" + f", fitted on {len(sample):,} rows," * fits, out, started)


@encoder.command()
@click.argument("pairs", nargs=-1, required=True, metavar="PAIRS...")
@click.option("--dev", required=True, metavar="STS", help="Pairs with similarity scores, to choose the checkpoint on.")
@out_option
@options_of(SaseTraining)
@options_of(PairOptions)
@json_flag
def sase(pairs: tuple[str, ...], dev: str, out: Path, as_json: bool, **options: Any) -> None:
    """Train an encoder on PAIRS of paraphrases or translations. The same command resumes it."""
    started, options = time.perf_counter(), given(options)
    asked, reading = SaseTraining.taken_from(options), PairOptions(**options)
    need_pytorch("Training an encoder")
    from sentsift.corpus.io.pairs import read_pairs
    from sentsift.corpus.io.sources import find_sources
    from sentsift.encoders.folders import check_free
    from sentsift.encoders.sase.training import train_sase
    from sentsift.indexer.storage.bank_encoder import load_encoder

    check_free(out)
    scored, training = read_pairs(find_sources(dev), reading, scored=True), read_pairs(find_sources(pairs), reading)
    run = train_sase(
        training, scored, load_encoder(asked.init, device=asked.device) if asked.init else None, out, asked
    )
    if as_json:
        return print_json(run)
    say(
        f"Trained on {counted(run.pairs, 'pair')}"
        + f", leaving out {run.left_out:,} with a text of --dev" * bool(run.left_out)
    )
    best = f"{run.pearson[run.best_step]:.3f} at step {run.best_step:,} of {max(run.pearson):,}"
    say(f"Pearson on --dev: {run.pearson[0]:.3f} at the start, and at best {best}")
    return _saved("that checkpoint", out, started)


@encoder.command()
@click.argument("corpus", nargs=-1, required=True, metavar="CORPUS...")
@out_option
@options_of(VampireTraining)
@options_of(ReadOptions)
@json_flag
def vampire(corpus: tuple[str, ...], out: Path, as_json: bool, **options: Any) -> None:
    """Train a topic model as an encoder, on a CORPUS of files or a bank. The same command resumes it."""
    started, options = time.perf_counter(), given(options)
    asked = VampireTraining.taken_from(options)
    need_pytorch("Training an encoder")
    from sentsift.encoders.vampire.training import train_vampire

    run = train_vampire(_batches(corpus, options), out, asked)
    if as_json:
        return print_json(run)
    say(f"The {min(SHOWN_TOPICS, len(run.topics))} most coherent of {len(run.topics)} topics", bold=True)
    for words in run.topics[:SHOWN_TOPICS]:
        say("  " + " ".join(words))
    best = f"{run.npmi[run.best_step]:.3f} at step {run.best_step:,} of {max(run.npmi):,}"
    say(f"{counted(run.rows, 'row')}, {counted(run.vocabulary, 'word')}. NPMI at best {best}")
    return _saved("that checkpoint", out, started)


@encoder.command("import")
@click.argument("archive", type=PATH)
@out_option
@options_of(Mix)
def import_(archive: Path, out: Path, **options: Any) -> None:
    """Read a VAMPIRE model from the model.tar.gz that AllenNLP wrote."""
    started = time.perf_counter()
    need_pytorch("Reading an archive")
    from sentsift.encoders.folders import making
    from sentsift.encoders.vampire.allennlp import read_archive

    with making(out):
        (model := read_archive(archive, Mix(**given(options)).mix)).save(out)
    _saved(f"a VAMPIRE encoder of {model.dimensions} dimensions", out, started)


@encoder.command()
@click.argument("specs", nargs=-1, required=True, metavar="ENCODER...")
@click.option("--sts", metavar="FILE", help="Pairs with similarity scores, to correlate the cosines with.")
@click.option("--texts", metavar="CORPUS", help="Text to measure the speed on. By default, that of --sts.")
@device_option
@options_of(PairOptions)
@json_flag
def evaluate(
    specs: tuple[str, ...], sts: str | None, texts: str | None, device: Device, as_json: bool, **options: Any
) -> None:
    """Measure each ENCODER: its STS correlation, sentences a second, and bytes a row in a bank."""
    from sentsift.corpus.io.pairs import read_pairs
    from sentsift.corpus.io.sources import find_sources
    from sentsift.corpus.text.sample import sampled
    from sentsift.encoders.measures import check_scored, correlations, rows_a_second
    from sentsift.indexer.index.quantizer import Coder
    from sentsift.indexer.storage.bank_encoder import named_encoder

    single = options.pop("text_field") if texts and len(options["text_field"]) == 1 else ()
    reading, sample = PairOptions(**given(options)), []
    if pairs := sts and read_pairs(find_sources(sts), reading, scored=True):
        check_scored(pairs)
        sample = [*pairs.left, *pairs.right]
    if texts:
        sample = sampled(_batches((texts,), {"encoding": reading.encoding, "text_field": single}), 20_000)
    if not sample:
        raise InputError("There is no text to measure on. Pass --sts with scored pairs, or --texts with a corpus.")
    found = []
    for spec in specs:
        model, _ = named_encoder(spec, device)
        pearson, spearman = correlations(model, pairs) if pairs else (None, None)
        codes = Coder(model.dimensions).code_bytes
        found.append(
            Measured(
                name=spec,
                kind=model.kind,
                dimensions=model.dimensions,
                pearson=pearson,
                spearman=spearman,
                rows_a_second=round(rows_a_second(model, sample)),
                memory_bytes_a_row=codes,
                disk_bytes_a_row=codes + model.dimensions * (model.kind == "transformer"),
            )
        )
    if as_json:
        return print_json(Measures(encoders=found))
    header = ["Encoder", "Kind", "Pearson", "Spearman", "Sentences/s", "Bytes a row: memory", "disk"]
    return print_table(header, list(map(_cells, found)))


def _cells(one: Measured) -> list[str]:
    scores = ("" if value is None else f"{value:.3f}" for value in (one.pearson, one.spearman))
    counts = (f"{count:,}" for count in (one.rows_a_second, one.memory_bytes_a_row, one.disk_bytes_a_row))
    return [fitted(one.name, 60), one.kind, *scores, *counts]


def _batches(corpus: tuple[str, ...], options: dict[str, Any]) -> Iterator["pa.Table"]:
    from sentsift.selection.inputs import corpus_batches

    return corpus_batches(corpus, ExampleOptions(**options))


def _saved(what: str, out: Path, started: float) -> None:
    say(f"Saved {what} in {out}, after {time.perf_counter() - started:.0f} s.", bold=True)
    say(f"Next: sentsift index INPUT --encoder {out} --out BANK")
