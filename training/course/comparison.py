"""The arms of `compare --recipe train`. Each mode, and random text, gets a whole course of its own."""

from functools import cache

from sentsift.selection.teachers.matching import for_pool
from sentsift.selection.teachers.protocol import Teacher
from sentsift.training.course.course import Course, Outcome
from sentsift.training.selftrain.comparison import RunArm, TrialOutcome
from sentsift.training.selftrain.trial import Trial
from sentsift.training.students.arms import GOLD, TEACHER


def course_arms(trial: Trial, modes: list[str]) -> RunArm:
    """The teacher that is scored is that of the first mode."""

    @cache
    def course_in(mode: str) -> Outcome:
        return Course(trial, mode).run()

    def run_arm(name: str) -> TrialOutcome:
        if name == GOLD:
            return TrialOutcome(predicted=trial.predict(Course(trial, modes[0]).examples_alone).tolist())
        if name == TEACHER:
            teacher: Teacher = course_in(modes[0]).teacher or for_pool(trial.make_teacher(), [], wanted=0)
            return TrialOutcome(predicted=trial.predict(teacher).tolist())
        outcome = course_in(name)
        notices = list(outcome.warnings)
        if outcome.fell_back and outcome.check is not None:
            notices.append("Held-out examples spoke against these rows, so the model saw the examples alone.")
        return TrialOutcome(predicted=trial.predict(outcome.model).tolist(), rows=outcome.rows, notices=notices)

    return run_arm
