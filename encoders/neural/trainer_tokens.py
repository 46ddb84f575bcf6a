"""Texts and records as the tokens that a trainer makes of them. It follows TRL's `SFTTrainer`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Encoding, Tokenizer

from sentsift.arrays import Ints
from sentsift.corpus.io.turns import ALL_ROLES, Turn, is_chat, role_of, spoken_text, turns_of
from sentsift.devices import INSTALL
from sentsift.errors import InputError, cut

Record = Mapping[str, Any]

_OPENAI_KEYS = {"from": "role", "value": "content"}


class TrainingText(NamedTuple):
    text: str
    is_templated: bool
    """A chat template writes the special tokens itself, so the tokenizer adds none."""


class TrainerTokenizer:
    """A model's tokenizer with its chat template. Threads may share one."""

    def __init__(self, tokenizer: Any) -> None:
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise InputError(f"{type(tokenizer).__name__} is not supported. Name a model that has a tokenizer.json.")
        self._tokenizer = tokenizer
        self._backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._backend.no_padding()
        self._backend.no_truncation()

    @classmethod
    def load(cls, name: str) -> "TrainerTokenizer":
        """Load that of a model on the hub or in a folder, or a tokenizer.json by itself."""
        if not find_spec("transformers"):
            raise InputError(f"--tokenizer needs transformers. {INSTALL}.")
        import transformers

        from sentsift.encoders.neural.loading import check_tokenizer, loading

        with loading(name):
            if Path(name).is_file():
                tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=name)
            else:
                tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        check_tokenizer(tokenizer, name)
        return cls(tokenizer)

    def counts(self, texts: Sequence[str], records: Sequence[Record] | None = None) -> Ints:
        """How many tokens each row is trained on. If the rows are records, the texts are what is searched of them."""
        rendered = map(self._ended, texts) if records is None else map(self.training_text, records, texts)
        return np.fromiter(map(len, self._encode(rendered)), np.int64, len(texts))

    def token_ids(self, texts: Sequence[str]) -> list[list[int]]:
        """Of the texts as they are, with no special token."""
        return [encoding.ids for encoding in self._backend.encode_batch_fast(texts, add_special_tokens=False)]

    def training_text(self, record: Record, text: str, renames_roles: bool = False) -> TrainingText:
        """A conversation in the chat template if there is one, and anything else with the end-of-text token.

        TRL leaves ShareGPT's "human" and "gpt" as they are. `renames_roles` makes them those that a model will meet.
        """
        prompt = record.get("prompt")
        completion = record.get("completion")
        messages = _messages_of(record)
        if renames_roles:
            messages = [{**message, "role": role_of(message)} for message in messages]
        if not messages and isinstance(prompt, str) and isinstance(completion, str):
            return self._ended(prompt + completion)
        if not messages and isinstance(record.get("text"), str):
            return self._ended(record["text"])
        turns = turns_of(record)
        if not turns:
            return self._ended(text)
        if not self._tokenizer.chat_template:
            return self._ended(spoken_text(turns, ALL_ROLES))
        return TrainingText(self._in_template(record, messages, turns), is_templated=True)

    def without_opening(self, rendered: TrainingText) -> str:
        """For a trainer that puts the model's opening token before every row itself."""
        return rendered.text.removeprefix(self._tokenizer.bos_token or "") if rendered.is_templated else rendered.text

    def _ended(self, text: str) -> TrainingText:
        end = self._tokenizer.eos_token or ""
        return TrainingText(text if text.endswith(end) else text + end, is_templated=False)

    def _in_template(self, record: Record, messages: list[Record], turns: list[Turn]) -> str:
        """Many templates take only the usual roles, and no content in parts. They are given the plain turns."""
        with suppress(Exception):  # A template is a program, and may raise anything.
            if messages:
                return self._rendered(record, messages)
        try:
            return self._rendered(record, [{"role": turn.role, "content": turn.text} for turn in turns])
        except Exception as error:
            raise InputError(
                f'The chat template refuses the record that starts "{cut(turns[0].text, 60)}" '
                f"({cut(str(error), 150)}). Remove it, or name another model."
            ) from None

    def _rendered(self, record: Record, messages: Sequence[Record]) -> str:
        tools = _parsed(record.get("tools"))
        options = _parsed(record.get("chat_template_kwargs")) or {}
        # These would let a record choose the template's program, or what comes back.
        if not options.keys().isdisjoint({"chat_template", "tokenize"}):
            raise ValueError("its chat_template_kwargs name a template of their own")
        return str(self._tokenizer.apply_chat_template(messages, tools=tools or None, tokenize=False, **options))

    def _encode(self, texts: Iterable[TrainingText]) -> list[Encoding]:
        places_by_kind: dict[bool, list[int]] = {False: [], True: []}
        strings = []
        for place, (text, is_templated) in enumerate(texts):
            places_by_kind[is_templated].append(place)
            strings.append(text)
        encodings: dict[int, Encoding] = {}
        for is_templated, places in places_by_kind.items():
            batch = [strings[place] for place in places]
            encoded = self._backend.encode_batch_fast(batch, add_special_tokens=not is_templated)
            encodings.update(zip(places, encoded, strict=True))
        return [encodings[place] for place in range(len(strings))]


def _parsed(value: Any) -> Any:
    """A table often holds a list or an object as JSON."""
    return json.loads(value) if isinstance(value, str) and value else value


def _messages_of(record: Record) -> list[Record]:
    """A chat's messages with OpenAI's keys. There are none if the record is no chat."""
    messages = []
    if is_chat(record.get("prompt")) and is_chat(record.get("completion")):
        messages = record["prompt"] + record["completion"]
    for name in "conversations", "messages":
        if is_chat(record.get(name)):
            messages = record[name]
    return [{_OPENAI_KEYS.get(key, key): value for key, value in message.items()} for message in messages]
