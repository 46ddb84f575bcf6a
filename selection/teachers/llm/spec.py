"""The name `llm:MODEL`. The `openai` package is imported only once it is known to be installed."""

from importlib.util import find_spec

from sentsift.errors import InputError
from sentsift.selection.label_names import LabelNames
from sentsift.selection.teachers.base import TeacherContext, TeacherSpec
from sentsift.selection.teachers.llm.prompt import Prompt
from sentsift.selection.teachers.protocol import Teacher
from sentsift.selection.training_data import with_labels


class LlmSpec(TeacherSpec):
    needs_examples = True
    costs_calls = True

    @classmethod
    def accepts(cls, argument: str | None) -> bool:
        return True

    def check(self, context: TeacherContext) -> None:
        if not self.argument:
            raise InputError("The teacher llm needs the name that its server has for the model. Write llm:MODEL.")
        if not context.llm.llm_url:
            raise InputError(
                f"{self.name} has no server, and there is no default one. Name it with --llm-url, as in "
                "--llm-url http://127.0.0.1:8080/v1. The texts will be sent there."
            )
        if not find_spec("openai"):
            raise InputError(
                f'{self.name} needs the openai package. In the project\'s folder, run pip install ".[llm]".'
            )

    def build(self, context: TeacherContext) -> Teacher:
        from sentsift.selection.teachers.llm.answers import Answers
        from sentsift.selection.teachers.llm.teacher import LanguageModelTeacher

        names = set(LabelNames(context.descriptions).as_examples())
        examples = [example for example in with_labels(context.examples) if example not in names]
        prompt = Prompt.of(context.training_data().labels, context.descriptions, examples, context.catch_all)
        return LanguageModelTeacher(self.name, Answers(self.argument, prompt, context.llm), context)
