"""Each objective's labels and loss, against values worked out with plain transformers."""

from collections import Counter

import numpy as np
import pytest
import torch
import toys
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM

from sentsift.corpus.io.spooled import Ragged
from sentsift.training.pretraining.batches import Batches
from sentsift.training.pretraining.corruption import corrupted
from sentsift.training.pretraining.models import Loaded
from sentsift.training.pretraining.options import Pretraining
from sentsift.training.pretraining.tokens import Tokenized
from sentsift.training.pretraining.trainer import tensors

TEXTS = toys.sentences("cook", 1500)


def prepared(model, objective, texts=TEXTS, **options):
    loaded = Loaded.of(model, Pretraining(objective=objective, **options), "cpu")
    store = Tokenized([texts], loaded.vocabulary, "lines", objective == "whole-word").store
    batch = corrupted(*store.take(np.arange(store.rows)), objective, loaded.vocabulary, np.random.default_rng(0))
    return loaded.learner.eval(), batch, loaded.pretrained.tokenizer


def originals(tokenizer, texts=TEXTS):
    plain = tokenizer(texts, padding=True, return_tensors="np", return_special_tokens_mask=True)
    return plain["input_ids"], plain["attention_mask"], plain["special_tokens_mask"] == 0


def test_mlm_masks_as_bert_does_and_has_its_loss(masked_model):
    learner, batch, tokenizer = prepared(masked_model, "mlm")
    ids, present, ordinary = originals(tokenizer)
    assert np.array_equal(batch.present, present)
    assert np.array_equal(batch.inputs[~batch.asked], ids[~batch.asked])
    assert not (batch.asked & ~ordinary).any()
    assert batch.asked.sum() / ordinary.sum() == pytest.approx(0.15, abs=0.01)
    shown = batch.inputs[batch.asked]
    assert [np.mean(shown == tokenizer.mask_token_id), np.mean(shown == ids[batch.asked])] == pytest.approx(
        [0.8, 0.1], abs=0.03
    )
    labels = torch.tensor(np.where(batch.asked, ids, -100))
    wanted = AutoModelForMaskedLM.from_pretrained(masked_model)(
        torch.tensor(batch.inputs), torch.tensor(present), labels=labels
    )
    assert learner(**tensors(batch)).trained.item() == pytest.approx(wanted.loss.item(), rel=1e-5)


def test_clm_has_the_decoders_own_loss(causal_model):
    texts = TEXTS[:50]
    learner, batch, tokenizer = prepared(causal_model, "clm", texts)
    ids, present, _ = map(torch.tensor, originals(tokenizer, texts))
    plain = AutoModelForCausalLM.from_pretrained(causal_model)
    wanted = plain(input_ids=ids, attention_mask=present, labels=ids.masked_fill(present == 0, -100)).loss
    assert learner(**tensors(batch)).trained.item() == pytest.approx(wanted.item(), rel=1e-5)


def test_whole_words_are_masked_together_in_english_and_chinese(tmp_path):
    pieces = {"any": ["un", "##like", "##ly", *"外卖很好吃"]}
    model = toys.save_transformer(tmp_path, topics=pieces, kind="BertForMaskedLM")
    _, batch, _ = prepared(model, "whole-word", ["the unlikely 外卖很好吃 film"] * 2000)
    patterns = [tuple(column) for column in batch.asked.T[1:-1]]
    assert [patterns.index(one) for one in patterns] == [0, 1, 1, 1, 4, 4, 6, 7, 7, 9]  # 外卖 / 很 / 好吃
    assert batch.asked[:, 1:-1].mean() == pytest.approx(0.15, abs=0.015)


