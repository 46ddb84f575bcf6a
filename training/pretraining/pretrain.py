"""The public function, which refuses what it can before PyTorch is loaded."""

import os
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from sentsift.corpus.options import ExampleOptions
from sentsift.devices import need_pytorch
from sentsift.errors import InputError, warn
from sentsift.files import StrPath
from sentsift.progress import showing_progress
from sentsift.selection.bank import Bank
from sentsift.selection.selector import Selector
from sentsift.training.pretraining.options import Pretraining
from sentsift.training.pretraining.recipes import Given, Texts
from sentsift.training.pretraining.reports import PretrainingReport
from sentsift.training.students.folders import check_claimable


def pretrain(
    files: Any,
    model: StrPath,
    out: StrPath,
    *,
    bank: Selector | StrPath | None = None,
    domain: Any = None,
    eval: Any = None,
    with_test: Any = None,
    exclude: Any = None,
    **options: Any,
) -> PretrainingReport:
    """Go on pretraining a language model on some text, and save it in `out`.

    Text is given like the examples of `Bank.select`. The options are those of `sentsift pretrain`. The same call
    resumes an interrupted run.
    """
    reading = ExampleOptions.taken_from(options)
    asked, name, folder = Pretraining(**options), os.fspath(model), Path(out)
    need_pytorch("Pretraining", None, "transformers", "accelerate")
    check_claimable(folder)
    for source in filter(None, [name, asked.inherit]):
        if Path(source).exists() and Path(source).resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{source} lies in {folder}, and would be overwritten. Name another folder for --out.")
    from sentsift.training.pretraining.models import objective_for
    from sentsift.training.pretraining.run import run

    objective_for(name, asked.objective)
    with nullcontext() if is_first_rank() else showing_progress(False):
        selector = bank if bank is None or isinstance(bank, Selector) else Bank.open(bank)
        texts = Texts.read(Given(files, domain, eval, with_test, exclude), selector, asked, reading)
        report = run(name, texts, folder, asked, saw_test=with_test is not None)
    warn(report.warnings * is_first_rank())
    return report


def is_first_rank() -> bool:
    return os.environ.get("RANK", "0") == "0"
