from itertools import compress

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from toys import examples, sentences

from sentsift.selection.example import Example
from sentsift.selection.folds import NO_FOLD
from sentsift.selection.training_data import labels_of
from sentsift.training.students.splits import folds, sampled


@given(
    st.lists(st.tuples(st.sampled_from("abcdefghAB "), st.sampled_from(["x", "y", "z", None])), min_size=1),
    st.integers(2, 5),
)
def test_every_fold_trains_on_every_label_and_on_no_copy_of_its_rows(rows, count):
    train = [Example(text=text, label=label) for text, label in rows]
    labels = labels_of(train)
    places = folds(train, labels, count, seed=1)
    assert np.array_equal(places == NO_FOLD, folds(train, labels, 2, seed=0) == NO_FOLD)
    for fold in set(places) - {NO_FOLD}:
        kept = list(compress(train, places != fold))
        held = list(compress(train, places == fold))
        assert labels_of(kept) == labels
        assert {row.text.lower() for row in kept}.isdisjoint(row.text.lower() for row in held)


def test_near_copies_share_a_fold():
    texts = sentences("cook", 20)
    train = [
        Example(text=text, label="ab"[n % 2]) for n, text in enumerate([*texts, *(f"So {text}" for text in texts)])
    ]
    places = folds(train, ["a", "b"], 5, seed=0)
    assert places[:20].tolist() == places[20:].tolist()
    assert np.bincount(places).tolist() == [8] * 5


def test_shots_are_a_seeded_sample_of_each_label():
    train = [Example(**row) for row in [*examples("cook", count=30), *examples("sail", count=2)]]
    assert [row.label for row in sampled(train, 3, 0)] == ["cook"] * 3 + ["sail"] * 2
    assert sampled(train, 3, 0) == sampled(train, 3, 0) != sampled(train, 3, 1)
