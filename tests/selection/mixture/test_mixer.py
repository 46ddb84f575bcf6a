"""Budgets of tokens, stated shares, caps and random rows."""

from collections import Counter

import datasets
import numpy as np
import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st
from toys import chats, examples, sentences, texts
from transformers import AutoTokenizer

from sentsift import InputError, Selection, SentsiftWarning
from sentsift.selection.mixture.ledger import Ledger, Weighed
from sentsift.selection.modes.table import MODES
from sentsift.selection.picks import Picks


def tokens_of(rows, model):
    """Each text's own, and one for its end."""
    return np.array([len(ids) + 1 for ids in AutoTokenizer.from_pretrained(model)(rows)["input_ids"]])


@pytest.mark.parametrize("mode", list(MODES))
def test_a_budget_is_met_to_a_thousandth(bank, chat_model, mode):
    selection = bank.select(examples("cook", "sail"), tokens=30_000, tokenizer=chat_model, mode=mode)
    total = tokens_of(texts(selection), chat_model).sum()
    assert 29_970 <= total <= 30_000
    assert (selection.summary.mixture.total.tokens, selection.summary.shortfall) == (total, None)
    assert len(set(toys.ids(selection))) == len(selection)


@pytest.mark.parametrize(("written", "mode"), [(str.lower, "blend"), (str.title, "auto")])
def test_a_budget_goes_to_rows_that_are_written_as_the_examples_are(bank_of, byte_encoder, written, mode):
    rows = [(str.lower, str.title)[place % 2](text) for place, text in enumerate(sentences("cook", 2000))]
    task = list(map(written, sentences("cook", 40, "examples")))
    never_fits = " ".join(sentences("cook", 5000, "long"))
    bank = bank_of([never_fits, *rows, *sentences("sail", 2000)])
    chosen = texts(bank.select(task, tokens=10_000, tokenizer=f"{byte_encoder}/tokenizer.json", mode=mode))
    assert np.mean([text == written(text) for text in chosen]) > 0.95


def test_shares_are_of_tokens(bank_of, chat_model):
    long_rows = [" ".join(sentences("cook", 4, seed)) for seed in range(400)]
    bank = bank_of([*long_rows, *sentences("sail", 2000)])
    selection = bank.select(examples("cook", "sail"), tokens=10_000, tokenizer=chat_model, share={"cook": 0.25})
    tokens = tokens_of(texts(selection), chat_model)
    is_cook = np.array(selection.table["query_label"]) == "cook"
    assert tokens[is_cook].sum() == pytest.approx(2500, abs=60)
    cook = selection.summary.mixture.labels["cook"]
    assert (cook.rows, cook.tokens) == (is_cook.sum(), tokens[is_cook].sum())


def test_a_row_longer_than_the_budget_is_passed_over(bank_of, chat_model):
    task = examples("cook")
    bank = bank_of([" ".join(row["text"] for row in task * 20), *sentences("cook", 1000)])
    selection = bank.select(task, tokens=2000, tokenizer=chat_model, exclude_examples=False)
    assert 0 not in toys.ids(selection)
    assert 1980 < selection.summary.mixture.total.tokens <= 2000


def test_a_budget_that_cannot_be_met_says_why(bank, bank_of, chat_model):
    with pytest.warns(SentsiftWarning, match="Only 0 of 3 tokens: no further candidate is short enough"):
        assert len(bank.select(examples("cook"), tokens=3, tokenizer=chat_model)) == 0
    with pytest.warns(SentsiftWarning, match="of 9,000 tokens: the bank is used up"):
        assert len(bank_of(sentences("cook", 90)).select(examples("cook"), tokens=9000, tokenizer=chat_model)) == 90


def as_completion(record):
    return {"prompt": record["messages"][0]["content"] + " ", "completion": record["messages"][1]["content"]}


def as_sharegpt(record):
    speakers = {"user": "human", "assistant": "gpt"}
    return {
        "conversations": [{"from": speakers[turn["role"]], "value": turn["content"]} for turn in record["messages"]]
    }


def as_document(record):
    return {"id": record["id"], "text": record["messages"][1]["content"]}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("reshape", [dict, as_completion, as_sharegpt, as_document])
def test_trl_counts_the_same_tokens_and_trains_on_the_file(bank_of, chat_model, tmp_path, reshape):
    from trl import SFTConfig, SFTTrainer

    bank = bank_of(list(map(reshape, chats("cook", 200))), records=True)
    selection = bank.select(examples("cook"), tokens=1000, tokenizer=chat_model, records=True)
    selection.write(tmp_path / "out.jsonl")
    data = datasets.load_dataset("json", data_files=str(tmp_path / "out.jsonl"), cache_dir=tmp_path, split="train")
    settings = SFTConfig(
        tmp_path / "model", max_steps=1, use_cpu=True, bf16=False, report_to="none", save_strategy="no"
    )
    trainer = SFTTrainer(chat_model, settings, train_dataset=data)
    assert sum(map(len, trainer.train_dataset["input_ids"])) == selection.summary.mixture.total.tokens
    assert trainer.train().training_loss > 0


