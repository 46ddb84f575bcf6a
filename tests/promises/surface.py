"""What a program can rely on in the sentsift that is imported: in Python, in the shell and over HTTP.

A surface is a list of short statements about each function, command and route. Only public names are used to find
them, so the same code describes any release. A returned object is named by the way to it, as in `Bank.info().rows`,
since its class is free to move or be renamed.
"""

import dataclasses
import inspect
import re
import typing
from collections import defaultdict
from functools import cached_property

import click
from pydantic import BaseModel

import sentsift

REQUIRES = "requires "
"""Starts a statement of what the caller must give. Unlike the others, it may be dropped but not added."""

SPECIAL_METHODS = {"__len__", "__enter__", "__exit__"}
MADE_BY_USERS = {"Client"}
"""The classes, apart from pydantic models, whose constructors are public."""
INTERNAL_MEMBERS = {"taken_from", "searches_neighbours"}
"""Members that `Request` has in release 4007fb4 for sentsift's own packages. They are kept out of its record."""
METHODS_OF_RESULTS = {"plot", "write"}
"""Of an object whose class is not public, the fields, the properties and these methods are promised."""

UNLISTED_ROUTES = ["GET /", "GET /docs", "GET /openapi.json", "HEAD /healthz", "HEAD /readyz"]
"""Routes that the OpenAPI description leaves out."""

DEFAULT_IN_HELP = re.compile(r"\[default: (.*?)\]")
JSON_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}


def broken_promises(recorded, present):
    """List what a program that was written for the `recorded` surface would miss in the `present` one."""
    broken = []
    for subject, statements in recorded.items():
        if subject not in present:
            broken.append(f"{subject} is gone")
            continue
        lost = set(statements) - set(present[subject])
        added = set(present[subject]) - set(statements)
        broken += [f"{subject} no longer {statement}" for statement in lost if not statement.startswith(REQUIRES)]
        broken += [f"{subject} now {statement}" for statement in added if statement.startswith(REQUIRES)]
    return sorted(broken)


def python_surface(instances):
    """Describe each public name. The `instances` show the attributes that only a constructor sets."""
    surface = defaultdict(set)
    if isinstance(getattr(sentsift, "__version__", None), str):
        surface["sentsift.__version__"].add("is a str")
    for name in sentsift.__all__:
        value = getattr(sentsift, name)
        if not inspect.isclass(value):
            _describe_function(surface, name, value)
        elif issubclass(value, Exception):
            surface[name].update(f"is a {base.__name__}" for base in value.__mro__[1:] if _is_public_or_builtin(base))
        else:
            _describe_class(surface, name, value)
    for instance in instances:
        owner = type(instance).__name__
        for attribute, value in vars(instance).items():
            if not attribute.startswith("_"):
                surface[owner].add(f"has {attribute}")
                _describe_value(surface, f"{owner}.{attribute}", type(value))
    return surface


def _is_public(kind):
    return kind.__name__ in sentsift.__all__ and getattr(sentsift, kind.__name__) is kind


def _is_ours(kind):
    return inspect.isclass(kind) and kind.__module__.startswith("sentsift")


def _is_public_or_builtin(kind):
    return _is_public(kind) or kind.__module__ == "builtins"


def _describe_function(surface, subject, function):
    statements = surface[subject]
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    for position, parameter in enumerate(parameters, 1):
        if parameter.kind is parameter.VAR_KEYWORD:
            continue  # option_surface finds these
        if parameter.kind is parameter.VAR_POSITIONAL:
            statements.add("takes any number of arguments")
            continue
        if parameter.kind is not parameter.KEYWORD_ONLY:
            statements.add(f"takes {parameter.name} as argument {position}")
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            statements.add(f"takes {parameter.name}=")
        if parameter.default is parameter.empty:
            statements.add(REQUIRES + parameter.name)
        else:
            statements.add(f"defaults to {parameter.name}={parameter.default!r}")
    _describe_value(surface, f"{subject}()", _returned_by(function))


def _returned_by(function):
    """Its return type. typing.get_type_hints would also need the types of the arguments to be importable."""
    function = inspect.unwrap(function)
    annotation = inspect.signature(function).return_annotation
    if isinstance(annotation, str):
        public_names = {name: getattr(sentsift, name) for name in sentsift.__all__}
        return eval(annotation, public_names | function.__globals__)
    return annotation


