"""The commands that make and measure encoders.

Each command imports what it runs, so that `--help` loads neither NumPy nor a model.
"""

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
from sentsift.encoders.options import DistilOptions, ImportOptions, SaseOptions, VampireOptions
from sentsift.errors import InputError, counted

if TYPE_CHECKING:
    import pyarrow as pa

    from sentsift.corpus.pairs import Pairs
    from sentsift.encoders.protocol import Encoder

SHOWN_TOPICS = 20
TIMED_SAMPLE_ROWS = 20_000
NAME_COLUMNS = 60

out_option = click.option("--out", type=PATH, required=True, metavar="DIR", help="The folder to save the encoder in.")


class EncoderMeasures(BaseModel):
    """What `encoder evaluate` found for one encoder."""

    name: str
    kind: str
    dimensions: int
    pearson: float | None
    spearman: float | None
    rows_a_second: int
    memory_bytes_a_row: int
    disk_bytes_a_row: int
    """Without the row's text."""


class EncoderEvaluation(BaseModel):
    """What `encoder evaluate --json` prints."""

    encoders: list[EncoderMeasures]


@click.group()
def encoder() -> None:
    """Make an encoder for index --encoder, or measure one."""


@encoder.command()
@click.argument("model")
@click.argument("corpus", nargs=-1, metavar="[CORPUS]...")
@out_option
@options_of(DistilOptions)
@options_of(ReadOptions)
def distil(model: str, corpus: tuple[str, ...], out: Path, **flags: Any) -> None:
    """Make a quick token table from a sentence-transformers MODEL, fitted on a CORPUS of files or a bank."""
    from sentsift.encoders.distil.run import distil_table

    started = time.perf_counter()
    options, reading_flags = DistilOptions.split_from(given(flags))
    reading = ExampleOptions(**reading_flags)
    run = distil_table(model, _read_corpus(corpus, reading) if corpus else None, out, options)
    description = f"a table of {run.dimensions} dimensions"
    if run.fitted_rows:
        description += f", fitted on {run.fitted_rows:,} rows,"
    _print_saved(description, out, started)


@encoder.command()
@click.argument("pairs", nargs=-1, required=True, metavar="PAIRS...")
@click.option("--dev", required=True, metavar="STS", help="Pairs with similarity scores, to choose the checkpoint on.")
@out_option
@options_of(SaseOptions)
@options_of(PairOptions)
@json_flag
def sase(pairs: tuple[str, ...], dev: str, out: Path, as_json: bool, **flags: Any) -> None:
    """Train an encoder on PAIRS of paraphrases or translations. The same command resumes it."""
    started = time.perf_counter()
    options, reading_flags = SaseOptions.split_from(given(flags))
    reading = PairOptions(**reading_flags)
    need_pytorch("Training an encoder")
    from sentsift.corpus.io.sources import find_sources
    from sentsift.corpus.pairs import read_pairs
    from sentsift.encoders.folders import check_free
    from sentsift.encoders.sase.training import train_sase
    from sentsift.indexer.storage.bank_encoder import load_encoder

    check_free(out)  # before the pairs are read, which can take long
    dev_pairs = read_pairs(find_sources(dev), reading, scored=True)
    training_pairs = read_pairs(find_sources(pairs), reading)
    init = load_encoder(options.init, device=options.device) if options.init else None
    run = train_sase(training_pairs, dev_pairs, init, out, options)
    if as_json:
        print_json(run)
        return
    left_out = f", leaving out {run.left_out:,} with a text of --dev" if run.left_out else ""
    say(f"Trained on {counted(run.pairs, 'pair')}{left_out}")
    say(f"Pearson on --dev: {run.pearson[0]:.3f} at the start, and at best {_best_score(run.pearson, run.best_step)}")
    _print_saved("that checkpoint", out, started)


@encoder.command()
@click.argument("corpus", nargs=-1, required=True, metavar="CORPUS...")
@out_option
@options_of(VampireOptions)
@options_of(ReadOptions)
@json_flag
def vampire(corpus: tuple[str, ...], out: Path, as_json: bool, **flags: Any) -> None:
    """Train a topic model as an encoder, on a CORPUS of files or a bank. The same command resumes it."""
    started = time.perf_counter()
    options, reading_flags = VampireOptions.split_from(given(flags))
    need_pytorch("Training an encoder")
    from sentsift.encoders.vampire.training import train_vampire

    run = train_vampire(_read_corpus(corpus, ExampleOptions(**reading_flags)), out, options)
    if as_json:
        print_json(run)
        return
    shown_topics = run.topics[:SHOWN_TOPICS]
    say(f"The {len(shown_topics)} most coherent of {len(run.topics)} topics", bold=True)
    for words in shown_topics:
        say("  " + " ".join(words))
    best = _best_score(run.npmi, run.best_step)
    say(f"{counted(run.rows, 'row')}, {counted(run.vocabulary, 'word')}. NPMI at best {best}")
    _print_saved("that checkpoint", out, started)


