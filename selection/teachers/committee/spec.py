"""Who sits on a committee, by the texts' language and by what is installed."""

from functools import partial
from pathlib import Path

import numpy as np

from sentsift.arrays import Ints
from sentsift.corpus.text.scripts import needs_multilingual
from sentsift.devices import has_pytorch
from sentsift.encoders import options as model_names
from sentsift.errors import InputError
from sentsift.selection.folds import NO_FOLD, folds_of
from sentsift.selection.label_names import LabelNames
from sentsift.selection.quotas import NO_LABEL
from sentsift.selection.teachers.base import TeacherContext, TeacherSpec
from sentsift.selection.teachers.committee.committee import Committee
from sentsift.selection.teachers.committee.members import CrossValidatedMember, HeadMember, Member, Openings
from sentsift.selection.teachers.compact import AveragingSpec
from sentsift.selection.teachers.ngram import NgramSpec
from sentsift.selection.teachers.remembered import RememberedTeacher
from sentsift.selection.teachers.vectors import SentenceVectors
from sentsift.selection.training_data import TrainingData

KIND = "committee"
FOLDS = 3
MAX_EXAMPLES = 50_000


class CommitteeSpec(TeacherSpec):
    needs_examples = True

    def prepare(self, context: TeacherContext) -> None:
        super().prepare(context)
        for model in _encoders(context.multilingual, quick=False):
            SentenceVectors(model, context.device).download()

    def stamp(self) -> list[object]:
        return [self.name, _can_run_transformers()]

    def build(self, context: TeacherContext) -> Committee:
        return make_committee(context, quick=False)


def make_committee(context: TeacherContext, quick: bool) -> Committee:
    """Fit and weigh the members. A `quick` committee has no large encoder, and fine-tunes nothing."""
    data = context.training_data()
    folds = committee_folds(context)
    # Names may well be in English where the texts are not, so with nothing else to go by, the bank decides.
    has_only_names = bool((folds == NO_FOLD).all())
    multilingual = needs_multilingual(data.texts, context.multilingual) or (has_only_names and context.multilingual)
    members: list[Member] = []
    encoders = [SentenceVectors(model, context.device) for model in _encoders(multilingual, quick)]
    for vectors in encoders:
        members += _heads_on(vectors, data)
        if has_only_names:  # With nothing to hold out, no member could earn a weight beside the first.
            return Committee.weighed(KIND, data, folds, members)
    members.append(CrossValidatedMember.fit("n-grams", NgramSpec("ngram").make, context, folds))
    if _can_run_transformers() and not quick:
        fine_tuned = partial(RememberedTeacher, AveragingSpec.of_minilm(multilingual))
        members.append(CrossValidatedMember.fit("fine-tuned MiniLM", fine_tuned, context, folds))
    return Committee.weighed(KIND, data, folds, members)


def make_lone_head(name: str, vectors: SentenceVectors, context: TeacherContext) -> Committee:
    """A committee of one encoder, which still has honest probabilities, and spreads labels where that helps."""
    data = context.training_data()
    folds = committee_folds(context)
    vectors.check_script(data.texts)
    return Committee.weighed(name, data, folds, _heads_on(vectors, data))


def _heads_on(vectors: SentenceVectors, data: TrainingData) -> list[Member]:
    name = Path(vectors.model).name
    heads: list[Member] = [HeadMember.fit(name, vectors, data)]
    if vectors.has_openings:
        heads.append(HeadMember.fit(f"{name} on openings", Openings(vectors), data))
    return heads


def _encoders(multilingual: bool, quick: bool) -> list[str]:
    """The models that get a head, with the strongest first."""
    if not _can_run_transformers():
        return [] if multilingual else [model_names.MINILM]
    if multilingual:
        return [model_names.MULTILINGUAL] if quick else [model_names.MULTILINGUAL_BASE, model_names.MULTILINGUAL]
    return [model_names.E5_SMALL if quick else model_names.E5_BASE, model_names.MINILM]


def _can_run_transformers() -> bool:
    return has_pytorch("sentence_transformers")


def check_example_count(count: int) -> None:
    if count > MAX_EXAMPLES:
        raise InputError(
            f"There are {count:,} examples, and a committee and train take at most {MAX_EXAMPLES:,}. "
            "Pass --shots or a part of them. With so many, self-train --rounds 0 may be all that you need."
        )


def committee_folds(context: TeacherContext) -> Ints:
    """The fold of each row of the training data. A label's name is no fair test, so it is never held out."""
    data = context.training_data()
    check_example_count(len(data))
    names = {example.text for example in LabelNames(context.descriptions).as_examples()}
    labels = np.where([text in names for text in data.texts], NO_LABEL, data.targets.argmax(axis=1))
    return folds_of(data.texts, labels, FOLDS, context.seed)
