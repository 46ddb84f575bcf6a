"""Each objective's labels and loss, against values worked out with plain transformers."""

from typing import NamedTuple

import numpy as np
import pytest
import torch
import toys
from torch.distributions import Categorical, kl_divergence
from torch.nn import functional
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM

from sentsift.training.pretraining.corruption import corrupt
from sentsift.training.pretraining.learner import TensorBatch
from sentsift.training.pretraining.models import PretrainingModel
from sentsift.training.pretraining.options import PretrainingOptions
from sentsift.training.pretraining.tokens import tokenize

TEXTS = toys.sentences("cook", 1500)
IGNORED_LABEL = -100


def model_and_batch(name, objective, texts=TEXTS, **options):
    """The loaded model, and all the texts as one corrupted batch."""
    model = PretrainingModel.load(name, PretrainingOptions(objective=objective, **options), "cpu")
    model.learner.eval()
    stored = tokenize([texts], model.vocabulary, "lines", mark_words=objective == "whole-word").rows
    batch = corrupt(stored, np.arange(stored.rows), model.objective, model.vocabulary, np.random.default_rng(0))
    return model, batch


class PlainTokens(NamedTuple):
    ids: np.ndarray
    present: np.ndarray
    ordinary: np.ndarray


def plain_tokens(model, texts=TEXTS):
    encoded = model.pretrained.tokenizer(texts, padding=True, return_tensors="np", return_special_tokens_mask=True)
    return PlainTokens(encoded["input_ids"], encoded["attention_mask"], encoded["special_tokens_mask"] == 0)


def plain_masked_loss(network, batch, original_ids):
    labels = torch.tensor(np.where(batch.scored, original_ids, IGNORED_LABEL))
    return network(torch.tensor(batch.ids), torch.tensor(batch.present), labels=labels).loss.item()


def optimised_loss(model, batch):
    return model.learner(*TensorBatch.of(batch)).optimised


def test_mlm_masks_as_bert_does_and_has_its_loss(masked_model):
    model, batch = model_and_batch(masked_model, "mlm")
    plain = plain_tokens(model)
    assert np.array_equal(batch.present, plain.present)
    assert np.array_equal(batch.ids[~batch.scored], plain.ids[~batch.scored])
    assert not (batch.scored & ~plain.ordinary).any()
    assert batch.scored.sum() / plain.ordinary.sum() == pytest.approx(0.15, abs=0.01)
    shown = batch.ids[batch.scored]
    assert np.mean(shown == model.pretrained.tokenizer.mask_token_id) == pytest.approx(0.8, abs=0.03)
    assert np.mean(shown == plain.ids[batch.scored]) == pytest.approx(0.1, abs=0.03)
    expected = plain_masked_loss(AutoModelForMaskedLM.from_pretrained(masked_model), batch, plain.ids)
    assert optimised_loss(model, batch).item() == pytest.approx(expected, rel=1e-5)


def test_clm_has_the_decoders_own_loss(causal_model):
    texts = TEXTS[:50]
    model, batch = model_and_batch(causal_model, "clm", texts)
    plain = plain_tokens(model, texts)
    labels = np.where(plain.present, plain.ids, IGNORED_LABEL)
    expected = AutoModelForCausalLM.from_pretrained(causal_model)(
        input_ids=torch.tensor(plain.ids), attention_mask=torch.tensor(plain.present), labels=torch.tensor(labels)
    )
    assert optimised_loss(model, batch).item() == pytest.approx(expected.loss.item(), rel=1e-5)


def test_whole_words_are_masked_together_in_english_and_chinese(tmp_path):
    pieces = {"any": ["un", "##like", "##ly", *"外卖很好吃"]}
    name = toys.save_transformer(tmp_path, topics=pieces, kind="BertForMaskedLM")
    _, batch = model_and_batch(name, "whole-word", ["the unlikely 外卖很好吃 film"] * 2000)
    masked = batch.scored[:, 1:-1]
    patterns = [tuple(column) for column in masked.T]
    first_token_masked_alike = [patterns.index(pattern) for pattern in patterns]
    assert first_token_masked_alike == [0, 1, 1, 1, 4, 4, 6, 7, 7, 9]  # the / unlikely / 外卖 / 很 / 好吃 / film
    assert masked.mean() == pytest.approx(0.15, abs=0.015)


