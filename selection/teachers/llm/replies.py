"""From what a language model wrote to each label's probability."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sentsift.arrays import Floats
from sentsift.selection.teachers.llm.prompt import Prompt

_THINKING = re.compile(r"<think>.*?(</think>|$)", re.DOTALL)
_NEGATION = re.compile(r"\b(no|not|non|never|neither|cannot)\b|n['’]t\b|[不非没无]")
_IN_WORD = (
    r"[^\W\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]|[-\u0300-\u036f\u0900-\u0963\u0966-\u0dff]"
)
"""What would make a label part of a longer word: a letter or digit, a hyphen, an accent or an Indic vowel sign.

Thai, Chinese and their like show no word's end, so their letters do not count.
"""
_WORD_START = rf"(?<!{_IN_WORD})(?!(?<=\d[.,/])\d)"  # nor the 5 of 2.5
_WORD_END = rf"(?!{_IN_WORD}|(?<=\d)[.,/]\d)"
_DECORATION = " \t\r\n\"'`*.:;,!“”‘’。："


class Token(NamedTuple):
    text: str
    alternatives: dict[str, float]
    """The log-probabilities of the likeliest tokens at this place, its own included."""


class Reply(NamedTuple):
    text: str
    tokens: Sequence[Token] = ()
    """Empty if the server gave no log-probabilities."""
    is_cut_off: bool = False
    """Whether it used up its tokens, so that its last word is not where it meant to end."""

    @property
    def answer(self) -> str:
        """The text without what a reasoning model thought first."""
        return _THINKING.sub("", self.text).strip()


def is_decisive(reply: Reply, prompt: Prompt) -> bool:
    """Whether more tokens would tell no more: the reply is whole, or has named its choice already."""
    return not reply.is_cut_off or _named_choice(reply, prompt) is not None


def probabilities_of(reply: Reply, prompt: Prompt) -> Floats:
    """(labels,). They are all NaN if the model abstained, or named no one label."""
    choice = _named_choice(reply, prompt)
    if choice is None or choice == len(prompt.labels):
        return np.full(len(prompt.labels), np.nan)
    masses: Floats = np.zeros(len(prompt.labels))
    # The tokens' probabilities are those of labels only if the reply starts with the label.
    if _plain(reply.text).startswith(_plain(prompt.labels[choice])):
        masses = _masses(reply.tokens, [_plain(label) for label in prompt.labels], choice)
    if not masses.sum() > 0:
        masses = np.eye(len(prompt.labels))[choice]
    return np.asarray(masses / masses.sum())


def _named_choice(reply: Reply, prompt: Prompt) -> int | None:
    """The label that the answer is, or else the only one that it plainly starts or ends with. Abstaining comes last."""
    answer = reply.answer
    choices = [*prompt.labels, prompt.abstention]
    if answer in choices:
        return choices.index(answer)
    plain_choices = [_plain(choice) for choice in choices]
    plain_answer = _plain(answer)
    if plain_answer and plain_answer in plain_choices:
        return plain_choices.index(plain_answer)
    # At each place the longest choice wins, so that "very good" does not also mention "good".
    longest_first = sorted(filter(None, plain_choices), key=len, reverse=True)
    pattern = rf"{_WORD_START}({'|'.join(map(re.escape, longest_first))}){_WORD_END}"
    before, *mentions_and_rest = re.split(pattern, plain_answer)
    mentions = set(mentions_and_rest[::2])
    other_words = [before, *mentions_and_rest[1::2]]
    if len(mentions) != 1 or any(_NEGATION.search(words) for words in other_words):
        return None
    ends_answer = not other_words[-1] and not reply.is_cut_off
    starts_answer = not before and other_words[1][:1] in tuple(".,:;\n*\"'`。，")
    return plain_choices.index(mentions.pop()) if starts_answer or ends_answer else None


def _masses(tokens: Sequence[Token], labels: list[str], chosen: int) -> Floats:
    """Follow the reply token by token. Each token that was not taken gives its chance to the labels that it starts."""
    masses = np.zeros(len(labels))
    written = ""
    chance = 1.0
    for token in tokens:
        if _labels_starting(written, labels) == [chosen] or _plain(written) == labels[chosen]:
            break
        for text, log_probability in token.alternatives.items():
            started = _labels_starting(written + text, labels)
            if text != token.text and started and _plain(written + text) != _plain(written):
                masses[started] += chance * math.exp(min(log_probability, 0)) / len(started)
        chance *= math.exp(min(token.alternatives[token.text], 0))
        written += token.text
    masses[chosen] += chance
    return masses


def _labels_starting(written: str, labels: list[str]) -> list[int]:
    start = _plain(written)
    return [place for place, label in enumerate(labels) if label.startswith(start)]


def _plain(text: str) -> str:
    return text.replace("_", " ").casefold().strip(_DECORATION)
