"""The public function `pretrain`. Whatever can be refused is refused before PyTorch is loaded."""

import os
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Unpack

from sentsift.corpus.options import ExclusionOptions
from sentsift.devices import need_pytorch
from sentsift.errors import InputError, warn
from sentsift.files import StrPath
from sentsift.progress import showing_progress
from sentsift.selection.bank import Bank
from sentsift.selection.selector import Selector
from sentsift.training.pretraining.conversations import ConversationReader
from sentsift.training.pretraining.options import PretrainingKeywords, PretrainingOptions
from sentsift.training.pretraining.reports import PretrainingReport
from sentsift.training.pretraining.texts import TextArguments, gather_texts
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
    **options: Unpack[PretrainingKeywords],
) -> PretrainingReport:
    """Go on pretraining a language model on some text, and save it. The same call resumes an interrupted run.

    Each argument that holds text is given like the examples of `Bank.select`: a path, a table or a list.

    Args:
        files: The text to train on, such as an export, chats or a training set. It may be None if the recipe is
            "dapt" and the text comes from `domain` or `bank`.
        model: A language model, by its name on the Hugging Face hub or its folder.
        out: A new folder for the adapted model, its report and a plot of its losses.
        bank: A bank, a client or a bank's path, from which the recipe takes neighbours, random rows or a domain.
        domain: The domain's text, for the recipes "dapt" and "dapt-tapt".
        eval: The text to measure the loss on. By default 5% of the text is held out for that.
        with_test: Test text to train on as well. The report says that it was seen.
        exclude: Text, such as the test set, that no row that is trained on may copy or quote.
        **options: The options of `sentsift pretrain`, such as `recipe`, `objective`, `max_steps` and `batch_size`.

    Returns:
        The report, with the held-out loss `before` and `after`, the `stages`, and `plot(path)`.

    Example:
        >>> report = sentsift.pretrain(
        ...     "corpus/cook.txt", "masked-model", "adapted", max_steps=5, batch_size=16, learning_rate=0.01
        ... )
        >>> report.held_out_rows
        300
        >>> report.after.loss < report.before.loss
        True
    """
    reading, remaining = ExclusionOptions.split_from(options)
    pretraining = PretrainingOptions.from_keywords(remaining)
    model_name = os.fspath(model)
    folder = Path(out)
    need_pytorch("Pretraining", None, "transformers", "accelerate")
    check_claimable(folder)
    _refuse_to_overwrite(model_name, folder)
    if pretraining.inherit:
        _refuse_to_overwrite(pretraining.inherit, folder)

    from sentsift.training.pretraining.models import choose_objective
    from sentsift.training.pretraining.run import run_pretraining

    objective = choose_objective(model_name, pretraining.objective)  # refuses an unsuitable model before any reading
    conversations = ConversationReader(model_name) if objective.name == "clm" else None
    with nullcontext() if is_first_process() else showing_progress(False):
        if bank is not None and not isinstance(bank, Selector):
            bank = Bank.open(bank)
        given = TextArguments(files, domain=domain, held_out=eval, with_test=with_test, exclude=exclude)
        texts = gather_texts(given, bank, pretraining, reading, conversations)
        report = run_pretraining(model_name, texts, folder, pretraining, saw_test=with_test is not None)
    if is_first_process():
        warn(report.warnings)
    return report


def is_first_process() -> bool:
    """Whether this is the only process, or the first of those that a launcher such as torchrun started."""
    return os.environ.get("RANK", "0") == "0"


def _refuse_to_overwrite(model_name: str, folder: Path) -> None:
    path = Path(model_name)
    if path.exists() and path.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{model_name} lies in {folder}, and would be overwritten. Name another folder for --out.")
