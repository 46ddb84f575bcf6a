from toys import sentences, topic_teacher

import sentsift
from sentsift.corpus.options import ExampleOptions
from sentsift.training.students.predict import Predictor

TEST = [(text, topic) for topic in ("cook", "sail") for text in sentences(topic, 40, "test")]


def test_predict_takes_a_function_and_scores_labels_in_another_case():
    predictor = Predictor(topic_teacher, "cpu", ["COOK", "SAIL"])
    list(predictor.batches([*TEST[:3], (TEST[-1][0], "farm"), (TEST[0][0], None)], ExampleOptions()))
    summary = predictor.summary()
    assert (summary.labels, summary.scored, summary.accuracy) == ({"COOK": 4, "SAIL": 1}, 4, 0.75)
    assert "(farm)" in summary.warnings[0]
    assert sentsift.predict(topic_teacher, TEST[-1:], teacher_label=["a", "b"])["label"].to_pylist() == ["b"]


def test_labels_of_another_task_are_not_scored():
    predictor = Predictor(topic_teacher, "cpu", ["cook", "sail"])
    list(predictor.batches([(text, "positive") for text, _ in TEST], ExampleOptions()))
    summary = predictor.summary()
    assert (summary.rows, summary.scored, summary.accuracy) == (80, 0, None)