@encoder.command("import")
@click.argument("archive", metavar="MODEL")
@out_option
@options_of(ImportOptions)
def import_(archive: str, out: Path, **flags: Any) -> None:
    """Read the model.tar.gz of an AllenNLP VAMPIRE, or a sentence-transformers MODEL with the prompts you name."""
    from sentsift.encoders.folders import unfinished_folder
    from sentsift.indexer.storage.bank_encoder import load_encoder

    started = time.perf_counter()
    options = ImportOptions(**given(flags))
    with unfinished_folder(out):
        if options.query_prompt is None and options.passage_prompt is None:
            need_pytorch("Reading an archive")
            from sentsift.encoders.vampire.allennlp import read_archive

            model: Encoder = read_archive(Path(archive), options.mix)
            description = f"a VAMPIRE encoder of {model.dimensions} dimensions"
        else:
            model = load_encoder(archive, query_prompt=options.query_prompt, passage_prompt=options.passage_prompt)
            description = f"{archive} with those prompts"
        model.save(out)
    _print_saved(description, out, started)


@encoder.command()
@click.argument("specs", nargs=-1, required=True, metavar="ENCODER...")
@click.option("--sts", metavar="FILE", help="Pairs with similarity scores, to correlate the cosines with.")
@click.option("--texts", metavar="CORPUS", help="Text to measure the speed on. By default, that of --sts.")
@device_option
@options_of(PairOptions)
@json_flag
def evaluate(
    specs: tuple[str, ...], sts: str | None, texts: str | None, device: Device, as_json: bool, **flags: Any
) -> None:
    """Measure each ENCODER: its STS correlation, sentences a second, and bytes a row in a bank."""
    from sentsift.corpus.io.sources import find_sources
    from sentsift.corpus.pairs import read_pairs
    from sentsift.corpus.text.sample import sampled
    from sentsift.encoders.measures import check_scored

    # One --text-field names the column of --texts. Two name the columns of the pairs.
    corpus_text_field = ()
    if texts and len(flags["text_field"]) == 1:
        corpus_text_field = flags.pop("text_field")
    reading = PairOptions(**given(flags))

    pairs = read_pairs(find_sources(sts), reading, scored=True) if sts else None
    sample = []
    if pairs:
        check_scored(pairs)
        sample = [*pairs.left, *pairs.right]
    if texts:
        corpus_reading = ExampleOptions(encoding=reading.encoding, text_field=corpus_text_field)
        sample = sampled(_read_corpus((texts,), corpus_reading), TIMED_SAMPLE_ROWS)
    if not sample:
        raise InputError("There is no text to measure on. Pass --sts with scored pairs, or --texts with a corpus.")

    measures = [_measure(spec, device, pairs, sample) for spec in specs]
    if as_json:
        print_json(EncoderEvaluation(encoders=measures))
        return
    header = ["Encoder", "Kind", "Pearson", "Spearman", "Sentences/s", "Bytes a row: memory", "disk"]
    print_table(header, [_table_row(one) for one in measures])


def _measure(spec: str, device: Device, pairs: "Pairs | None", sample: list[str]) -> EncoderMeasures:
    from sentsift.encoders.kinds import KINDS
    from sentsift.encoders.measures import correlations, rows_a_second
    from sentsift.indexer.index.quantizer import Coder
    from sentsift.indexer.storage.bank_encoder import load_encoder

    model = load_encoder(spec, device=device)
    agreement = correlations(model, pairs) if pairs else None
    code_bytes = Coder(model.dimensions).code_bytes
    # A bank stores a slow encoder's vectors too, in a byte for each dimension.
    vector_bytes = model.dimensions if KINDS[model.kind].is_slow else 0
    return EncoderMeasures(
        name=spec,
        kind=model.kind,
        dimensions=model.dimensions,
        pearson=agreement.pearson if agreement else None,
        spearman=agreement.spearman if agreement else None,
        rows_a_second=round(rows_a_second(model, sample)),
        memory_bytes_a_row=code_bytes,
        disk_bytes_a_row=code_bytes + vector_bytes,
    )


def _table_row(measures: EncoderMeasures) -> list[str]:
    return [
        fitted(measures.name, NAME_COLUMNS),
        measures.kind,
        "" if measures.pearson is None else f"{measures.pearson:.3f}",
        "" if measures.spearman is None else f"{measures.spearman:.3f}",
        f"{measures.rows_a_second:,}",
        f"{measures.memory_bytes_a_row:,}",
        f"{measures.disk_bytes_a_row:,}",
    ]


def _read_corpus(corpus: tuple[str, ...], reading: ExampleOptions) -> Iterator["pa.Table"]:
    from sentsift.selection.inputs import corpus_batches

    return corpus_batches(corpus, reading)


def _best_score(scores: dict[int, float], best_step: int) -> str:
    return f"{scores[best_step]:.3f} at step {best_step:,} of {max(scores):,}"


def _print_saved(description: str, out: Path, started: float) -> None:
    say(f"Saved {description} in {out}, after {time.perf_counter() - started:.0f} s.", bold=True)
    say(f"Next: sentsift index INPUT --encoder {out} --out BANK")
