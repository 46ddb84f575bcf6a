"""Calling a chat-completion server through the `openai` package, which retries and backs off by itself."""

import os
from typing import Any
from urllib.parse import urlsplit

import openai

from sentsift.errors import InputError, cut
from sentsift.hosts import is_loopback
from sentsift.parallel import checkpoint
from sentsift.selection.teachers.llm.prompt import Message, Prompt
from sentsift.selection.teachers.llm.replies import Reply, Token, is_decisive
from sentsift.selection.teachers.options import LlmOptions

KEY_VARIABLE = "SENTSIFT_LLM_KEY"
OPENAI_KEY_VARIABLE = "OPENAI_API_KEY"
OPENAI_HOST = "api.openai.com"
NO_KEY = "no-key"
"""The package insists on a key, even for a server that wants none."""
RETRIES = 5
ANSWER_TOKENS = 32
THINKING_TOKENS = 4096
MAX_CAUSE_CHARACTERS = 200
SPARE_CUT_OFFS = 3
"""Once this many more short replies were cut off than were not, the model is taken to need the room every time."""


def dialects(tokens: int) -> list[dict[str, Any]]:
    """What to ask for, best first. Some servers limit or refuse log-probabilities, and a reasoning model all three."""
    return [
        {"max_tokens": tokens, "temperature": 0, "logprobs": True, "top_logprobs": 20},
        {"max_tokens": tokens, "temperature": 0, "logprobs": True, "top_logprobs": 5},
        {"max_tokens": tokens, "temperature": 0},
        {"max_completion_tokens": THINKING_TOKENS},
    ]


class NoAnswerError(Exception):
    """This call failed, although another may work."""


class UselessReplyError(NoAnswerError):
    """The server works, but its reply is empty or unfinished."""


class ChatServer:
    """Threads may share one. Use it in a `with` block."""

    def __init__(self, model: str, options: LlmOptions) -> None:
        assert options.llm_url, "with no address, the package would call OpenAI"
        self._model = model
        self._url = options.llm_url
        host = urlsplit(self._url).hostname or ""
        self._key = _key_for(host)
        http = openai.DefaultHttpxClient(
            follow_redirects=False,  # A redirect would send the texts to an address that the user never named.
            trust_env=not is_loopback(host),  # And so would a proxy, for a server on this machine.
            event_hooks={"request": [lambda _: checkpoint()]},  # After Ctrl-C, no call is tried again.
        )
        self._client = openai.OpenAI(
            base_url=self._url, api_key=self._key, timeout=options.llm_timeout, max_retries=RETRIES, http_client=http
        )
        self._working_dialects: set[int] = set()
        self._cut_off_lead = 0

    def __enter__(self) -> "ChatServer":
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def reply(self, prompt: Prompt, text: str) -> Reply:
        reply = self._decisive_reply(prompt, prompt.messages(text))
        if not reply.answer:  # as when a filter holds it back
            raise UselessReplyError("its answer is empty")
        return reply

    def _decisive_reply(self, prompt: Prompt, messages: list[Message]) -> Reply:
        """Ask for a short reply. If the model thinks or talks first, and is cut off, ask again with more room."""
        if self._cut_off_lead < SPARE_CUT_OFFS:
            short = self._in_best_dialect(messages, ANSWER_TOKENS)
            if is_decisive(short, prompt):
                self._cut_off_lead -= 1
                return short
            self._cut_off_lead += 1
        long = self._in_best_dialect(messages, THINKING_TOKENS)
        if not is_decisive(long, prompt):
            raise UselessReplyError("it used up its tokens before it answered")
        return long

    def _in_best_dialect(self, messages: list[Message], tokens: int) -> Reply:
        """Ask in the first dialect that the server takes. Later calls start from the best that it has taken."""
        cause = ""
        best = min(self._working_dialects.copy(), default=0)
        for number, dialect in enumerate(dialects(tokens)[best:], best):
            try:
                reply = self._call(messages, dialect)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                cause = self._described(error)
                continue
            self._working_dialects.add(number)
            return reply
        raise NoAnswerError(cause)

    def _call(self, messages: Any, dialect: dict[str, Any]) -> Reply:
        try:
            completion = self._client.chat.completions.create(model=self._model, messages=messages, **dialect)
            choice = completion.choices[0]
            return Reply(str(choice.message.content or ""), _tokens(choice), choice.finish_reason == "length")
        except (openai.BadRequestError, openai.UnprocessableEntityError):
            raise
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            raise InputError(
                f"{self._url} refused the key ({self._described(error)}). Put its key in {KEY_VARIABLE}."
            ) from None
        except openai.NotFoundError as error:
            raise InputError(
                f"{self._url} has no chat model {self._model} ({self._described(error)}). Check the name after llm:, "
                "and --llm-url, which usually ends in /v1."
            ) from None
        except openai.OpenAIError as error:
            raise NoAnswerError(self._described(error)) from None
        except (AttributeError, LookupError, TypeError, ValueError):  # The package passes on whatever body it got.
            raise NoAnswerError("its answer is no chat completion") from None

    def _described(self, error: Exception) -> str:
        """A server may quote the key in its error."""
        return cut(" ".join(str(error).replace(self._key, "…").split()), MAX_CAUSE_CHARACTERS)


def _key_for(host: str) -> str:
    """OpenAI's own variable is often set for other programs, so its key goes to no third party."""
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not key and (host == OPENAI_HOST or is_loopback(host)):
        key = os.environ.get(OPENAI_KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"The key for {host} has a character that no key has. Set {KEY_VARIABLE} again.")
    return key or NO_KEY


def _tokens(choice: Any) -> list[Token]:
    if not choice.logprobs or not choice.logprobs.content:
        return []
    tokens = []
    for place in choice.logprobs.content:
        alternatives = {str(other.token): float(other.logprob) for other in [*(place.top_logprobs or []), place]}
        tokens.append(Token(str(place.token), alternatives))
    return tokens
