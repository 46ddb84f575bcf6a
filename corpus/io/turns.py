"""Records that are conversations: chats, and pairs such as a prompt with its completion."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal, NamedTuple, get_args

from sentsift.corpus.io.json_text import parsed_if_json

Role = Literal["system", "user", "assistant", "tool"]
ALL_ROLES: tuple[Role, ...] = get_args(Role)
SPOKEN_ROLES: tuple[Role, ...] = ("user", "assistant")
"""The turns that are read unless --turns names others. A system prompt is often the same in every record."""


class Turn(NamedTuple):
    role: Role
    text: str


class Shape(NamedTuple):
    """The fields of one kind of record. Any of them may hold a text, or a list of messages with roles of their own."""

    asking: str
    answering: str | None = None
    context: tuple[str, ...] = ()
    """Optional fields that continue the user's turn."""

    @property
    def required(self) -> list[str]:
        return [self.asking] if self.answering is None else [self.asking, self.answering]


SHAPES = (
    Shape("messages"),
    Shape("conversations"),
    Shape("conversation"),
    Shape("prompt", "completion"),
    Shape("prompt", "response"),
    Shape("prompt", "chosen"),
    Shape("instruction", "output", context=("input",)),
    Shape("instruction", "response", context=("input", "context")),
    Shape("question", "answer"),
    Shape("problem", "solution"),
)
SYSTEM_FIELD = "system"

_ROLES: dict[str, Role] = {
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["assistant", "gpt", "chatgpt", "bot", "model", "ai", "bard", "bing"], "assistant"),
    **dict.fromkeys(["tool", "function", "function_call", "observation", "ipython"], "tool"),
}
"""Any other speaker counts as the user."""


def conversation_columns(names: Iterable[str]) -> list[str]:
    """Those of a source's columns that hold conversations, whatever their case. None do unless a shape is complete."""
    by_name = {plain_name(name): name for name in names}
    wanted = []
    for shape in SHAPES:
        if all(name in by_name for name in shape.required):
            wanted += [*shape.required, *shape.context, SYSTEM_FIELD]
    return [by_name[name] for name in dict.fromkeys(wanted) if name in by_name]


def turns_of(record: Mapping[str, Any]) -> list[Turn] | None:
    """A record's turns, by the first shape that it has. None if it has none."""
    fields = {plain_name(name): value for name, value in record.items()}
    for shape in SHAPES:
        if fields.get(shape.asking) is not None and all(name in fields for name in shape.required):
            is_for_another_shape = shape.answering is not None and fields[shape.answering] is None
            if not is_for_another_shape or not _has_answer(fields):
                return _turns_in_shape(fields, shape)
    return None


def turns_in(value: Any, role: Role = "user") -> list[Turn]:
    """The turns in one field: its messages, or else its text, which then has this role."""
    if is_chat(value):
        return [Turn(role_of(message), content_of(message)) for message in value]
    return [Turn(role, _text_in(value))]


def is_chat(value: Any) -> bool:
    """Whether a value is a list of messages, with OpenAI's keys or ShareGPT's."""
    return isinstance(value, list) and len(value) > 0 and all(map(_is_message, value))


def role_of(message: Mapping[str, Any]) -> Role:
    return _ROLES.get(str(message.get("role") or message.get("from")).lower(), "user")


def content_of(message: Mapping[str, Any]) -> str:
    """A message's text. Of content in parts, pictures and the like are left out."""
    return _text_in(message.get("content") or message.get("value") or message.get("text") or message.get("parts"))


def spoken_text(turns: Iterable[Turn], roles: Collection[str]) -> str:
    """The turns of these roles, or with none named those of `SPOKEN_ROLES`, each on a new line."""
    return "\n".join(turn.text for turn in turns if turn.role in (roles or SPOKEN_ROLES) and turn.text)


def parsed_chat(cell: str) -> Any:
    """A spreadsheet's cell holds a chat as JSON. Any other text is returned as it is."""
    return chat if is_chat(chat := parsed_if_json(cell.lstrip())) else cell


def plain_name(name: object) -> str:
    return str(name).strip().casefold()


def _turns_in_shape(fields: Mapping[str, Any], shape: Shape) -> list[Turn]:
    asked = fields[shape.asking]
    if shape.answering is None and isinstance(asked, str):
        asked = parsed_chat(asked)
    context = list(filter(None, (_text_in(fields.get(name)) for name in shape.context)))
    if context and not is_chat(asked):
        asked = "\n\n".join([_text_in(asked), *context])

    turns = turns_in(asked)
    if shape.answering is not None:
        answer = turns_in(fields[shape.answering], "assistant")
        is_whole_chat = all(turn in answer for turn in turns)  # `chosen` often repeats the prompt
        turns = answer if is_whole_chat else turns + answer
    if isinstance(fields.get(SYSTEM_FIELD), str) and fields[SYSTEM_FIELD]:
        turns.insert(0, Turn("system", fields[SYSTEM_FIELD]))
    return turns


def _has_answer(fields: Mapping[str, Any]) -> bool:
    """In a table of several shapes, every row has all their columns, and nulls in those of the others."""
    return any(all(fields.get(name) is not None for name in shape.required) for shape in SHAPES)


def _is_message(item: Any) -> bool:
    return isinstance(item, dict) and ("role" in item or "from" in item)


def _text_in(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, dict):
        return _text_in(value.get("text"))
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text_in, value)))
    return str(value)
