from typing import get_args

from sentsift.corpus.options import ExclusionOptions
from sentsift.training.pretraining.objectives import OBJECTIVES, ObjectiveName
from sentsift.training.pretraining.options import (
    AdaptingKeywords,
    AdaptingOptions,
    PretrainingKeywords,
    PretrainingOptions,
)
from sentsift.training.pretraining.recipes import RECIPES, RecipeName


def test_the_typed_keywords_are_the_options():
    assert set(PretrainingKeywords.__annotations__) == {
        *PretrainingOptions.model_fields,
        *ExclusionOptions.model_fields,
    }
    assert set(AdaptingKeywords.__annotations__) == {*AdaptingOptions.model_fields, "domain", "curated"}


def test_every_name_that_an_option_takes_is_in_its_table():
    assert set(OBJECTIVES) == set(get_args(ObjectiveName))
    assert set(RECIPES) == {None, *get_args(RecipeName)}
