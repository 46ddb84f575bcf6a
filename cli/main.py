"""The `sentsift` command, and how it ends when something goes wrong."""

import atexit
import errno
import gc
import os
import sys
import warnings
from typing import Any, NoReturn

import click

from sentsift.cli import banks, encoders, pretraining, reports, scoring, selections, training
from sentsift.cli.decontamination import decontaminate
from sentsift.cli.demo import demo
from sentsift.cli.labelling import label
from sentsift.cli.options import InOrderOfUse
from sentsift.cli.output import complain
from sentsift.cli.serve import serve
from sentsift.errors import SentsiftError, SentsiftWarning
from sentsift.progress import showing_progress
from sentsift.version import VERSION

ERROR_STATUS = 2
INTERRUPTED_STATUS = 130

RESUMABLE_COMMANDS = {
    "index",
    "reindex",
    "demo",
    "train",
    "self-train",
    "compare",
    "encoder",
    "pretrain",
    "decontaminate",
}
"""These go on from where they were interrupted."""

_DISK_FULL = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


class CommandGroup(InOrderOfUse):
    """Runs a command, and turns its warnings and failures into one line each, with no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        os.environ.setdefault("HF_HUB_VERBOSITY", "error")
        atexit.register(gc.freeze)  # or Python searches every library's objects for garbage as it exits, which is slow
        try:
            with warnings.catch_warnings(action="always", category=SentsiftWarning), showing_progress(True):
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (SentsiftError, OSError, MemoryError) as error:
            complain("error", _message_for(error))
            sys.exit(ERROR_STATUS)
        except KeyboardInterrupt:
            _end_interrupted(ctx.invoked_subcommand)


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    complain("warning", message)


def _message_for(error: Exception) -> str:
    """Add a remedy to a failure of the system. sentsift's own errors have one already."""
    if isinstance(error, SentsiftError):
        return str(error)
    if isinstance(error, OSError):
        remedy = "Free some space" if error.errno in _DISK_FULL else "Check the path and its permissions"
        return f"{error}. {remedy}, and run the same command again."
    return "Out of memory. Ask for fewer rows, pass --memory, or build with fewer --workers."


def _end_interrupted(command: str | None) -> NoReturn:
    if command == "serve":  # Ctrl-C is the ordinary way to stop a service
        sys.exit(0)
    if command in RESUMABLE_COMMANDS:
        complain("interrupted", "Run the same command to resume.")
    else:
        complain("interrupted", "No file is half written.")
    sys.exit(INTERRUPTED_STATUS)


@click.group(
    cls=CommandGroup,
    commands=[
        demo,
        banks.index,
        selections.select,
        reports.report,
        selections.replay,
        decontaminate,
        label,
        training.train,
        training.compare,
        training.self_train,
        pretraining.pretrain,
        training.predict,
        scoring.score,
        serve,
        reports.overlap,
        encoders.encoder,
        banks.info,
        banks.verify,
        banks.remove,
        banks.reindex,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(VERSION, prog_name="sentsift")
def main() -> None:
    """Select exactly N sentences that look like your task from a large bank of text."""
