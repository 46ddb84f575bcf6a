"""Which models a course trains, besides the teacher."""

from sentsift.devices import has_pytorch
from sentsift.selection.teachers.base import TeacherSpec
from sentsift.selection.teachers.compact import AveragingSpec, CompactSpec
from sentsift.selection.teachers.specs import parse_student
from sentsift.training.options import default_student
from sentsift.training.selftrain.trial import Trial


def main_student_spec(trial: Trial) -> TeacherSpec:
    """The student of the two rounds. One that needs many rows is taught afterwards, by the default student."""
    student = trial.experiment.student
    return parse_student(default_student(has_pytorch())) if student.needs_many_rows else student


def examples_alone_spec(trial: Trial) -> TeacherSpec:
    """What to train if there were no bank. `compact` does badly on a few examples, and would be too easy to beat."""
    student = main_student_spec(trial)
    if isinstance(student, CompactSpec):
        return AveragingSpec.of_minilm(trial.experiment.context.multilingual)
    return student
