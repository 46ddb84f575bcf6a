"""The command that runs the service."""

import os
from pathlib import Path
from typing import Any

import click

from sentsift.cli.options import PATH, given, options_of
from sentsift.cli.output import say
from sentsift.clients.addresses import KEY_VARIABLE
from sentsift.service.options import Limits, Serving


@click.command()
@click.argument("bank", type=PATH)
@options_of(Serving)
@click.option(
    "--exports", type=PATH, metavar="DIR", help="Where export jobs are kept. By default, in the cache folder."
)
@options_of(Limits)
def serve(bank: Path, exports: Path | None, **options: Any) -> None:
    """Serve a bank over HTTP."""
    options = given({"api_key": os.environ.get(KEY_VARIABLE) or None}) | given(options)
    limits, serving = Limits.taken_from(options), Serving(**options)

    from sentsift.service.server import serve

    serve(
        bank,
        exports,
        serving,
        limits,
        lambda url: say(f"Serving {bank} at {url} (Ctrl-C stops). Open it in a browser."),
    )
