"""`compare`, which compares students, or with `adapt` compares ways of pretraining a language model further."""

from typing import Any, Unpack

from sentsift.errors import InputError, listed, warn
from sentsift.files import StrPath
from sentsift.selection.selector import Selector
from sentsift.training.course.comparison import course_arms
from sentsift.training.options import TRAIN_RECIPE, ComparisonOptions, StudentComparisonKeywords
from sentsift.training.pretraining.options import AdaptingKeywords, AdaptingOptions
from sentsift.training.selftrain.comparison import compare_students, paper_recipe_arms
from sentsift.training.selftrain.experiment import Experiment
from sentsift.training.students.reports import Comparison

_ONLY_WITH_ADAPT = {*AdaptingOptions.model_fields, "domain", "curated"}


class CompareKeywords(StudentComparisonKeywords, AdaptingKeywords, total=False):
    """Every option of `compare`."""


def compare(
    bank: Selector | StrPath, train: Any, *, test: Any = None, **options: Unpack[CompareKeywords]
) -> Comparison:
    """Find out whether rows of the bank make a better model than random text does.

    One student is trained on the examples alone, on random text, and on each mode's selection. The same call
    resumes an interrupted comparison, unless the teacher is a Python object.

    Args:
        bank: A `Bank`, a `Client`, or the path of a bank.
        train: Labelled examples, given as in `Bank.select`.
        test: Labelled rows to score on. Without them, `train` is cross-validated.
        **options: Those of `sentsift compare`: the options of `self_train`, with `seeds`, `folds`, and any number
            of modes as `mode`. With `recipe="train"`, the models are those of `train`. With `adapt=MODEL`, ways of
            pretraining that model are compared in place of students.

    Returns:
        What `compare --json` prints, as an object. Its `plot(path)` draws it.

    Example:
        >>> comparison = sentsift.compare(
        ...     "bank", "train.jsonl", test="test.jsonl", teacher="ngram", size=50, mode="blend", seeds=1
        ... )
        >>> [arm.name for arm in comparison.arms]
        ['teacher', 'gold only', 'random', 'blend']
    """
    if options.get("adapt"):
        from sentsift.training.pretraining.compare import compare_adapted

        return compare_adapted(bank, train, test, options)
    misplaced = sorted(_ONLY_WITH_ADAPT.intersection(options))
    if misplaced:
        raise InputError(f"These are for comparing adapted models: {listed(misplaced)}. Name the model with --adapt.")
    experiment = Experiment(ComparisonOptions, bank, train, test, options)
    arms_of = course_arms if experiment.options.recipe == TRAIN_RECIPE else paper_recipe_arms
    comparison = compare_students(experiment, arms_of)
    warn(comparison.warnings)
    return comparison
