"""The lazy table behind the seams."""

import json

import pytest

from sentsift import InputError
from sentsift.registry import Registry

PARSERS = Registry("parser", {"json": "json:loads", "absent": "no_such_module:parse"})


def test_only_the_implementation_that_is_asked_for_is_imported():
    assert list(PARSERS) == ["json", "absent"]
    assert "absent" in PARSERS
    assert PARSERS["json"] is json.loads
    with pytest.raises(ModuleNotFoundError):
        PARSERS["absent"]


def test_an_unknown_name_is_told_the_choices():
    assert "yaml" not in PARSERS
    with pytest.raises(InputError, match='There is no parser "yaml". Choose one of: json, absent.'):
        PARSERS["yaml"]
