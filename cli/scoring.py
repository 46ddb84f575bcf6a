"""The command that answers multiple-choice questions."""

from pathlib import Path
from typing import Any

import click

import sentsift
from sentsift.cli.banks import json_flag
from sentsift.cli.options import PATH, given, options_of
from sentsift.cli.output import print_json, say
from sentsift.cli.selections import check_out
from sentsift.corpus.options import ExampleOptions
from sentsift.errors import counted
from sentsift.training.scoring.options import ScoringOptions
from sentsift.training.scoring.summary import ScoreSummary

_PROBE_CONCLUSIONS = {
    True: "The choices give the answers away: a model can do well here without reading the premise.",
    False: "That is not far above chance: to this model, the choices do not give the answers away.",
    None: "These are too few questions to tell whether the choices give the answers away.",
}


@click.command()
@click.argument("file")
@click.option("--model", required=True, metavar="NAME", help="A masked language model, by name or folder.")
@click.option("--out", type=PATH, metavar="FILE", help="The rows with their scores, as .jsonl, .parquet or .csv.")
@click.option("--train", metavar="FILE", help="Labelled questions to fine-tune on first, with the margin loss.")
@click.option("--save", type=PATH, metavar="DIR", help="A new folder for the model that --train made.")
@options_of(ScoringOptions)
@options_of(ExampleOptions)
@json_flag
def score(file: str, model: str, out: Path | None, train: str | None, as_json: bool, **options: Any) -> None:
    """Answer the multiple-choice questions of a FILE with a masked language model, and no new head."""
    from sentsift.corpus.io.sources import find_sources
    from sentsift.training.scoring.result import check_scores_format

    question_sources = find_sources(file)
    training_sources = find_sources(train) if train else None
    if out:
        check_scores_format(out)
        inputs = question_sources + (training_sources or [])
        check_out(out, [source.path for source in inputs])
    scored = sentsift.score(question_sources, model, train=training_sources, **given(options))
    if out:
        scored.write(out)
    if as_json:
        print_json(scored.summary)
    else:
        _print_summary(scored.summary, out)


def _print_summary(summary: ScoreSummary, out: Path | None) -> None:
    is_probe = summary.template is None
    training = f"fine-tuned on {counted(summary.trained_on, 'question')}" if summary.trained_on else "zero-shot"
    say(f"Scored {counted(summary.rows, 'question')} with {summary.model}, {training}.", bold=True)
    passages = "The choices alone" if is_probe else f"Template {summary.template}, {summary.target} target"
    say(f"{passages}, runs of up to {counted(summary.ngrams, 'word')}.")
    if summary.interval:
        low, high = summary.interval
        accuracy = f"Accuracy {summary.accuracy:.1%} on {summary.labelled:,} ({low:.1%} to {high:.1%})"
        say(f"{accuracy}; chance is {summary.chance:.1%}.")
    if summary.head_accuracy is not None:
        say(f"A classifier head, trained alike, has {summary.head_accuracy:.1%}. Both are of one seed.")
    if not summary.labelled:
        say("No row has a label, so there is no accuracy. If they do, name the column with --label-field.")
    if is_probe:
        say(_PROBE_CONCLUSIONS[summary.gives_away], bold=True)
    say(f"Wrote {out}" if out else "For each row's scores, add --out FILE")
