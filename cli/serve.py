"""The command that runs the service."""

import os
from pathlib import Path
from typing import Any

import click

from sentsift.cli.options import PATH, given, options_of
from sentsift.cli.output import say
from sentsift.clients.addresses import KEY_VARIABLE
from sentsift.service.options import Limits, ServingOptions


@click.command()
@click.argument("bank", type=PATH)
@options_of(ServingOptions)
@click.option(
    "--exports", type=PATH, metavar="DIR", help="Where export jobs are kept. By default, in the cache folder."
)
@click.option("--projects", type=PATH, metavar="DIR", help="Where labelling projects are kept. Without it, none are.")
@options_of(Limits)
def serve(bank: Path, exports: Path | None, projects: Path | None, **flags: Any) -> None:
    """Serve a bank over HTTP."""
    if flags["api_key"] is None:
        flags["api_key"] = os.environ.get(KEY_VARIABLE) or None
    limits, other_flags = Limits.split_from(given(flags))
    options = ServingOptions(**other_flags)

    from sentsift.service import server  # imported late, so that --help need not load FastAPI and FAISS

    def announce(url: str) -> None:
        say(f"Serving {bank} at {url} (Ctrl-C stops). Open it in a browser.")

    server.serve(bank, exports, projects, options, limits, announce)
