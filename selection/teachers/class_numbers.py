"""Teachers that know a task's classes by their numbers, where the examples' file also gives their names."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sentsift.corpus.labels import spellings_like
from sentsift.selection.teachers.answer_shapes import label_names, names_and_numbers, plain_labels
from sentsift.selection.teachers.matching import MatchedTeacher
from sentsift.selection.teachers.protocol import name_of


def with_named_classes(teacher: Any, labels: Sequence[str], class_names: Sequence[str]) -> Any:
    """The teacher, made to answer with the task's labels. A model that does so already is returned as it is."""
    model = getattr(teacher, "__self__", teacher)
    own_labels = label_names(getattr(model, "labels", getattr(model, "classes_", ())))
    if not own_labels:
        return _answering_with_names(teacher, labels, class_names) if callable(teacher) else teacher
    spellings = spellings_like(own_labels, labels, class_names)
    renamed = [spellings.get(label, label) for label in own_labels]
    return teacher if renamed == own_labels else MatchedTeacher.of(teacher, labels, renamed)


def _answering_with_names(
    function: Callable[[list[str]], Any], labels: Sequence[str], class_names: Sequence[str]
) -> Callable[[list[str]], Any]:
    """A function's columns that have no names are in the order of the classes' numbers."""
    in_order_of_numbers = [name for name in class_names if name in labels]

    def named(answers: Sequence[str | None]) -> list[str | None]:
        spellings = spellings_like(set(filter(None, answers)), labels, class_names)
        return [spellings.get(answer or "", answer) for answer in answers]

    def ask(texts: list[str]) -> Any:
        answer = function(texts)
        answer = list(answer) if isinstance(answer, Iterator) else answer
        if (answered_labels := plain_labels(answer)) is not None:
            return named(answered_labels)
        try:
            names, table = names_and_numbers(answer)
            columns = named(names or in_order_of_numbers)
            return [dict(zip(columns, row, strict=True)) for row in table]
        except (TypeError, ValueError, LookupError):
            return answer  # `MatchedTeacher` says what is wrong with it.

    ask.__name__ = ask.__qualname__ = name_of(function)
    return ask
