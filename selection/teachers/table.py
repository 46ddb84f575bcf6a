"""The kinds of teacher. To add one, write a module with a `TeacherSpec`, and give it a line here."""

from sentsift.registry import Registry
from sentsift.selection.teachers.base import TeacherSpec

TEACHERS: Registry[type[TeacherSpec]] = Registry(
    "teacher",
    {
        "head": "sentsift.selection.teachers.head:HeadSpec",
        "ngram": "sentsift.selection.teachers.ngram:NgramSpec",
        "fine-tune": "sentsift.selection.teachers.fine_tune:FineTuneSpec",
        "score": "sentsift.selection.teachers.score:ScoreSpec",
    },
)
