import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentsift.corpus.text.copies import copy_keys
from sentsift.corpus.text.ngrams import Ngrams
from sentsift.corpus.text.words import word_counts


def relation(one, other):
    keys = copy_keys([one, "something in between", other])
    if keys.whole[0] == keys.whole[2]:
        return "copy"
    shared = set(keys.near[keys.near_text == 0]) & set(keys.near[keys.near_text == 2])
    return "near" if shared else "apart"


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("It's a good film.", "it 's  a GOOD film", "copy"),
        ("I don't know", "I do n't know !", "copy"),
        ("Straße ﬁlm ２", "STRASSE film 2", "copy"),
        ("café", "cafe\u0301", "copy"),
        ("很好吃，很快。", "很好吃 很快!", "copy"),
        ("!!!", " ! ! ! ", "copy"),
        ("!!!", "???", "apart"),
        ("❤️", "☺️", "apart"),
        ("कि", "का", "apart"),
        ("one two three four five six", "one two three four five ten", "near"),
        ("one two three four five six", "zero one two three four five six", "near"),
        ("It's one two three four five six", "it 's one two three ten five six", "near"),
        ("I don't like this film at all", "I really like this film at all", "near"),
        ("one,two three four five six", "one, ten three four five six", "near"),
        ("送餐很快味道好", "送餐很慢味道好", "near"),
        ("送餐很快味道好", "送餐很慢味道差", "apart"),
        ("one two three four five", "one two three four ten", "apart"),
        ("one two three four five", "one two three four five six", "apart"),
        ("one two three four five six", "one ten three four nine six", "apart"),
        ("see a.b/c/d/e/f/g", "see u.v/w/x/y/z/q", "apart"),
    ],
)
def test_copies_and_near_copies(one, other, expected):
    assert relation(one, other) == expected


word_lists = st.lists(st.sampled_from(["ab", "cd"]), min_size=4, max_size=8)


@given(word_lists, word_lists)
def test_the_hashes_agree_with_the_definition(one, other):
    def variants(words):
        shorter = ["".join(words[:at] + words[at + 1 :]) for at in range(len(words))]
        return {"".join(words), *shorter} if len(words) >= 6 else set()

    if one == other:
        expected = "copy"
    elif variants(one) & variants(other):
        expected = "near"
    else:
        expected = "apart"
    assert relation(" ".join(one), " ".join(other)) == expected


@given(st.lists(st.text(), max_size=5), st.text())
def test_a_texts_keys_do_not_depend_on_its_batch(others, text):
    alone = copy_keys([text])
    beside = copy_keys([*others, text])
    assert (alone.whole[0], alone.words[0]) == (beside.whole[-1], beside.words[-1])
    assert sorted(alone.near) == sorted(beside.near[beside.near_text == len(others)])


def test_word_counts():
    assert word_counts(["", "Don't stop!", "iPhone 很好", "..."]).tolist() == [0, 3, 3, 0]


def test_ngrams_are_the_distinct_tokens_and_pairs():
    texts = ["The cat, the cat?", "dog"]
    tokens = [[*re.findall(r"\w+|\S", text.lower()), "end"] for text in texts]
    expected = [len(set(row)) + len(set(zip(["end", *row], row, strict=False))) for row in tokens]
    ngrams = Ngrams.of(texts)
    assert (ngrams.distinct.tolist(), ngrams.tokens.tolist()) == (expected, [7, 2])
