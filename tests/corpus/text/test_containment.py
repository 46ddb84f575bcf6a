import random
import re

import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st

from sentsift.corpus.text import passages
from sentsift.corpus.text.containment import Containment
from sentsift.corpus.text.letters import shared_words

QUESTION = (
    "Maya's hens lay 1,200 eggs a year. She sells three dozen of them at the market, for $2.50 each. What is left?"
)
INSTRUCTION = "Read the following question with care, think about it step by step, and then give your answer."


def holds(items, *texts):
    return Containment(items).is_quoted_in(texts).tolist()


@pytest.mark.parametrize(
    "change",
    [
        str,
        str.upper,
        lambda text: text.replace(" ", " \n\t "),
        lambda text: re.sub(r"(\W)", r" \1 ", text),
        lambda text: re.sub(r"[^\w ]", "", text),
        lambda text: " ".join(text.replace("three", "3")),
        lambda text: text.replace("three", "3").replace(" ", ""),
        lambda text: text.replace("1,200", "7").replace("three", "twenty-five").replace("2.50", "13"),
        lambda text: text.replace("'", "’").replace(" ", "\N{NO-BREAK SPACE}").replace("M", "Ｍ"),
        lambda text: text.replace("'", "&#39;").replace(". ", ".<br />"),
    ],
)
def test_a_quotation_is_found_however_it_is_written(change):
    assert holds([QUESTION], f"Please help. {change(QUESTION)} Thanks!", "Please help. Thanks!") == [True, False]


WORDS = st.lists(st.sampled_from(["alpha", "bravo"]), max_size=22)


@given(st.lists(WORDS, min_size=1, max_size=3), st.lists(WORDS, max_size=6), st.data())
def test_it_agrees_with_comparing_every_run_of_words(items, texts, data):
    texts = [*texts, items[0][data.draw(st.integers(0, 8)) :] + data.draw(WORDS)]

    def quotes(text, item):
        length = min(len(item), 13)
        runs = (" ".join(item[at : at + length]) for at in range(len(item) - length + 1))
        return length >= 5 and any(run in " ".join(text) for run in runs)

    expected = {(t, i) for t, text in enumerate(texts) for i, item in enumerate(items) if quotes(text, item)}
    containment = Containment(list(map(" ".join, items)), names_items=True)
    written = list(map(" ".join, texts))
    assert {(found.text, found.item) for found in containment.quotations(written)} == expected
    assert containment.is_quoted_in(written).tolist() == [any(t == at for t, _ in expected) for at in range(len(texts))]


def test_a_short_text_must_be_held_whole_and_a_very_short_one_bars_nothing():
    items = ["Who wrote the play called Hamlet?", "#### 5", "A good film.", "1 2 3 4 5 6 7 8 9 10 11 12 13 14"]
    texts = ["So who wrote the play called Hamlet, then?", "Who wrote the play called Lear?", *items[1:]]
    assert holds(items, *(f"Well. {text} Yes." for text in texts)) == [True, False, False, False, False]


def test_a_run_does_not_go_on_into_the_next_text():
    words = toys.WORDS["cook"][:13]
    assert holds([" ".join(words)], " ".join(words[:7]), " ".join(words[7:])) == [False, False]


def test_chinese():
    item = "小明有15个苹果，他把其中的三个送给了妹妹，请问他现在还剩下多少个苹果？"
    quoted = "老师您好：小明有 ８ 个苹果,他把其中的2个送给了妹妹。请帮我算一算。"
    assert holds([item], quoted, "小红买了很多苹果，请问一共多少钱？") == [True, False]


@pytest.mark.parametrize(
    "template",
    [
        INSTRUCTION + "\n{}",
        "Solve the problem that you find below, as briefly as you can: {}",
        "Question: {}\nAnswer:",
        "Take {} and write about it for a reader who has never heard of any such thing in all their life",
    ],
)
@pytest.mark.parametrize("count", [5, 300])
def test_an_instruction_in_many_items_is_no_leak(template, count):
    questions = [f"Cookba {text[:-1]}" for text in toys.sentences("cook", count + 50)]
    items = [template.format(question) for question in questions[:count]]
    assert not any(holds(items, *(template.format(question) for question in questions[count:]), template.format("")))
    assert all(holds(items, *(f"Hello. {item} Bye." for item in items)))
    before_in_its_clause = "Take " if template.startswith("Take") else ""
    assert all(holds(items, *(f"Hello. {before_in_its_clause}{question}? Bye." for question in questions[:count])))


def test_an_item_that_is_given_many_times_is_no_instruction():
    assert holds([QUESTION] * 30 + toys.sentences("cook", 30), QUESTION[:80]) == [True]


def test_worked_sums_must_share_twice_as_much():
    working = (
        "Adding the like terms, we get 4x + 20 = 100 for the first of the boys\nTaking 20 from both sides, 4x = 80"
    )
    ending = " and so the answer to the whole question has been found"
    item = f"How many marbles does each of the two boys have at the end of the day?\n{working}{ending}"
    assert holds([item], working.split("\n")[0], working + ending, item.split("\n")[0]) == [False, True, True]


def test_long_texts_and_many_items(monkeypatch):
    monkeypatch.setattr(passages, "HELD_CHARACTERS", 0)
    items = [f"{INSTRUCTION} {text}" for text in toys.sentences("cook", 4000)]
    filler = toys.sentences("sail", 9000)
    assert holds([*items, " ".join(filler)], " ".join(filler[8000:8003]), INSTRUCTION) == [True, False]
    for seed in range(3):
        at = random.Random(seed).randrange(9000)
        assert holds(items, " ".join(filler), " ".join([*filler[:at], items[at % 4000], *filler[at:]])) == [False, True]


def test_the_shared_words_are_shown_as_the_item_has_them():
    text = "HENS LAY 9 EGGS A YEAR; SHE SELLS 2 DOZEN OF THEM AT THE MARKET today"
    (found,) = Containment([QUESTION], names_items=True).quotations([text])
    expected = "hens lay 1,200 eggs a year. She sells three dozen of them at the market,"
    assert shared_words(QUESTION, found.letters, found.length) == expected
