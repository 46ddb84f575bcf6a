"""A command's options, made from the pydantic model that holds them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import click
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from sentsift.devices import DEVICE_HELP, Device
from sentsift.selection.teachers.table import KINDS_SENTENCE

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)

_NUMBER_TYPES: "dict[type, click.ParamType[Any]]" = {int: click.INT, float: click.FLOAT}
_METAVARS: dict[object, str] = {click.INT: "N", click.FLOAT: "X", click.STRING: "TEXT"}
"""What stands for an option's value in the help. A choice has none, so that click lists its values."""

device_option = click.option(
    "--device", type=click.Choice(get_args(Device)), default="auto", show_default=True, help=DEVICE_HELP
)


class InOrderOfUse(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """List the commands in the order of use, where click would sort them."""
        return list(self.commands)


def options_of(model: type[BaseModel], *, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Return a decorator that adds an option for each field of a model, with the field's docstring as its help.

    The defaults stay in the model: an option that the user leaves out arrives as None or (), and `given` drops it.
    """

    def decorate(command: Command) -> Command:
        # click lists first the option that is added last.
        for name, field in reversed(model.model_fields.items()):
            if name not in without:
                make_option = _flag if field.annotation in (bool, bool | None) else _option_with_value
                command = make_option(name.replace("_", "-"), field)(command)
        return command

    return decorate


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    """Keep, of the options that `options_of` added, those that the user gave."""
    return {name: value for name, value in values.items() if value is not None and value != ()}


def _flag(name: str, field: FieldInfo) -> Callable[[Command], Command]:
    if field.default is None:
        return click.option(f"--{name}/--no-{name}", is_flag=True, default=None, help=_help(field))
    if field.default:
        return click.option(f"--{name}/--no-{name}", is_flag=True, default=None, help=f"{_help(field)} On by default.")
    return click.option(f"--{name}", is_flag=True, default=None, help=_help(field))


def _option_with_value(name: str, field: FieldInfo) -> Callable[[Command], Command]:
    help_text = _help(field)
    if name == "teacher":  # no Choice, since it may also name a model
        help_text += f" {KINDS_SENTENCE}"
    is_repeatable = get_origin(field.annotation) is tuple
    if is_repeatable:
        if "Repeat" not in help_text:  # the field's docstring may say so in its own words
            help_text += " May be repeated."
    elif field.default is not None:
        help_text += f"  [default: {field.default}]"
    value_type = _click_type(field.annotation)
    metavar = _METAVARS.get(value_type)
    return click.option(f"--{name}", type=value_type, multiple=is_repeatable, metavar=metavar, help=help_text)


def _help(field: FieldInfo) -> str:
    """Return a field's docstring on one line."""
    return " ".join((field.description or "").split())


def _click_type(annotation: Any) -> "click.ParamType[Any]":
    """Return the type of one value of a field. Whatever is no choice and no number is left to the model, as text."""
    arguments = get_args(annotation)
    if get_origin(annotation) is Literal:
        return click.Choice(arguments)
    if arguments:  # as in `int | None`, `tuple[str, ...]` and `Annotated[int, ...]`
        return _click_type(arguments[0])
    return _NUMBER_TYPES.get(annotation, click.STRING)
