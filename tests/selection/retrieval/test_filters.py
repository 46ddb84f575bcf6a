"""The filters, and that a selection has exactly its size in spite of them."""

import re
import warnings
from itertools import combinations, product
from pathlib import Path

import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st
from toys import examples, ids, sentences, texts

from sentsift import Bank
from sentsift.selection.modes.table import BASELINE_MODE, SEARCHING_MODES

EVERY_MODE = [*SEARCHING_MODES, BASELINE_MODE]
TASK = examples("cook")


def words(text):
    return tuple(re.findall(r"\w+", text.lower()))


def near_forms(text):
    """The words of a text that has six or more, whole and with each word left out."""
    whole = words(text)
    if len(whole) < 6:
        return set()
    return {whole, *(whole[:place] + whole[place + 1 :] for place in range(len(whole)))}


def alike(one, other):
    """The definition of a copy or near-copy, for texts whose words are all of one length."""
    return words(one) == words(other) or not near_forms(one).isdisjoint(near_forms(other))


@pytest.mark.parametrize("mode", EVERY_MODE)
def test_exactly_n_rows_when_filters_reject_95_percent_of_the_nearest(bank, corpus_texts, mode):
    excluded = [text for place, text in enumerate(corpus_texts) if place % 20]
    selection = bank.select(TASK, 1000, mode=mode, exclude=excluded)
    assert len(set(ids(selection))) == 1000
    assert all(row % 20 == 0 for row in ids(selection))
    assert selection.summary.removed["excluded"] > 17_000


def test_the_summary_counts_what_each_filter_took_from_the_best_rows(bank, corpus_texts):
    plain = texts(bank.select(TASK, 500, mode="all-average", exact=True))
    selection = bank.select(TASK, 100, mode="all-average", exact=True, min_words=9, max_words=11)
    fitting = [text for text in plain if 9 <= len(words(text)) <= 11][:100]
    assert texts(selection) == fitting
    assert selection.summary.removed["length"] == plain.index(fitting[-1]) + 1 - 100


@pytest.mark.parametrize("stores_lengths", [True, False])
def test_a_narrow_range_of_lengths_acts_before_the_search(bank, corpus_texts, monkeypatch, stores_lengths):
    if not stores_lengths:
        monkeypatch.setattr("sentsift.indexer.storage.textfile.TextFile.word_counts", lambda _: None)
    plain = texts(bank.select(TASK, 900, mode="all-average", exact=True))
    selection = bank.select(TASK, 100, mode="all-average", exact=True, min_words=10, max_words=10)
    fitting = [text for text in plain if len(words(text)) == 10][:100]
    assert texts(selection) == fitting
    of_the_bank = sum(len(words(text)) != 10 for text in corpus_texts)
    of_the_best_rows = plain.index(fitting[-1]) + 1 - 100
    assert selection.summary.removed["length"] == (of_the_bank if stores_lengths else of_the_best_rows)


@pytest.mark.parametrize("through", ["exclude", "examples"])
def test_a_test_sentence_in_any_guise_is_excluded(bank_of, through):
    test = "It's a good film, not a bad one."
    guises = [test, test.upper(), "it 's a good film , not a bad one .", "Its a  good film not a bad one!!"]
    guises += [
        "It's a good film, not a good one.",
        "It's a good film, not a bad",
        "it 's a good film , not the a bad one",
    ]
    bank = bank_of([*guises, "It's a bad film, not a good one."])
    asked = {"examples": [test]} if through == "examples" else {"examples": TASK, "exclude": [test]}
    with pytest.warns(UserWarning, match="Only 1 of"):
        selection = bank.select(size=8, **asked)
    assert ids(selection) == [7]
    assert selection.summary.removed["excluded" if through == "exclude" else "examples"] == 7


@pytest.mark.parametrize(
    "test",
    [
        "The film -LRB- a good one -RRB- is n't bad",
        "The film, a good one, isn #39;t bad &amp; &quot;",
        "One two three four five six seven. The film (a good one) isn't bad. It is.",
        "One two three four five six seven\nThe film (a good one) isn't bad",
    ],
)
def test_escaped_and_longer_test_texts_bar_their_sentences(bank_of, test):
    bank = bank_of(["The film (a good one) isn't bad.", "It is."])
    with pytest.warns(UserWarning, match="Only 1 of"):
        assert texts(bank.select(TASK, 2, exclude=[test])) == ["It is."]


def test_an_added_example_may_not_hold_an_excluded_sentence(bank):
    task = ["The film is good. It was not bad.", "The film is bad."]
    assert texts(bank.select(task, 1, with_examples=True, exclude=["it was not bad"]))[:-1] == task[1:]


