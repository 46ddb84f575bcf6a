"""Finding which of a batch of records give a test set's item away."""

import json
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pydantic_core import from_json

from sentsift.arrays import Ints
from sentsift.corpus.io.header import TEXT_NAMES
from sentsift.corpus.io.records import strings_in
from sentsift.corpus.text.containment import Containment
from sentsift.corpus.text.letters import shared_words
from sentsift.corpus.text.passages import WORKING_RUN_WORDS
from sentsift.corpus.text.words import word_counts
from sentsift.errors import cut
from sentsift.selection.retrieval.forms import Forms, TracedCopies

SHOWN_CHARACTERS = 2000


class Match(NamedTuple):
    record: int
    """Its place in the batch."""
    item: int
    shared: str
    """The words that the two have in common. It is empty unless those are asked for."""


class Verdict(NamedTuple):
    matches: list[Match]
    """One for each pair, in the order of the records."""
    damaged: list[int]
    """The places of lines that are no records."""


class Checker:
    """Applies the rules of `select --records --exclude`, with a record's main text in the place of a row's.

    Args:
        texts: The texts of the items.
        text_items: (texts,) The item of each.
        shows_words: Whether matches say what is shared.
    """

    def __init__(self, texts: Sequence[str], text_items: Ints, shows_words: bool) -> None:
        forms = Forms.of(texts)
        self._texts = forms.texts
        self._text_items = text_items
        self._form_items = text_items[forms.items]
        self._shows_words = shows_words
        self._quotes = Containment(forms.texts, names_items=True)
        # A near-copy of a longer text still holds a passage of it, unless the text has none.
        needs_keys = (word_counts(forms.texts) <= 2 * WORKING_RUN_WORDS) | ~self._quotes.is_quoted_in(forms.texts)
        self._row_copies = TracedCopies.for_rows(forms, needs_keys)
        self._part_copies = TracedCopies.for_parts(forms, needs_keys)

    def check(self, records: pa.Array) -> Verdict:
        """`records` are structs, or lines that should be JSON."""
        is_json = not pa.types.is_struct(records.type)
        parsed = list(map(_parsed, records.to_pylist())) if is_json else records.to_pylist()
        strings = [list(strings_in(record)) for record in parsed]

        shared: dict[tuple[int, int], str] = {}
        for quotation in self._quotes.quotations(list(map("\n".join, strings))):
            pair = quotation.text, int(self._form_items[quotation.item])
            if pair not in shared:
                text = self._texts[quotation.item]
                shared[pair] = shared_words(text, quotation.letters, quotation.length) if self._shows_words else ""
        for pair, text in self._copies(strings, list(map(_main_text, parsed, strings))).items():
            shared.setdefault(pair, text if self._shows_words else "")

        matches = [Match(*pair, cut(words, SHOWN_CHARACTERS)) for pair, words in sorted(shared.items())]
        return Verdict(matches, damaged=[place for place, record in enumerate(parsed) if record is None])

    def _copies(self, strings: list[list[str]], main_texts: list[str]) -> dict[tuple[int, int], str]:
        """For each pair of a record and an item, the record's text that is a copy."""
        parts = [[text for text in own if text is not main] for own, main in zip(strings, main_texts, strict=True)]
        places = np.arange(len(strings))
        kinds = [
            (self._row_copies, main_texts, places),
            (self._part_copies, list(chain.from_iterable(parts)), np.repeat(places, list(map(len, parts)))),
        ]
        copies = {}
        for traced, texts, records in kinds:
            found, found_texts = traced.of(texts)
            for place, item in zip(found.tolist(), self._text_items[found_texts].tolist(), strict=True):
                copies[int(records[place]), item] = texts[place]
        return copies


def _main_text(record: Any, strings: list[str]) -> str:
    """That of a usual name. Or else the longest, though one of several words outranks an id or an address."""
    if isinstance(record, dict):
        for name in TEXT_NAMES:
            if isinstance(text := record.get(name), str):
                return text
    return max([text for text in strings if " " in text or not text.isascii()] or strings, key=len, default="")


def _parsed(line: str) -> Any:
    """The object or the text on a line, or None."""
    try:
        value = from_json(line)
    except ValueError:
        try:  # Python's parser also takes control characters. Half a surrogate pair becomes a question mark.
            value = json.loads(json.dumps(json.loads(line, strict=False), ensure_ascii=False).encode(errors="replace"))
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, dict | str) else None
