"""Getting a language model's answers for many texts: at once, within a limit, and never twice."""

import numpy as np

from sentsift.arrays import Floats
from sentsift.errors import InputError, ServiceError, counted, warn
from sentsift.parallel import abandonable, in_parallel
from sentsift.progress import progress
from sentsift.selection.teachers.cache import ANSWERS_FILE, TextCache
from sentsift.selection.teachers.llm.prompt import Prompt
from sentsift.selection.teachers.llm.replies import probabilities_of
from sentsift.selection.teachers.llm.server import ChatServer, NoAnswerError, UselessReplyError
from sentsift.selection.teachers.options import LlmOptions

MAX_FAILURES_IN_A_ROW = 8
"""After so many, the fault is taken to be the server's and not the rows'."""


class Answers:
    """One model's answers to one prompt. Each is cached as soon as it comes, and so is an abstention."""

    def __init__(self, model: str, prompt: Prompt, options: LlmOptions) -> None:
        self.model = model
        self.options = options
        self._prompt = prompt
        self._cache = TextCache([options.llm_url, model, prompt.opening], ANSWERS_FILE)
        self._calls = 0
        self.failed: set[str] = set()
        """The texts whose calls failed. They are not cached, so a later command asks again."""

    def unanswered(self, texts: list[str]) -> list[str]:
        """The distinct texts that would cost a call."""
        known = self._cache.read(texts)
        return [text for text in dict.fromkeys(texts) if text not in known]

    def of(self, texts: list[str]) -> Floats:
        """(texts, labels). A row is NaN if the model abstained, or if its call failed."""
        known = self._cache.read(texts)
        new_texts = [text for text in dict.fromkeys(texts) if text not in known]
        if new_texts:
            self._count_calls(len(new_texts))
            any_answered = bool(known) or self._calls > len(new_texts)
            known |= abandonable(lambda: self._ask(new_texts, any_answered))
        no_answer = np.full(len(self._prompt.labels), np.nan)
        rows = [known.get(text, no_answer) for text in texts]
        return np.array(rows, np.float64).reshape(len(texts), len(no_answer))

    def _count_calls(self, calls: int) -> None:
        limit = self.options.max_calls
        if limit is not None and self._calls + calls > limit:
            raise InputError(
                f"That would take {counted(self._calls + calls, 'call')} to {self.model}, and --max-calls is "
                f"{limit:,}. Raise it, or give fewer texts."
            )
        self._calls += calls

    def _ask(self, texts: list[str], any_answered: bool) -> dict[str, Floats]:
        answered: dict[str, Floats] = {}
        causes: list[str] = []
        failures_in_a_row = 0
        with ChatServer(self.model, self.options) as server, progress(f"Asking {self.model}", len(texts)) as advance:

            def ask(text: str) -> Floats | NoAnswerError:
                try:
                    reply = server.reply(self._prompt, text)
                except NoAnswerError as error:
                    return error
                probabilities = probabilities_of(reply, self._prompt).astype(np.float32)
                self._cache.write({text: probabilities})
                return probabilities

            for text, result in zip(texts, in_parallel(ask, texts, self.options.llm_concurrency), strict=True):
                if isinstance(result, NoAnswerError):
                    causes.append(str(result))
                    self.failed.add(text)
                    # A rerun asks about just the rows that a filter held back, so those come one after another.
                    is_rows_fault = isinstance(result, UselessReplyError) and (any_answered or answered)
                    failures_in_a_row = 0 if is_rows_fault else failures_in_a_row + 1
                else:
                    answered[text] = result
                    failures_in_a_row = 0
                if failures_in_a_row == MAX_FAILURES_IN_A_ROW:
                    raise self._server_error(causes[-1])
                advance(1)
        if not answered and not any_answered:
            raise self._server_error(causes[-1])
        if causes:
            warn(f"{counted(len(causes), 'call')} to {self.model} failed ({causes[-1]}). Those rows are left out.")
        return answered

    def _server_error(self, cause: str) -> ServiceError:
        return ServiceError(
            f"{self.options.llm_url} does not answer ({cause}). Check that it runs, or raise --llm-timeout or lower "
            "--llm-concurrency. The answers so far are kept, so the same command goes on from them."
        )
