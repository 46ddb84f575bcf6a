"""The kinds of teacher. To add one, write a module with a `TeacherSpec`, and give it a line here.

The command line reads this module for its help, so it must not import NumPy.
"""

from typing import TYPE_CHECKING

from sentsift.errors import listed
from sentsift.registry import Registry

if TYPE_CHECKING:
    from sentsift.selection.teachers.base import TeacherSpec

TEACHERS: "Registry[type[TeacherSpec]]" = Registry(
    "teacher",
    {
        "head": "sentsift.selection.teachers.head:HeadSpec",
        "committee": "sentsift.selection.teachers.committee.spec:CommitteeSpec",
        "llm": "sentsift.selection.teachers.llm.spec:LlmSpec",
        "ngram": "sentsift.selection.teachers.ngram:NgramSpec",
        "fine-tune": "sentsift.selection.teachers.fine_tune:FineTuneSpec",
        "compact": "sentsift.selection.teachers.compact:CompactSpec",
        "static": "sentsift.selection.teachers.static.spec:StaticSpec",
        "score": "sentsift.selection.teachers.score:ScoreSpec",
    },
)

KINDS_SENTENCE = f"The kinds of teacher are: {listed(TEACHERS)}."
"""For the help, and for the error about a name that is no teacher."""
