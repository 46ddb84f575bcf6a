"""From examples and label names to a project's labels."""

from collections.abc import Mapping

from sentsift.corpus.options import ExclusionOptions
from sentsift.errors import InputError, counted, warn
from sentsift.labelling.models import MATCH, MAX_PROJECT_LABELS, OTHER, LabelledText, Outline, Plan
from sentsift.selection.example import Example
from sentsift.selection.inputs import read_exclusions, read_labelled
from sentsift.selection.label_names import LabelNames
from sentsift.selection.task import redact_examples, redact_texts
from sentsift.selection.training_data import labels_of


def read_plan(examples: object, exclude: object, label_names: object, seed: int, options: Mapping[str, object]) -> Plan:
    """Read the arguments of `Labelling.start`."""
    reading = ExclusionOptions.from_keywords(options)
    rows, class_names = ([], []) if examples is None else read_labelled(examples, reading)
    given = [Example.model_validate(row) for row in rows]
    names = LabelNames.read(label_names, reading.encoding).spelt_like(labels_of(given), class_names)
    plan = Plan.from_keywords(
        {
            "examples": given,
            "label_names": names.descriptions,
            "exclude": read_exclusions(exclude, reading),
            "seed": seed,
        }
    )
    if left_out := len(plan.examples) - len(outline_of(plan).examples):
        warn(f"Left out {counted(left_out, 'example')} with no label. Give all examples a label, or none.", 2)
    return plan


def outline_of(plan: Plan) -> Outline:
    """Examples with no label are of the only label that is named, or else of `MATCH`, unless others have a label."""
    names = {_spelt(label): description for label, description in plan.label_names.items()}
    examples = [Example(text=example.text, label=_spelt(example.label or "")) for example in plan.examples]
    examples = [example for example in examples if example.text.strip()]
    labels = [label for label in dict.fromkeys([*labels_of(examples), *names]) if label and label != OTHER]
    if len(labels) <= 1 and not any(example.label in labels for example in examples):
        examples = [Example(text=row.text, label=row.label or [*labels, MATCH][0]) for row in examples]
        labels = labels or [label for label in labels_of(examples) if label != OTHER]
    if not labels:
        raise InputError('There is nothing to look for. Give examples that are not "other", or --label-names.')
    if len(labels) > MAX_PROJECT_LABELS:
        raise InputError(f"There are {len(labels):,} labels, and a project may have {MAX_PROJECT_LABELS:,}. Join some.")
    labelled = [LabelledText(text=example.text, label=example.label) for example in examples if example.label]
    return Outline(labels=labels, label_names=names, examples=labelled)


def with_names_as_examples(outline: Outline) -> list[Example]:
    """A name is an example of its label if it has a description, or if the label has no other."""
    examples = [Example(text=example.text, label=example.label) for example in outline.examples]
    shown = {OTHER, *labels_of(examples)}
    names = {label: text for label, text in outline.label_names.items() if label and (text or label not in shown)}
    return [*examples, *LabelNames(names).as_examples()]


def redacted(plan: Plan) -> Plan:
    """The plan for a bank that was redacted."""
    changes = {"examples": redact_examples(plan.examples), "exclude": tuple(redact_texts(plan.exclude))}
    return plan.model_copy(update=changes)


def _spelt(label: str) -> str:
    return OTHER if label.strip().casefold() == OTHER else label.strip()