def _describe_value(surface, subject, annotation):
    """Describe the classes of sentsift in a type such as `list[Row] | None`."""
    if not _is_ours(annotation):
        for part in typing.get_args(annotation):
            _describe_value(surface, subject, part)
    elif _is_public(annotation):
        surface[subject].add(f"is a {annotation.__name__}")
    else:
        _describe_class(surface, subject, annotation)


def _describe_class(surface, subject, kind):
    for name, annotation in _fields_of(kind).items():
        surface[subject].add(f"has {name}")
        _describe_value(surface, f"{subject}.{name}", annotation)
    for name in _members_of(kind):
        surface[subject].add(f"has {name}")
        member = inspect.getattr_static(kind, name)
        if isinstance(member, property):
            _describe_value(surface, f"{subject}.{name}", _returned_by(member.fget))
        elif isinstance(member, cached_property):
            _describe_value(surface, f"{subject}.{name}", _returned_by(member.func))
        elif name not in SPECIAL_METHODS and callable(getattr(kind, name)):
            _describe_function(surface, f"{subject}.{name}", getattr(kind, name))
    if subject in MADE_BY_USERS:
        _describe_function(surface, subject, kind.__init__)
    if issubclass(kind, BaseModel):
        surface[subject].add("is a pydantic model")
        if _is_public(kind):
            _describe_model_arguments(surface[subject], kind)


def _fields_of(kind):
    if issubclass(kind, BaseModel):
        return {name: field.annotation for name, field in kind.model_fields.items()}
    if dataclasses.is_dataclass(kind) or typing.Protocol in kind.__bases__:
        return {name: hint for name, hint in typing.get_type_hints(kind).items() if not name.startswith("_")}
    return {}


def _members_of(kind):
    names = {name for base in kind.__mro__ if _is_ours(base) for name in vars(base)}
    public = {name for name in names if not name.startswith(("_", "model_")) or name in SPECIAL_METHODS}
    if _is_public(kind):
        return public - INTERNAL_MEMBERS
    return {name for name in public if name in METHODS_OF_RESULTS or not callable(getattr(kind, name))}


def _describe_model_arguments(statements, model):
    for name, field in model.model_fields.items():
        if field.is_required():
            statements.add(REQUIRES + name)
        else:
            statements.add(f"defaults to {name}={field.get_default(call_default_factory=True)!r}")


def option_surface(calls, names):
    """Find which of the `names` each call takes as a keyword.

    Each name is passed with a value that no option accepts, so that nothing is run. The name is unknown if the
    refusal is word for word that of a made-up name.
    """
    made_up = "no_such_option"
    surface = {}
    for subject, call in calls.items():
        unknown = _refusal(call, made_up)
        assert made_up in unknown, f"{subject} does not name an unknown option: {unknown}"
        known = [name for name in names if _refusal(call, name) != unknown.replace(made_up, name)]
        surface[subject] = {f"takes {name}=" for name in known}
    return surface


def _refusal(call, name):
    try:
        call(**{name: object()})
    except Exception as error:
        return str(error)
    return "not refused"


def table_surface(tables):
    """Describe the columns of Arrow tables, which are given by subject."""
    surface = defaultdict(set)
    for subject, table in tables.items():
        for column in table.schema:
            surface[subject].add(f"has the column {column.name}")
            surface[subject].add(f"has the column {column.name}: {column.type}")
    return surface


def shell_surface(command, subject="sentsift"):
    """Describe a click command and those below it."""
    statements = set()
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    for position, argument in enumerate(arguments, 1):
        statements.add(f"takes argument {position}")
        if argument.nargs == -1:
            statements.add(f"takes argument {position} repeatedly")
        if argument.required:
            statements.add(f"{REQUIRES}argument {position}")
    for option in command.params:
        if isinstance(option, click.Option):
            statements.update(_statements_about_flags(option))
    statements.update(f"takes {flag}" for flag in command.context_settings.get("help_option_names", ()))
    surface = {subject: statements}
    for name, subcommand in getattr(command, "commands", {}).items():
        surface |= shell_surface(subcommand, f"{subject} {name}")
    return surface


def _statements_about_flags(option):
    if option.required:
        yield REQUIRES + option.opts[0]
    else:
        yield f"defaults to {option.opts[0]} {_default_of(option)}"
    for flag in [*option.opts, *option.secondary_opts]:
        yield f"takes {flag}" if option.is_flag else f"takes {flag} VALUE"
        if option.multiple:
            yield f"takes {flag} repeatedly"
        if option.envvar:
            yield f"reads {flag} from {option.envvar}"
        for choice in getattr(option.type, "choices", ()):
            yield f"takes {flag} {choice}"