def test_a_pair_is_counted_as_a_chat_and_content_in_parts_as_its_text(bank_of, chat_model):
    records = [{"question": "Cookba", "answer": "Cookde"}, toys.chat([{"type": "text", "text": "Cookfi"}], "Cookgo")]
    selection = bank_of(records, records=True).select(["Cookku"], tokens=16, tokenizer=chat_model, records=True)
    assert len(selection) == 2  # Each turn has two special tokens, a role and a word.


def test_files_of_examples_stand_for_labels(bank_path, tmp_path, command):
    files = [toys.write_lines(tmp_path / f"{topic}.txt", sentences(topic, 9, 1)) for topic in ("cook", "sail", "farm")]
    shares = ["--share", "cook=50%", "--share", "sail.txt=0.3", "--random-share", "0.2"]
    printed = command("select", bank_path, *files, "--size", 500, *shares, "--out", tmp_path / "out.jsonl").stdout
    rows = toys.read_jsonl(tmp_path / "out.jsonl")
    labels = Counter(row["query_label"] for row in rows)
    assert labels == {"cook": 200, "sail.txt": 120, str(files[2]): 80, None: 100}
    assert all(row["source"].endswith("cook.txt") for row in rows if row["query_label"] == "cook")
    assert len({row["source"] for row in rows if row["query_label"] is None}) == 4
    assert "(random) 100 20.0%" in " ".join(printed.split())
    assert Selection.replay(tmp_path / "out.jsonl").table.to_pylist() == rows


def test_stated_shares_reach_a_teacher(bank):
    selection = bank.select(examples("cook", "sail"), 40, share=["cook=3", "sail=1"], teacher=toys.topic_teacher)
    assert selection.summary.labels == {"cook": 30, "sail": 10}


def test_a_source_is_capped_and_keeps_its_best_rows(bank):
    selection = bank.select(examples("cook"), 1000, max_source_share=0.4, mode="all-average", exact=True)
    sources = Counter(selection.table["source"].to_pylist())
    assert (sum(sources.values()), max(sources.values())) == (1000, 400)
    assert {name: amount.rows for name, amount in selection.summary.mixture.sources.items()} == sources
    assert toys.ids(selection)[:400] == toys.ids(bank.select(examples("cook"), 400, mode="all-average", exact=True))
    with pytest.warns(SentsiftWarning, match="Only 400 of 1,000 rows.*over --max-source-share"):
        bank.select(examples("cook"), 1000, max_source_share=0.1)


def test_a_document_is_capped(bank_of):
    bank = bank_of([" ".join(sentences("cook", 10, seed)) for seed in range(200)], split=True)
    lines = Counter(bank.select(examples("cook"), 350, max_per_document=2).table["line"].to_pylist())
    assert (lines.total(), max(lines.values())) == (350, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tokens": 10}, "go together"),
        ({"size": 1, "tokens": 10, "tokenizer": "x"}, "Give either"),
        ({"size": 1, "share": "cook"}, "is no share"),
        ({"size": 1, "share": "cook=nan"}, "is no share"),
        ({"size": 1, "share": "bake=1"}, r'"bake", which is no label or file of the examples \(cook, sail\)'),
        ({"size": 1, "share": "cook=30"}, "over 100%"),
        ({"size": 1, "share": "cook=1", "mode": "all-average"}, "Stated shares need"),
        ({"size": 1, "random_share": 10}, "random_share"),
        ({"size": 1, "random_share": 0.1, "teacher": "ngram"}, "cannot go with"),
    ],
)
def test_bad_options_are_named(bank, options, message):
    with pytest.raises(InputError, match=message):
        bank.select(examples("cook", "sail"), **options)


ROWS = st.lists(
    st.tuples(st.integers(1, 9), st.integers(0, 1), st.integers(0, 2), st.integers(0, 5)), min_size=1, max_size=30
)


@given(ROWS, st.tuples(st.integers(0, 40), st.integers(0, 40)), st.integers(1, 30), st.integers(1, 3))
def test_the_ledger_passes_no_limit_and_leaves_no_row_that_fits(rows, rooms, source_cap, document_cap):
    ids = np.arange(len(rows))
    ledger = Ledger(3, source_cap, document_cap)
    ledger.take(Weighed(Picks(ids, ids.astype(float), ids), *np.array(rows).T), np.array(rooms))
    taken = [rows[at] for at in ledger.taken.picks.ids]

    def fit(chosen):
        return (
            all(sum(row[0] for row in chosen if row[1] == part) <= room for part, room in enumerate(rooms))
            and all(sum(row[0] for row in chosen if row[2] == source) <= source_cap for source in range(3))
            and max(Counter(row[3] for row in chosen).values(), default=0) <= document_cap
        )

    assert fit(taken)
    assert not any(fit([*taken, row]) for at, row in enumerate(rows) if at not in ledger.taken.picks.ids)
