import pytest

from sentsift.corpus.options import ExampleOptions, SplitOptions
from sentsift.selection.teachers.options import FineTuning, LlmOptions, TeacherKeywords
from sentsift.training.compare import CompareKeywords
from sentsift.training.options import (
    PAPER_OPTIONS,
    REQUEST_OPTIONS,
    ComparisonOptions,
    SelfTrainingKeywords,
    SelfTrainingOptions,
    TrainKeywords,
    TrainOptions,
)
from sentsift.training.pretraining.options import AdaptingOptions

FOR_TEACHERS = {*ExampleOptions.model_fields, *FineTuning.model_fields, *LlmOptions.model_fields, "label_names"}
SHARED = {*FOR_TEACHERS, *SplitOptions.model_fields, *REQUEST_OPTIONS, "exclude"}
ADAPTING = {*AdaptingOptions.model_fields, "domain", "curated"}


@pytest.mark.parametrize(
    ("keywords", "options"),
    [
        (TeacherKeywords, FOR_TEACHERS),
        (TrainKeywords, {*SHARED, *TrainOptions.model_fields} - {"recipe", *PAPER_OPTIONS}),
        (SelfTrainingKeywords, {*SHARED, *SelfTrainingOptions.model_fields}),
        (CompareKeywords, {*SHARED, *ComparisonOptions.model_fields, *ADAPTING}),
    ],
)
def test_the_typed_keywords_are_the_options(keywords, options):
    assert keywords.__optional_keys__ == options


@pytest.mark.parametrize(
    ("given", "keep", "pool"),
    [
        ({}, "all", None),
        ({"min_confidence": 0}, "confident", None),
        ({"pool": 3}, "confident", 3),
        ({"recipe": "few-shot"}, "confident", 4),
        ({"recipe": "few-shot", "keep": "all"}, "all", None),
    ],
)
def test_a_recipe_fills_in_a_keep_rule_and_a_pool_that_agree(given, keep, pool):
    options = SelfTrainingOptions(**given).with_defaults()
    assert (options.keep, options.pool) == (keep, pool)
