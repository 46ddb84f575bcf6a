"""Marks, and the mode auto."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st

from sentsift import InputError, Request, Selection, SentsiftWarning
from sentsift.selection.retrieval.perplexity import UNSEEN_WORDS, equal_samples, perplexity

MIXED = [row["text"] for row in toys.examples("cook", "sail")]
MODES = ["blend", "per-sentence", "label-average", "all-average"]


@pytest.mark.parametrize("mode", MODES)
def test_marks_move_every_mode_towards_and_away(bank, encoder, mode):
    examples, marks = [(text, "one") for text in MIXED], toys.sentences("sail", 10, "marks")
    direction = toys.vectors(encoder, marks).mean(axis=0)
    away, plain, towards = (
        (toys.vectors(encoder, toys.texts(bank.select(examples, 1000, mode=mode, **given))) @ direction).mean()
        for given in ({"unlike": marks}, {}, {"like": marks})
    )
    assert away < plain < towards


def test_a_bad_row_does_not_come_back_and_replay_keeps_the_marks(bank, bank_path, tmp_path):
    good, *bad = toys.texts(bank.select(MIXED, 4))
    examples = toys.write_lines(tmp_path / "examples.txt", MIXED)
    marks = ["--like", good, *(part for text in bad for part in ("--unlike", text))]
    toys.run("select", bank_path, examples, "--size", 20_000, *marks, "--out", tmp_path / "out.parquet")
    again = Selection.replay(tmp_path / "out.parquet")
    assert (again.request.like, again.request.unlike) == ((good,), tuple(bad))
    assert good in toys.texts(again)
    assert set(bad).isdisjoint(toys.texts(again))


def test_marks_that_cannot_be_used(bank):
    with pytest.warns(SentsiftWarning, match="Ignored 2 sentences"):
        assert toys.ids(bank.select(MIXED, 50, like=["", "qqq"], mode="all-average")) == toys.ids(
            bank.select(MIXED, 50, mode="all-average")
        )
    with pytest.raises(InputError, match="both --like and --unlike"):
        Request(examples=MIXED, size=1, like="a film", unlike=["a film"])


def test_auto_gives_the_rows_of_the_mode_that_fits_best(bank):
    examples = toys.examples("cook", "sail", count=30)
    selection = bank.select(examples, 500, mode="auto")
    choice = selection.summary.auto
    assert choice.held_back == 20
    assert choice.mode == selection.summary.mode == min(MODES, key=choice.perplexities.get)
    assert choice.perplexities[choice.mode] < 0.8 * choice.perplexities["random"]
    assert choice.reason.startswith(f"Chose {choice.mode}: ")
    assert selection.table.equals(bank.select(examples, 500, mode=choice.mode).table)


def test_auto_tries_only_what_applies(bank):
    assert "label-average" not in bank.select(MIXED, 50, mode="auto").summary.auto.perplexities
    equal = bank.select(toys.examples("cook", "sail"), 50, mode="auto", shares="equal").summary
    assert "all-average" not in equal.auto.perplexities
    assert bank.select(MIXED[:3], 50, mode="auto").summary.auto.reason.startswith("Took blend, the default, since")
    with pytest.raises(InputError, match="Pass --size"):
        bank.select(MIXED, neighbours=3, mode="auto")


corpora = st.lists(st.lists(st.sampled_from("abcde"), min_size=1, max_size=5).map(" ".join), min_size=1, max_size=8)


@given(corpora, corpora)
def test_perplexity_is_that_of_a_plain_bigram_model(texts, unseen):
    def pairs(corpus):
        return [pair for text in corpus for pair in pairwise(["$", *text.split(), "$"])]

    seen, words = Counter(pairs(texts)), Counter(word for _, word in pairs(texts))

    def chance(before, word):
        alone = (max(words[word] - 0.75, 0) + 0.75 * len(words) / UNSEEN_WORDS) / words.total()
        after = [count for (first, _), count in seen.items() if first == before]
        return (max(seen[before, word] - 0.75, 0) + 0.75 * len(after) * alone) / sum(after) if after else alone

    (sample,), target = equal_samples([texts], unseen)
    wanted = math.exp(-np.mean([math.log(chance(*pair)) for pair in pairs(unseen)]))
    assert perplexity(sample, target) == pytest.approx(wanted)


def test_a_version_3_manifest_replays(tmp_path):
    samples = toys.ROOT / "tests/samples/selection-v3"
    selection = Selection.replay(samples / "marked.jsonl")
    selection.write(tmp_path / "again.jsonl")
    assert (tmp_path / "again.jsonl").read_bytes() == (samples / "marked.jsonl").read_bytes()
    assert (selection.request.mode, selection.request.unlike) == ("auto", ("Do not do it.",))
