"""A causal model learns conversations in its chat template."""

import json

import numpy as np
import pytest
import torch
import toys
from transformers import AutoModelForCausalLM, AutoTokenizer

import sentsift
from sentsift.encoders.neural.trainer_tokens import TrainerTokenizer

SHORT_RUN = {"max_steps": 8, "batch_size": 8, "learning_rate": 0.01}


def template_ids(chats, model):
    tokenizer = AutoTokenizer.from_pretrained(model)
    return [tokenizer.apply_chat_template(chat["messages"], return_dict=False) for chat in chats]


def test_a_selection_of_chats_is_learnt_and_scored_as_the_template_writes_it(bank_of, chat_model, tmp_path):
    test = toys.chats("cook", 6, "test")
    selection = bank_of(toys.chats("cook", 100), records=True).select(
        test, tokens=2000, tokenizer=chat_model, records=True
    )
    selection.write(tmp_path / "chats.parquet")
    report = sentsift.pretrain(tmp_path / "chats.parquet", chat_model, tmp_path / "out", eval=test, **SHORT_RUN)

    # The opening token of each row is not counted in the report.
    assert report.stages[0].tokens + len(selection) == selection.summary.mixture.total.tokens
    model = AutoModelForCausalLM.from_pretrained(tmp_path / "out")
    rows = [torch.tensor([ids]) for ids in template_ids(test, chat_model)]
    expected = np.average(
        [model(ids, labels=ids).loss.item() for ids in rows], weights=[ids.numel() - 1 for ids in rows]
    )
    assert report.after.loss == pytest.approx(expected, abs=0.02)
    assert report.after.loss < report.before.loss


def test_a_quoted_test_question_is_kept_out_and_a_shared_sentence_is_not(chat_model, tmp_path):
    questions = toys.sentences("sail", 2)
    chats = [toys.chat(text, "It is not a bad film. Good.") for text in toys.sentences("cook", 20)]
    train = [*chats[2:], toys.chat(f"So {questions[0].upper()} then", "No.")]
    report = sentsift.pretrain(train, chat_model, tmp_path, eval=chats[:2], exclude=questions, dry_run=True)
    assert report.stages[0].rows == 18


def test_a_masked_model_gets_the_text_of_the_turns(masked_model, tmp_path):
    chats = [toys.chat("Cookba cookde", "Cookfi"), toys.chat("Sailba", "Sailde")]
    path = toys.write_lines(tmp_path / "chats.jsonl", map(json.dumps, chats))
    report = sentsift.pretrain(path, masked_model, tmp_path / "out", eval=toys.sentences("farm", 9), dry_run=True)
    assert report.stages[0].tokens == 5


def test_sharegpt_s_speakers_are_learnt_as_the_roles_that_the_model_will_meet(chat_model):
    tokenizer = TrainerTokenizer.load(chat_model)
    sharegpt = {"conversations": [{"from": "human", "value": "Cookba"}, {"from": "gpt", "value": "Cookde"}]}
    messages = toys.chat("Cookba", "Cookde")["messages"]
    expected = AutoTokenizer.from_pretrained(chat_model).apply_chat_template(messages, tokenize=False)
    assert tokenizer.training_text(sharegpt | {"chat_template_kwargs": "{}"}, "", renames_roles=True).text == expected
