"""Timing models on this machine: for the estimate at the start, and the table at the end."""

import time
from itertools import cycle, islice
from typing import Any

from sentsift.errors import duration_in_words
from sentsift.progress import announce, showing_progress
from sentsift.selection.teachers.cache import bypassing_cache
from sentsift.selection.teachers.protocol import Teacher
from sentsift.training.course.rows import TABLE_TIMES
from sentsift.training.selftrain.experiment import Experiment

FIRST_TIMED_ROWS = 32
MOST_TIMED_ROWS = 1 << 17
TIMED_SECONDS = 0.7
TRAINING_PASSES = 3.5
"""Training on a row takes as long as labelling it this many times."""
FRAGMENT_PASSES = 2.5
"""Labelling a row and its fragments takes as long as labelling it this many times."""
ROUNDS_ROWS = 1.65
"""Both rounds together train on this many times the size, with the examples."""


def rows_per_second(model: Teacher, texts: list[str]) -> float:
    """Time ever more of the texts, with no cache, until that takes long enough to tell."""
    # A small batch of unlike lengths would be mostly padding, so the texts of the most usual length come first.
    mean_length = sum(map(len, texts)) / len(texts)
    usual_first = sorted(texts, key=lambda text: abs(len(text) - mean_length))
    _seconds(model, usual_first[:1])  # This loads whatever is not loaded yet.
    count = FIRST_TIMED_ROWS
    while True:
        seconds = _seconds(model, list(islice(cycle(usual_first), count)))
        if seconds >= TIMED_SECONDS or count >= MOST_TIMED_ROWS:
            return count / seconds
        count *= 2


def _seconds(model: Teacher, texts: list[str]) -> float:
    with bypassing_cache(), showing_progress(False):
        started = time.perf_counter()
        model.probabilities(texts)
        return time.perf_counter() - started


def announce_estimate(
    experiment: Experiment[Any], teacher: Teacher, like_student: Teacher, texts: list[str], size: int
) -> None:
    """Say how long the rest of a course should take. `like_student` is a model of the student's speed."""
    test_rows = len(experiment.splits.test)
    student_passes = size * (1 + ROUNDS_ROWS * TRAINING_PASSES * experiment.context.tuning.epochs / 2) + 2 * test_rows
    if experiment.student.needs_many_rows:
        student_passes += FRAGMENT_PASSES * TABLE_TIMES * size
    seconds = student_passes / rows_per_second(like_student, texts)
    remark = ", and the teacher's own time"
    if experiment.can_time_teacher:
        seconds += (size + test_rows) / rows_per_second(teacher, texts)
        remark = ", less whatever is cached"
    announce(f"The rest should take about {duration_in_words(seconds)}{remark}. After Ctrl-C, it resumes.")