@pytest.mark.parametrize("objective", ["rts", "std", "rtd"])
def test_detection_asks_of_every_token_whether_it_was_changed(masked_model, objective):
    learner, batch, tokenizer = prepared(masked_model, objective)
    ids, _, ordinary = originals(tokenizer)
    given = list(tensors(batch).values())
    if objective == "rtd":
        assert np.array_equal(batch.inputs == tokenizer.mask_token_id, batch.asked)
        *given, generating = learner.replaced(*given)
        labels = torch.tensor(np.where(batch.asked, ids, -100))
        plain = learner.generator(torch.tensor(batch.inputs), torch.tensor(batch.present), labels=labels)
        assert generating.item() == pytest.approx(plain.loss.item(), rel=1e-5)
    inputs, present, asked, targets = given
    changed = inputs.numpy() != ids
    assert np.array_equal(targets, changed)
    assert asked[ordinary].all()
    assert not changed[~ordinary].any()
    assert changed.sum() / ordinary.sum() == pytest.approx(0.12 if objective == "std" else 0.15, abs=0.015)
    assert np.array_equal(np.sort(inputs), np.sort(ids)) == (objective == "std")
    chances = learner.head(learner.model.bert(inputs, present)[0])[..., 0].sigmoid()
    wanted = -torch.where(torch.tensor(changed), chances, 1 - chances).log()[asked].mean()
    assert learner.scored(*given).trained.item() == pytest.approx(wanted.item(), rel=1e-4)


def test_inheriting_mixes_in_the_divergence_from_the_teacher(masked_model, tmp_path):
    teacher = toys.save_transformer(tmp_path, kind="BertForMaskedLM", initializer_range=0.5)
    learner, batch, _ = prepared(masked_model, "mlm", TEXTS[:50], inherit=teacher)
    inputs, present, asked, targets = tensors(batch).values()
    own, taught = (
        AutoModelForMaskedLM.from_pretrained(one)(inputs, present).logits[asked] for one in (masked_model, teacher)
    )
    gap = torch.distributions.kl_divergence(*(torch.distributions.Categorical(logits=one / 2) for one in (taught, own)))
    learner.training, learner.inherited = True, 0.3
    wanted = 0.7 * functional.cross_entropy(own, targets[asked]) + 0.3 * 4 * gap.mean()
    assert learner(**tensors(batch)).trained.item() == pytest.approx(wanted.item(), rel=1e-4)


@pytest.mark.parametrize("objective", ["mlm", "rtd"])
def test_a_batch_in_which_nothing_was_masked_gives_no_nan(masked_model, objective):
    learner, batch, _ = prepared(masked_model, objective, TEXTS[:3])
    learner(**tensors(batch._replace(asked=batch.asked & False))).trained.backward()
    assert all(weights.grad.isfinite().all() for weights in learner.parameters() if weights.requires_grad)


def test_long_lines_lose_nothing_and_blocks_are_full(masked_model):
    vocabulary = Loaded.of(masked_model, Pretraining(max_tokens=8), "cpu").vocabulary
    batches = [["one two three four five six seven", ""], ["eight [MASK]", "nine"]]

    def rows(layout):
        store = Tokenized(batches, vocabulary, layout, words=False).store
        spelled = (store.take(np.array([row]))[0].tolist() for row in range(store.rows))
        return [vocabulary.tokenizer.decode(ids, skip_special_tokens=False) for ids in spelled]

    assert rows("lines") == ["one two three four five six", "seven", "eight [UNK] [UNK] [UNK]", "nine"]
    assert rows("blocks") == ["one two three four five six", "seven [SEP] [SEP] eight [UNK] [UNK]", "[UNK] [SEP] nine"]


@given(st.lists(st.integers(1, 60), min_size=1, max_size=90), st.integers(1, 12), st.integers(1, 12))
def test_every_row_comes_once_an_epoch_and_no_batch_is_empty(lengths, size, parts):
    (store := Ragged()).add(np.ones(sum(lengths)), np.array(lengths))
    size = min(size, len(lengths))
    batches = Batches(store, None, "mlm", len(lengths), size, min(parts, size), seed=0)
    rows = list(map(batches.rows, range(len(batches))))
    assert min(map(len, rows)) > 0
    assert Counter(np.concatenate(rows).tolist()) == dict.fromkeys(range(len(lengths)), size)


def test_each_epoch_masks_afresh(masked_model):
    vocabulary = Loaded.of(masked_model, Pretraining(), "cpu").vocabulary
    store = Tokenized([["the film " * 30]], vocabulary, "lines", words=False).store
    batches = Batches(store, vocabulary, "mlm", 5, 1, 1, seed=0)
    assert len({batches[epoch].asked.tobytes() for epoch in range(5)}) == 5
    assert np.array_equal(batches[3].inputs, batches[3].inputs)
