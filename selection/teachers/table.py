"""The kinds of teacher. To add one, write a module with a `TeacherSpec`, and give it a line here."""

from pkgutil import resolve_name

from sentsift.selection.teachers.base import TeacherSpec

# A kind's module is imported when it is first named, so no kind slows down the start of another.
TEACHER_KINDS = {
    "head": "sentsift.selection.teachers.head:HeadSpec",
    "ngram": "sentsift.selection.teachers.ngram:NgramSpec",
    "fine-tune": "sentsift.selection.teachers.fine_tune:FineTuneSpec",
    "score": "sentsift.selection.teachers.score:ScoreSpec",
}


def spec_class(kind: str) -> type[TeacherSpec] | None:
    """The class that the table lists for this kind, or None if it lists none."""
    if kind not in TEACHER_KINDS:
        return None
    found: type[TeacherSpec] = resolve_name(TEACHER_KINDS[kind])
    return found