def _default_of(option):
    """An option that is made from a model's field has no default in click, but its help gives the field's.

    Python's `**options` fill the same models, so this holds their defaults too.
    """
    help_text = option.help or ""
    click_default = option.to_info_dict()["default"]
    if option.is_flag:
        return "on" if click_default or "On by default." in help_text else "off"
    if in_help := DEFAULT_IN_HELP.search(help_text):
        return in_help[1]
    return "unset" if click_default is None else click_default


def printed_surface(printed):
    """Describe the fields of the JSON objects that commands printed, which are given by subject."""
    surface = defaultdict(set)
    for subject, value in printed.items():
        _describe_printed(surface, subject, value)
    return surface


def _describe_printed(surface, subject, value):
    if isinstance(value, list):
        for item in value:
            _describe_printed(surface, f"{subject}[]", item)
    elif isinstance(value, dict):
        for name, field in value.items():
            if name.isdigit():  # the number of a step, which is data and no field
                continue
            surface[subject].add(f"has {name}")
            if field is not None:
                surface[subject].add(f"has {name}: {JSON_TYPES[type(field)]}")
            _describe_printed(surface, f"{subject}.{name}", field)


def http_surface(openapi):
    """Describe each route of an OpenAPI description, and each object that is sent to it or by it."""
    surface = defaultdict(set)
    schemas = openapi["components"]["schemas"]
    for path, operations in openapi["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            surface[route].add(f"is called {operation['operationId']}")
            _describe_request(surface, route, operation, schemas)
            _describe_responses(surface, route, operation, schemas)
    return surface


def _describe_request(surface, route, operation, schemas):
    for parameter in operation.get("parameters", ()):
        name = f"{parameter['in']} parameter {parameter['name']}"
        surface[route].add(f"takes {name}")
        if parameter.get("required"):
            surface[route].add(REQUIRES + name)
        _describe_json(surface, f"{route} {name}", parameter["schema"], schemas, is_request=True)
    for media_type, body in operation.get("requestBody", {}).get("content", {}).items():
        surface[route].add(f"takes {media_type}")
        _describe_json(surface, f"{route} request", body.get("schema", {}), schemas, is_request=True)


def _describe_responses(surface, route, operation, schemas):
    for status, response in operation["responses"].items():
        surface[route].add(f"answers {status}")
        # Every error has the same body, so one description for each route is enough.
        subject = f"{route} response" if status.startswith("2") else f"{route} error"
        for media_type, body in response.get("content", {}).items():
            surface[subject].add(f"comes as {media_type}")
            _describe_json(surface, subject, body.get("schema", {}), schemas, is_request=False)


def _describe_json(surface, subject, schema, schemas, is_request):
    for form in _forms_of(schema, schemas):
        surface[subject].update(f"may be {value}" for value in _types_and_values(form))
        if is_request:
            surface[subject].update(REQUIRES + name for name in form.get("required", ()))
        for name, field in form.get("properties", {}).items():
            surface[subject].add(f"has {name}")
            for field_form in _forms_of(field, schemas):
                if field_form.get("type") in ("object", "array"):
                    _describe_json(surface, f"{subject}.{name}", field_form, schemas, is_request)
                else:
                    surface[subject].update(f"has {name}: {value}" for value in _types_and_values(field_form))
        for member in form.get("items"), form.get("additionalProperties"):
            if isinstance(member, dict):
                _describe_json(surface, f"{subject}[]", member, schemas, is_request)


def _forms_of(schema, schemas):
    """The alternatives of a JSON schema, with references followed."""
    if "$ref" in schema:
        return _forms_of(schemas[schema["$ref"].rpartition("/")[2]], schemas)
    alternatives = schema.get("anyOf") or schema.get("oneOf")
    if alternatives:
        return [form for alternative in alternatives for form in _forms_of(alternative, schemas)]
    return [schema]


def _types_and_values(form):
    types = [form["type"]] if "type" in form else []
    values = [form["const"]] if "const" in form else form.get("enum", [])
    return [*types, *map(repr, values)]


def unlisted_route_surface(http):
    """Ask a running service, through its httpx client, for the routes that OpenAPI does not describe."""
    return {route: {f"answers {http.request(*route.split()).status_code}"} for route in UNLISTED_ROUTES}
