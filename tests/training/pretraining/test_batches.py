"""How text is cut into rows of tokens, and the rows into batches."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from sentsift.corpus.io.spooled import RaggedRows
from sentsift.encoders.neural.vocabulary import Vocabulary
from sentsift.training.pretraining.batches import BatchSchedule, TrainingBatches
from sentsift.training.pretraining.objectives import OBJECTIVES
from sentsift.training.pretraining.tokens import tokenize


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("lines", ["one two three four five six", "seven", "eight [UNK] [UNK] [UNK]", "nine"]),
        ("blocks", ["one two three four five six", "seven [SEP] [SEP] eight [UNK] [UNK]", "[UNK] [SEP] nine"]),
    ],
)
def test_long_lines_lose_nothing_and_blocks_are_full(masked_model, layout, expected):
    vocabulary = Vocabulary(AutoTokenizer.from_pretrained(masked_model, model_max_length=8))
    batches = [["one two three four five six seven", ""], ["eight [MASK]", "nine"]]
    stored = tokenize(batches, vocabulary, layout, mark_words=False).rows
    rows = [stored.take(np.array([row]))[0].tolist() for row in range(stored.rows)]
    assert vocabulary.tokenizer.decode_batch(rows, skip_special_tokens=False) == expected


@given(st.lists(st.integers(1, 60), min_size=1, max_size=90), st.integers(1, 12), st.integers(1, 12))
def test_every_row_comes_once_an_epoch_and_no_batch_is_empty(lengths, rows_per_step, batches_per_step):
    stored = RaggedRows()
    stored.add(np.ones(sum(lengths)), np.array(lengths))
    rows_per_step = min(rows_per_step, len(lengths))
    batches_per_step = min(batches_per_step, rows_per_step)
    schedule = BatchSchedule(
        stored, steps=len(lengths), rows_per_step=rows_per_step, batches_per_step=batches_per_step, seed=0
    )
    epochs = rows_per_step  # since there are as many steps as rows

    batches = [schedule.rows(number) for number in range(len(schedule))]
    assert all(len(batch) > 0 for batch in batches)
    assert Counter(np.concatenate(batches).tolist()) == dict.fromkeys(range(len(lengths)), epochs)


def test_each_epoch_masks_afresh(masked_model):
    vocabulary = Vocabulary(AutoTokenizer.from_pretrained(masked_model, model_max_length=62))
    one_row = tokenize([["the film " * 30]], vocabulary, "lines", mark_words=False).rows
    schedule = BatchSchedule(one_row, steps=5, rows_per_step=1, batches_per_step=1, seed=0)
    batches = TrainingBatches(schedule, OBJECTIVES["mlm"], vocabulary)
    assert len({batches[epoch].scored.tobytes() for epoch in range(5)}) == 5
    assert np.array_equal(batches[3].ids, batches[3].ids)
