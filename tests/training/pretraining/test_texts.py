"""Which text each recipe trains on, and which is held out."""

import numpy as np
import toys

from sentsift.corpus.options import ExclusionOptions
from sentsift.training.pretraining.options import PretrainingOptions
from sentsift.training.pretraining.texts import TextArguments, gather_texts

TEXTS = toys.sentences("cook", 60, "task")
TASK = TEXTS[:40]
ONLY_THE_TASK = TextArguments(TASK)


def gather(given=ONLY_THE_TASK, bank=None, **options):
    return gather_texts(given, bank, PretrainingOptions(**options), ExclusionOptions())


def trained_on(stage):
    return [text for batch in stage.training_texts() for text in batch]


def task_without_held_out(texts):
    return [text for text in TASK if text not in texts.held_out]


def test_tapt_trains_on_the_task_for_a_hundred_epochs():
    texts = gather(recipe="tapt")
    (stage,) = texts.stages
    assert sorted(trained_on(stage) + texts.held_out) == sorted(TASK)
    assert stage.steps(rows=1000, batch_size=256) == 391
    assert stage.settings.layout == "lines"


def test_knn_tapt_adds_neighbours_and_rand_tapt_as_many_random_rows(bank):
    texts = gather(bank=bank, recipe="knn-tapt", neighbours=5)
    (with_nearest,) = texts.stages
    task = task_without_held_out(texts)
    nearest = toys.texts(bank.select(task, neighbours=5, dedupe="copies"))
    assert trained_on(with_nearest) == task + nearest
    assert with_nearest.steps(rows=10**6, batch_size=256) == 12_500

    (with_random,) = gather(bank=bank, recipe="rand-tapt", neighbours=5).stages
    random_rows = trained_on(with_random)[len(task) :]
    assert len(random_rows) == len(nearest)
    assert np.mean(["cook" in text for text in random_rows]) < 0.4


def test_dapt_tapt_trains_on_a_source_in_blocks_and_then_on_the_task(bank):
    texts = gather(bank=bank, recipe="dapt-tapt", source="sail", domain_steps=7, max_steps=3)
    dapt, tapt = texts.stages
    assert trained_on(dapt) == toys.sentences("sail", 6000)
    assert dapt.settings.layout == "blocks"
    assert dapt.steps(rows=99, batch_size=1) == 7
    assert trained_on(tapt) == task_without_held_out(texts)
    assert tapt.steps(rows=99, batch_size=1) == 3


def test_copies_and_near_copies_of_held_out_and_excluded_text_are_not_trained_on():
    (stage,) = gather(TextArguments(TASK, held_out=[TASK[0].upper()], exclude=[f"the {TASK[1]}"])).stages
    assert trained_on(stage) == TASK[2:]


def test_a_row_that_shares_a_sentence_with_held_out_text_is_not_trained_on():
    files = [TASK[0], TASK[1], TASK[2], f"{TASK[3]} {TASK[4]}"]
    (stage,) = gather(TextArguments(files, held_out=[f"{TASK[0]} {TASK[9]}", TASK[4]])).stages
    assert trained_on(stage) == [TASK[1], TASK[2]]


def test_test_text_that_is_mixed_in_is_trained_on_and_not_scored():
    texts = gather(TextArguments(TASK, held_out=TEXTS[50:53], with_test=TEXTS[51:55]))
    assert texts.held_out == [TEXTS[50]]
    assert trained_on(texts.stages[0]) == TASK + TEXTS[51:55]