def check_detection(model, batch, changed_share):
    """The batch asks of every token whether it was changed, and its loss is the binary cross-entropy."""
    plain = plain_tokens(model)
    changed = batch.ids.numpy() != plain.ids
    assert np.array_equal(batch.targets, changed)
    assert batch.scored[plain.ordinary].all()
    assert not changed[~plain.ordinary].any()
    assert changed.sum() / plain.ordinary.sum() == pytest.approx(changed_share, abs=0.015)
    states = model.learner.model.bert(batch.ids, batch.present)[0]
    chance_of_change = model.learner.head(states)[..., 0].sigmoid()
    chance_of_truth = torch.where(torch.tensor(changed), chance_of_change, 1 - chance_of_change)
    expected = -chance_of_truth.log()[batch.scored].mean()
    assert model.learner.model_loss(batch).optimised.item() == pytest.approx(expected.item(), rel=1e-4)


def rows_keep_their_tokens(model, batch):
    return np.array_equal(np.sort(batch.ids), np.sort(plain_tokens(model).ids))


def test_rts_asks_which_tokens_were_replaced(masked_model):
    model, batch = model_and_batch(masked_model, "rts")
    check_detection(model, TensorBatch.of(batch), changed_share=0.15)
    assert not rows_keep_their_tokens(model, batch)


def test_std_asks_which_tokens_were_moved_within_their_row(masked_model):
    model, batch = model_and_batch(masked_model, "std")
    check_detection(model, TensorBatch.of(batch), changed_share=0.12)  # a token that is chosen alone stays
    assert rows_keep_their_tokens(model, batch)


def test_rtd_asks_which_tokens_the_generator_replaced(masked_model):
    model, masked = model_and_batch(masked_model, "rtd")
    assert np.array_equal(masked.ids == model.pretrained.tokenizer.mask_token_id, masked.scored)
    replaced, generator_loss = model.learner.replace_masked_tokens(TensorBatch.of(masked))
    expected = plain_masked_loss(model.learner.generator, masked, plain_tokens(model).ids)
    assert generator_loss.item() == pytest.approx(expected, rel=1e-5)
    check_detection(model, replaced, changed_share=0.15)
    assert not rows_keep_their_tokens(model, replaced)


def test_inheriting_mixes_in_the_divergence_from_the_teacher(masked_model, tmp_path):
    teacher = toys.save_transformer(tmp_path, kind="BertForMaskedLM", initializer_range=0.5)
    model, batch = model_and_batch(masked_model, "mlm", TEXTS[:50], inherit=teacher)
    ids, present, scored, targets = TensorBatch.of(batch)
    own_logits = AutoModelForMaskedLM.from_pretrained(masked_model)(ids, present).logits[scored]
    teacher_logits = AutoModelForMaskedLM.from_pretrained(teacher)(ids, present).logits[scored]
    divergence = kl_divergence(Categorical(logits=teacher_logits / 2), Categorical(logits=own_logits / 2))
    expected = 0.7 * functional.cross_entropy(own_logits, targets[scored]) + 0.3 * 4 * divergence.mean()

    model.learner.training = True  # but not the model inside it, which would turn dropout on
    model.learner.teacher_share = 0.3
    assert optimised_loss(model, batch).item() == pytest.approx(expected.item(), rel=1e-4)


@pytest.mark.parametrize("objective", ["mlm", "rtd"])
def test_a_batch_in_which_nothing_was_masked_gives_no_nan(masked_model, objective):
    model, batch = model_and_batch(masked_model, objective, TEXTS[:3])
    optimised_loss(model, batch._replace(scored=np.zeros_like(batch.scored))).backward()
    assert all(weights.grad.isfinite().all() for weights in model.learner.parameters() if weights.requires_grad)
