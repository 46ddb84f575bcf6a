"""Reading text for a causal model, which learns a conversation as it will meet one: in its chat template."""

from collections.abc import Iterator

import pyarrow as pa

from sentsift.corpus.io.columns import TURNS
from sentsift.corpus.io.read import read
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.records import RECORD, parsed_records
from sentsift.corpus.io.source import Source
from sentsift.corpus.options import ExampleOptions
from sentsift.encoders.neural.trainer_tokens import TrainerTokenizer

RENDERED = "rendered"
"""The column that holds a conversation as it is trained on. It is null for plain text."""


class ConversationReader:
    """Reads sources as `text` and `RENDERED`. The model's tokenizer is loaded when the first conversation comes."""

    def __init__(self, model_name: str) -> None:
        self._model_name = model_name
        self._tokenizer: TrainerTokenizer | None = None

    @property
    def has_read_any(self) -> bool:
        return self._tokenizer is not None

    def read(self, source: Source, options: ExampleOptions) -> Iterator[pa.Table]:
        for batch in read(source, Reading(source.name, options, with_turns=True, with_records=True)):
            rendered: list[str | None] = [None] * len(batch)
            if TURNS in batch.schema.names and batch[TURNS].null_count < len(batch):
                rendered = self._rendered(batch)
            yield pa.table({"text": batch["text"], RENDERED: pa.array(rendered, pa.large_string())})

    def _rendered(self, batch: pa.Table) -> list[str | None]:
        tokenizer = self._tokenizer = self._tokenizer or TrainerTokenizer.load(self._model_name)
        rows = zip(parsed_records(batch[RECORD]), batch["text"].to_pylist(), batch[TURNS].is_valid(), strict=True)
        return [
            tokenizer.without_opening(tokenizer.training_text(record, text, renames_roles=True))
            if has_turns.as_py()
            else None
            for record, text, has_turns in rows
        ]
