"""Whatever a release offered is still there. record.py says how to record another release."""

import json
from functools import partial

import click
import pyarrow as pa
import pytest
from promises import record
from promises.surface import (
    broken_promises,
    http_surface,
    option_surface,
    printed_surface,
    python_surface,
    shell_surface,
    table_surface,
)

import sentsift
from sentsift import Bank
from sentsift.cli.main import main
from sentsift.cli.options import options_of
from sentsift.encoders import measures
from sentsift.options import Options

RELEASES = {path.stem: json.loads(path.read_bytes()) for path in sorted(record.RELEASES.glob("*.json"))}
each_release = pytest.mark.parametrize("release", RELEASES.values(), ids=RELEASES)


def check(recorded, present):
    broken = broken_promises(recorded, present)
    assert not broken, "\n".join(broken)


def test_the_first_release_is_recorded():
    assert "4007fb4" in RELEASES


@each_release
def test_python_names_arguments_options_and_fields_are_kept(release, server, tmp_path):
    check(release["python"], record.describe_python(tmp_path, server))


@each_release
@pytest.mark.filterwarnings("ignore::sentsift.SentsiftWarning")  # the toy models cannot tell the texts apart
def test_the_columns_of_tables_are_kept(release, tmp_path):
    check(release["tables"], record.describe_tables(tmp_path))


@each_release
def test_commands_flags_choices_and_defaults_are_kept(release):
    check(release["shell"], shell_surface(main))


@each_release
def test_the_fields_that_commands_print_are_kept(release, tmp_path, monkeypatch):
    monkeypatch.setattr(measures, "TIMED_SECONDS", 0.01)  # how long `encoder evaluate` times an encoder
    check(release["printed"], record.describe_printed(tmp_path))


@each_release
def test_routes_and_their_fields_are_kept(release, server):
    check(release["http"], record.describe_http(server))


def test_the_guard_notices_a_lost_name_method_or_field(monkeypatch, bank):
    before = python_surface([])
    info = type(bank.info())
    fewer_fields = {name: field for name, field in info.model_fields.items() if name != "rows"}
    monkeypatch.setattr(info, "__pydantic_fields__", fewer_fields)
    monkeypatch.setattr(sentsift, "__all__", [name for name in sentsift.__all__ if name != "BankError"])
    monkeypatch.delattr(Bank, "verify")
    monkeypatch.delattr(sentsift, "__version__")
    broken = broken_promises(before, python_surface([]))
    assert "sentsift.__version__ is gone" in broken
    assert {"BankError is gone", "Bank no longer has verify", "Bank.info() no longer has rows"} <= set(broken)


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        (lambda spec, device="auto", extra=None: None, []),
        (lambda spec=None, device="auto": None, []),
        (lambda spec, device="cpu": None, ["no longer defaults to device='auto'"]),
        (lambda spec, extra=None, device="auto": None, ["no longer takes device as argument 2"]),
        (lambda spec, device="auto", *, extra: None, ["now requires extra"]),
        (lambda spec, /, device="auto": None, ["no longer takes spec="]),
    ],
)
def test_the_guard_notices_changed_arguments_and_allows_more(monkeypatch, changed, expected):
    monkeypatch.setattr(Bank, "trial", staticmethod(lambda spec, device="auto": None), raising=False)
    before = python_surface([])
    monkeypatch.setattr(Bank, "trial", staticmethod(changed))
    assert broken_promises(before, python_surface([])) == [f"Bank.trial {change}" for change in expected]


def test_the_guard_notices_a_lost_option(bank):
    def select_with_mode_alone(mode):
        bank.select(record.EXAMPLES, 1, mode=mode)

    names = ["dedupe", "mode", "epochs"]
    before = option_surface({"select": partial(bank.select, record.EXAMPLES, 1)}, names)
    assert before == {"select": {"takes dedupe=", "takes mode="}}
    after = option_surface({"select": select_with_mode_alone}, names)
    assert broken_promises(before, after) == ["select no longer takes dedupe="]


def test_the_guard_notices_a_lost_command_flag_or_choice_and_allows_more(monkeypatch):
    before = shell_surface(main)
    select = main.commands["select"]
    monkeypatch.setattr(select, "params", [*select.params, click.Option(["--new"])])
    monkeypatch.setattr(main, "commands", main.commands | {"new": click.Command("new")})
    assert broken_promises(before, shell_surface(main)) == []

    options = {option.opts[0]: option for option in select.params}
    select.params.remove(options["--size"])
    select.params.append(click.Option(["--needed"], required=True))
    monkeypatch.setattr(options["--shares"], "type", click.Choice(["examples"]))
    del main.commands["verify"]
    assert broken_promises(before, shell_surface(main)) == [
        "sentsift select no longer defaults to --size unset",
        "sentsift select no longer takes --shares equal",
        "sentsift select no longer takes --size VALUE",
        "sentsift select now requires --needed",
        "sentsift verify is gone",
    ]


def test_the_guard_notices_a_changed_default():
    class Before(Options):
        strict: bool = False
        center: bool = True
        seeds: int = 3
        limit: int | None = None

    class After(Options):
        strict: bool = True
        center: bool = False
        seeds: int = 5
        limit: int | None = 10

    def surface_of(model, port):
        command = options_of(model)(click.Command("trial", params=[click.Option(["--port"], default=port)]))
        return shell_surface(command, "trial")

    assert broken_promises(surface_of(Before, port=80), surface_of(After, port=81)) == [
        "trial no longer defaults to --center on",
        "trial no longer defaults to --limit unset",
        "trial no longer defaults to --port 80",
        "trial no longer defaults to --seeds 3",
        "trial no longer defaults to --strict off",
        "trial no longer takes --no-center",
    ]


def test_the_guard_notices_a_lost_or_retyped_column_and_allows_more():
    before = table_surface({"rows": pa.table({"label": ["a"], "start": [0]})})
    after = table_surface({"rows": pa.table({"label": [1], "new": [0]})})
    assert broken_promises(before, after) == [
        "rows no longer has the column label: string",
        "rows no longer has the column start",
        "rows no longer has the column start: int64",
    ]


def test_the_guard_notices_a_lost_or_retyped_printed_field_and_allows_more():
    before = printed_surface({"run": {"rows": 1, "npmi": {"100": 0.5}, "encoders": [{"kind": None}]}})
    after = printed_surface({"run": {"rows": "1", "npmi": {"200": 0.5}, "encoders": [{"new": None}]}})
    assert broken_promises(before, after) == ["run no longer has rows: number", "run.encoders[] no longer has kind"]


def test_the_guard_notices_a_lost_route_or_field_and_allows_more(server):
    openapi = server.http.get("/openapi.json").json()
    before = http_surface(openapi)
    schemas = openapi["components"]["schemas"]
    schemas["Request"]["properties"]["new"] = {"type": "string"}
    openapi["paths"]["/v1/new"] = openapi["paths"]["/v1/bank"]
    assert broken_promises(before, http_surface(openapi)) == []

    del openapi["paths"]["/v1/service"]
    del schemas["Row"]["properties"]["score"]
    del schemas["Request"]["properties"]["size"]
    schemas["Request"]["required"].append("new")
    assert {
        "GET /v1/service is gone",
        "POST /v1/select response.rows[] no longer has score",
        "POST /v1/select request no longer has size",
        "POST /v1/select request now requires new",
    } <= set(broken_promises(before, http_surface(openapi)))
