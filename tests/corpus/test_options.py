"""The options for reading, and the keywords that stand for them."""

import pytest

from sentsift import InputError
from sentsift.corpus.options import ExampleKeywords, ExampleOptions, ReadKeywords, ReadOptions


@pytest.mark.parametrize(("keywords", "model"), [(ReadKeywords, ReadOptions), (ExampleKeywords, ExampleOptions)])
def test_the_keywords_are_the_models_fields(keywords, model):
    assert set(keywords.__annotations__) == set(model.model_fields)


def test_splitting_keywords_leaves_them_unchanged():
    keywords = {"text_field": "body", "size": 3}
    options, remaining = ReadOptions.split_from(keywords)
    assert options.text_field == ("body",)
    assert remaining == {"size": 3}
    assert keywords == {"text_field": "body", "size": 3}


def test_an_unknown_format_is_refused_with_the_choices():
    with pytest.raises(InputError, match="'text', .*'jsonl', .*'xlsx'"):
        ReadOptions(format="docx")
