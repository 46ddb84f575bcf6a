import pytest

from sentsift.indexer.options import BuildKeywords, BuildOptions, ReindexKeywords, ReindexOptions


@pytest.mark.parametrize(("keywords", "model"), [(BuildKeywords, BuildOptions), (ReindexKeywords, ReindexOptions)])
def test_the_typed_keywords_are_the_models_fields(keywords, model):
    assert set(keywords.__annotations__) == set(model.model_fields)