@pytest.mark.parametrize(("dedupe", "rows"), [("near-copies", 2), ("copies", 3), ("off", 4)])
def test_dedupe_levels(bank_of, dedupe, rows):
    bank = bank_of(
        ["one two three four five six", "One, two, three, four, five, six!", "one two three four five ten", "a film"]
    )
    with pytest.warns(UserWarning, match=f"Only {rows} of"):
        assert len(bank.select(TASK, 9, dedupe=dedupe)) == rows


def test_a_row_is_dropped_only_for_a_row_that_is_kept(bank_of):
    seven_choices = [toys.WORDS["cook"][start : start + 2] for start in range(0, 14, 2)]
    bank = bank_of([" ".join(chosen) for chosen in product(*seven_choices)])
    kept = []
    for text in texts(bank.select(TASK, 128, mode="all-average", dedupe="off")):
        if not any(alike(text, other) for other in kept):
            kept.append(text)
    assert texts(bank.select(TASK, len(kept), mode="all-average")) == kept


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"source": "farm"}, {"farm"}),
        ({"source": ["farm.txt", "*/sail.*"]}, {"farm", "sail"}),
        ({"source": "co*", "skip_source": "cook"}, {"code"}),
    ],
)
def test_sources(bank, options, expected):
    selection = bank.select(TASK, 500, **options)
    assert len(selection) == 500
    assert {Path(source).stem for source in selection.table["source"].to_pylist()} == expected
    assert selection.summary.removed["source"] == 24_000 - 6000 * len(expected)


def test_kept_fields_are_exported_and_filter_with_exactly_n(tmp_path, bank_of):
    rows = [
        {"text": t, "year": 2000 + n % 20, "label": "x", "source": "web"} for n, t in enumerate(sentences("cook", 2000))
    ]
    bank_of(rows, keep_field=["year", "label", "source"], shard_rows=700)
    with pytest.warns(UserWarning, match="lack fields"):
        bank = Bank.from_texts(sentences("cook", 500, seed=1), tmp_path / "bank-0", append=True)
    selection = bank.select(TASK, 150, where=["year>=2018", "source=web"])
    assert selection.table.schema.names[4:] == ["source", "line", "year", "input_label", "input_source"]
    assert [row["year"] for row in selection.table.to_pylist()] == [str(2000 + row % 20) for row in ids(selection)]
    assert (len(selection), set(selection.table["year"].to_pylist())) == (150, {"2018", "2019"})
    assert selection.summary.removed["where"] == 2300


def test_redaction_covers_examples_exclusions_and_the_manifest(tmp_path, bank_of):
    bank = bank_of(["The film: a@example.com or 415-555-0132", "Not good, b@example.com"], redact=True)
    selection = bank.select(["It is c@example.com"], 1, exclude=["the film z@example.org or (212) 555-0199"])
    assert texts(selection) == ["Not good, [EMAIL]"]
    assert "@" not in selection.write(tmp_path / "out.txt").read_text()


short_texts = st.lists(st.sampled_from(["cookba", "cookbe", "Sailba"]), min_size=1, max_size=7).map(" ".join)


@given(
    st.lists(short_texts, min_size=1, max_size=60),
    st.lists(st.tuples(short_texts, st.sampled_from("ab")), min_size=1, max_size=4),
    st.lists(short_texts, max_size=5),
    st.integers(1, 30),
    st.sampled_from(EVERY_MODE),
)
def test_exactly_n_none_twice_none_excluded(tmp_path_factory, encoder, rows, task, excluded, size, mode):
    bank = Bank.from_texts(rows, tmp_path_factory.mktemp("bank"), encoder=encoder, shard_rows=16)
    with warnings.catch_warnings(action="ignore"):
        selection = bank.select(task, size, mode=mode, exclude=excluded)
    chosen = texts(selection)
    barred = excluded + [text for text, _ in task]
    assert not any(alike(*pair) for pair in [*combinations(chosen, 2), *product(chosen, barred)])
    assert (len(chosen) == size) == (selection.summary.shortfall is None)
    assert len(chosen) <= size
    if len(chosen) < size:
        assert all(any(alike(row, other) for other in chosen + barred) for row in rows)
        assert len(chosen) + sum(selection.summary.removed.values()) == len(bank)


def test_a_selection_is_the_same_when_its_keys_and_words_lie_on_disk(bank_of, monkeypatch):
    rows = toys.sentences("cook", 3000)
    bank = bank_of([*rows, *(f"{row} Good." for row in rows[::3])])
    held = bank.select(toys.examples("cook"), 1400)
    for module in "scratch", "selection.retrieval.near_copies":
        monkeypatch.setattr(f"sentsift.{module}.HELD_BYTES", 1000)
    monkeypatch.setattr("sentsift.selection.retrieval.merged_hits.CHUNK", 999)
    filed = bank.select(toys.examples("cook"), 1400)
    assert held.summary.removed["near_copies"] > 100
    assert (filed.table, filed.summary) == (held.table, held.summary)
