"""One of a task's examples, from any of the forms in which a user may give it."""

import math
import re
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from sentsift.corpus.io.turns import SPOKEN_ROLES, spoken_text, turns_of
from sentsift.corpus.labels import WHOLE_NUMBER

MAX_CHARACTERS = 1 << 24

Text = Annotated[str, Field(max_length=MAX_CHARACTERS)]


def spelled(label: Any) -> Any:
    """Spell a label as a file's reader would, so that 1, 1.0 and "1" are one label. A blank or NaN becomes None."""
    if isinstance(label, float) and math.isnan(label):
        return None
    if isinstance(label, bool | int | float):
        return str(label).lower().removesuffix(".0")
    if isinstance(label, str):
        return re.sub(WHOLE_NUMBER, r"\1", label.strip()) or None
    return label


class Example(BaseModel):
    model_config = ConfigDict(frozen=True)

    text: Text
    label: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text_or_row(cls, value: Any) -> Any:
        """Take a bare text, a conversation, or a row with keys like " Text". A key that is spelt exactly wins."""
        if isinstance(value, str):
            return {"text": value}
        if isinstance(value, dict):
            with_plain_keys = {str(key).strip().lower(): item for key, item in value.items()}
            if "text" not in with_plain_keys and (turns := turns_of(value)):
                with_plain_keys["text"] = spoken_text(turns, SPOKEN_ROLES)
            return with_plain_keys | value
        return value

    @field_validator("label", mode="before", json_schema_input_type=str | float | bool | None)
    @classmethod
    def _spelled(cls, value: Any) -> Any:
        return spelled(value)
