"""Which texts of a test set's conversations are to be excluded."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from sentsift.arrays import Ints
from sentsift.corpus.io.turns import SPOKEN_ROLES, Turn, spoken_text
from sentsift.corpus.text.passages import MANY_ITEMS, RUN_WORDS, many_of
from sentsift.corpus.text.words import word_counts


def asks_the_same(conversations: Sequence[Sequence[Turn]]) -> bool:
    """Whether many conversations have only a few different user's turns among them, which may all be instructions."""
    asked = {turn.text for turns in conversations for turn in turns if turn.role == "user"}
    return len(asked) < MANY_ITEMS and len(conversations) >= MANY_ITEMS * max(len(asked), 1)


def turns_to_exclude(conversations: Sequence[Sequence[Turn]]) -> tuple[list[str], Ints]:
    """The texts, and the place of the conversation that each is from.

    They are the user's turns, but for one that many conversations have beside their own, as an instruction is. A short
    answer such as "Paris" gives nothing away by itself, so it counts only as a part of a whole short conversation.
    """
    asked = [dict.fromkeys(turn.text for turn in turns if turn.role == "user" and turn.text) for turns in conversations]
    counts = Counter(text for own in asked for text in own)
    many = many_of(len(conversations))
    excluded = []
    answers = []
    for place, (turns, user_texts) in enumerate(zip(conversations, asked, strict=True)):
        own = [text for text in user_texts if counts[text] < many]
        excluded += [(text, place) for text in own or user_texts]
        answers += [(turn.text, place) for turn in turns if turn.role == "assistant"]
    wholes = [(spoken_text(turns, SPOKEN_ROLES), place) for place, turns in enumerate(conversations) if len(turns) > 1]

    answer_counts = Counter(text for text, _ in answers)
    answers = [(text, place) for text, place in answers if answer_counts[text] < many]  # as a stock refusal is not
    for candidates, are_long in (answers, True), (wholes, False):
        is_wanted = (word_counts([text for text, _ in candidates]) >= RUN_WORDS) == are_long
        excluded += [candidates[place] for place in np.flatnonzero(is_wanted)]
    return [text for text, _ in excluded], np.array([place for _, place in excluded], np.int64)
