"""A command's options, made from the model that holds them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import click
from pydantic import BaseModel

from sentsift.devices import DEVICE_HELP, Device

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)

device_option = click.option(
    "--device", type=click.Choice(get_args(Device)), default="auto", show_default=True, help=DEVICE_HELP
)


def options_of(model: type[BaseModel], *, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Add an option for each field. One that is not given is None or (), and `given` leaves it out."""

    def decorate(command: Command) -> Command:
        for name, field in reversed(model.model_fields.items()):
            if name in without:
                continue
            flag, text = name.replace("_", "-"), " ".join((field.description or "").split())
            if field.annotation is bool:
                flags = f"--{flag}/--no-{flag}" if field.default else f"--{flag}"
                text += " On by default." if field.default else ""
                command = click.option(flags, is_flag=True, default=None, help=text)(command)
                continue
            repeated, kind = get_origin(field.annotation) is tuple, _type(field.annotation)
            if repeated:
                text += "" if "Repeat" in text else " May be repeated."
            elif field.default is not None:
                text += f"  [default: {field.default}]"
            metavar = {click.INT: "N", click.FLOAT: "X", click.STRING: "TEXT"}.get(kind)
            command = click.option(f"--{flag}", type=kind, multiple=repeated, metavar=metavar, help=text)(command)
        return command

    return decorate


def given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None and value != ()}


def _type(annotation: Any) -> Any:
    if get_origin(annotation) is Literal:
        return click.Choice(get_args(annotation))
    if get_args(annotation):  # optional, repeated or annotated
        return _type(get_args(annotation)[0])
    return {int: click.INT, float: click.FLOAT}.get(annotation, click.STRING)
