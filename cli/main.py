"""The `sentsift` command, and how it ends when something goes wrong."""

import errno
import os
import sys
import warnings
from typing import Any

import click

from sentsift.cli import banks, encoders, pretraining, reports, scoring, selections, training
from sentsift.cli.demo import demo
from sentsift.cli.output import complain
from sentsift.cli.serve import serve
from sentsift.errors import SentsiftError, SentsiftWarning
from sentsift.progress import showing_progress
from sentsift.version import VERSION

RESUMING = "index", "reindex", "demo", "self-train", "compare", "encoder", "pretrain"


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use

    def invoke(self, ctx: click.Context) -> Any:
        os.environ.setdefault("HF_HUB_VERBOSITY", "error")
        try:
            with warnings.catch_warnings(action="always", category=SentsiftWarning), showing_progress(True):
                warnings.showwarning = lambda message, *_, **__: complain("warning", message)
                return super().invoke(ctx)
        except SentsiftError as error:
            complain("error", error)
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            remedy = "Free some space" if full else "Check the path and its permissions"
            complain("error", f"{error}. {remedy}, and run the same command again.")
        except MemoryError:
            complain("error", "Out of memory. Ask for fewer rows, pass --memory, or build with fewer --workers.")
        except KeyboardInterrupt:
            if ctx.invoked_subcommand == "serve":
                sys.exit(0)
            resumes = ctx.invoked_subcommand in RESUMING
            complain("interrupted", "Run the same command to resume." if resumes else "No file is half written.")
            sys.exit(130)
        sys.exit(2)


@click.group(
    cls=Commands,
    commands=[
        demo,
        banks.index,
        selections.select,
        reports.report,
        selections.replay,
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
