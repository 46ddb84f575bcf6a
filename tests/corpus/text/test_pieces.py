"""A text that is hashed a piece at a time has the keys that it has when it is hashed whole."""

import random

import pytest

from sentsift.corpus.text.copies import copy_keys
from sentsift.corpus.text.words import FoldedTexts, word_counts


def made_of(parts, count):
    return "".join(random.Random(0).choices(parts, k=count))


LONG_TEXTS = {
    "English": made_of(["The ", "film ", "isn't ", "GOOD, ", "ﬁne.\n", "Straße ", "7 "], 90_000),
    "Chinese": made_of("房间很干净，。", 450_000),
    "Thai": made_of(["อาหาร", "อร่อย", "มาก ", "ไม่"], 60_000),
    "only signs": made_of(["!", "? ", "…"], 350_000),
    "a piece of signs": "one two three " + "! " * 250_000 + "four five six",
    "few words": "one two" + " " * 300_000 + "three",
}


@pytest.mark.parametrize("name", LONG_TEXTS)
def test_the_keys_of_a_long_text(name):
    texts = ["A short text of six words.", LONG_TEXTS[name], "And another one that comes after it.", LONG_TEXTS[name]]
    expected = FoldedTexts(texts).copy_keys()
    keys = copy_keys(texts)
    assert keys.words.tolist() == word_counts(texts).tolist() == expected.words.tolist()
    assert keys.whole.tolist() == expected.whole.tolist()
    for place in range(len(texts)):
        assert set(keys.near[keys.near_text == place].tolist()) == set(
            expected.near[expected.near_text == place].tolist()
        )
