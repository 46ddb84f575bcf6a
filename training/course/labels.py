"""Getting a teacher's labels for a course's rows, and noticing if they are of little use."""

from itertools import compress

import numpy as np

from sentsift.arrays import Floats
from sentsift.errors import InputError, counted, listed
from sentsift.selection.teachers.cache import TextCache
from sentsift.selection.teachers.matching import MatchedTeacher
from sentsift.selection.teachers.protocol import Teacher
from sentsift.selection.training_data import TrainingData
from sentsift.training.selftrain.trial import Trial

SHARPENING = 2
"""The teacher's probabilities are raised to this power, so that the student learns its labels more than its doubts."""


class Labeller:
    """Asks a trial's teacher about no row twice. Unless it is a Python object, that holds after a Ctrl-C too."""

    def __init__(self, teacher: Teacher, trial: Trial) -> None:
        self._teacher = MatchedTeacher.of(teacher, trial.gold.labels)
        self._answers: dict[str, Floats] = {}
        experiment = trial.experiment
        self._cache = None
        if experiment.can_cache_labels:
            self._cache = TextCache(["labelled", experiment.key, trial.request.seed, trial.gold.digest()])

    def labelled(self, texts: list[str]) -> TrainingData:
        """Those of the rows that the teacher gives a label."""
        new_texts = [text for text in texts if text not in self._answers]
        self._answers.update(zip(new_texts, self._probabilities(new_texts), strict=True))
        sharpened = np.array([self._answers[text] for text in texts]) ** SHARPENING
        rows = TrainingData.soft(texts, self._teacher.labels, sharpened / sharpened.sum(axis=1, keepdims=True))
        rows = rows[~np.isnan(sharpened[:, 0])]
        if len(rows) == 0:
            raise InputError(f"The teacher gave no label to any of {counted(len(texts), 'row')}. Try another teacher.")
        return rows

    def _probabilities(self, texts: list[str]) -> Floats:
        if self._cache is None:
            return self._teacher.probabilities(texts)
        return self._cache.computed(texts, lambda batch: self._teacher.probabilities(list(batch)), "Labelling")


def doubts_about(rows: TrainingData, asked: int) -> list[str]:
    """Warnings about the rows that a teacher labelled, out of so many."""
    doubts = []
    abstentions = asked - len(rows)
    if 2 * abstentions > asked:
        doubts.append(
            f"The teacher gave no label to {abstentions:,} of {counted(asked, 'row')}. In its accuracy, a row without "
            "a label counts as wrong. Try another teacher."
        )
    counts = np.bincount(rows.targets.argmax(axis=1), minlength=len(rows.labels))
    if missing := list(compress(rows.labels, counts == 0)):
        doubts.append(
            f"The teacher labelled none of the bank's rows {listed(missing, 10)}, so the model may seldom say that. "
            "Add such text to the bank, or give more examples."
        )
    return doubts
