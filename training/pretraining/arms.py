"""The arms of a comparison of pretrained models: which are run, and what each is pretrained on."""

import warnings
from dataclasses import dataclass
from typing import Final

import numpy as np

from sentsift.errors import InputError, SentsiftWarning
from sentsift.files import short_names
from sentsift.selection.overlap import MAX_CORPORA, overlap
from sentsift.selection.selector import Selector
from sentsift.training.pretraining.options import ArmName
from sentsift.training.pretraining.recipes import RecipeName
from sentsift.training.pretraining.study import AdaptationStudy

CURATED: Final = "curated-tapt"
RANDOM_ROWS: Final = "rand-tapt"
UNRELATED: Final = "unrelated"
"""A control: dapt on the bank's source that shares fewest words with the task."""
ARM_ORDER: tuple[ArmName, ...] = ("tapt", RANDOM_ROWS, "knn-tapt", CURATED, "dapt", "dapt-tapt", UNRELATED)


@dataclass(frozen=True)
class ArmInputs:
    """The arguments of `pretrain` that differ between arms."""

    recipe: RecipeName
    files: list[str]
    bank: Selector | None = None
    sources: tuple[str, ...] = ()
    domain: list[str] | None = None
    neighbours: int | None = None


def choose_arms(study: AdaptationStudy) -> tuple[dict[ArmName, ArmInputs], list[str]]:
    """The inputs of each arm that is to be run, and notes that name any sources that were chosen for them."""
    bank_sources = list(dict.fromkeys(source.name for source in study.bank.info().sources if source.rows))
    can_rank_sources = 1 < len(bank_sources) < MAX_CORPORA  # the task takes one of the places in an overlap
    names = _arm_names(study, can_rank_sources)

    has_domain_arm = "dapt" in names or "dapt-tapt" in names
    guesses_domain = has_domain_arm and can_rank_sources and not study.domain_texts and not study.sources
    domain_sources = study.sources
    unrelated_sources: tuple[str, ...] = ()
    notes = []
    if guesses_domain or UNRELATED in names:
        least_related, most_related = _least_and_most_related(study)
        display_names = short_names(bank_sources)
        if guesses_domain:
            domain_sources = (bank_sources[most_related],)
            notes.append(
                f"The domain was {display_names[most_related]}, the source that shares most words with the task."
            )
        if UNRELATED in names:
            unrelated_sources = (bank_sources[least_related],)
            notes.append(f"The unrelated source was {display_names[least_related]}.")

    inputs = _inputs_of_every_arm(study, domain_sources, unrelated_sources)
    return {name: inputs[name] for name in names}, notes


def _arm_names(study: AdaptationStudy, can_rank_sources: bool) -> list[ArmName]:
    """The arms that the user named, or else all that are possible."""
    impossible: dict[ArmName, str] = {}
    if not study.curated_texts:
        impossible[CURATED] = "curated-tapt needs more unlabelled text from the task's source. Pass --curated FILE."
    if not can_rank_sources:
        impossible[UNRELATED] = (
            f"The unrelated control takes a bank of 2 to {MAX_CORPORA - 1} sources. Leave out that --arm."
        )
    if not study.adapting.arm:
        return [name for name in ARM_ORDER if name not in impossible]
    for name, reason in impossible.items():
        if name in study.adapting.arm:
            raise InputError(reason)
    return [name for name in ARM_ORDER if name in study.adapting.arm]


def _least_and_most_related(study: AdaptationStudy) -> tuple[int, int]:
    """The places, among the bank's sources, of those that share fewest and most words with the task."""
    with warnings.catch_warnings(action="ignore", category=SentsiftWarning):
        shares = overlap(study.task_texts, study.bank).shares
    shared_with_task = shares[0][1:]  # the task is the first corpus, and each source is a further one
    order = np.argsort(shared_with_task, kind="stable")
    return int(order[0]), int(order[-1])


def _inputs_of_every_arm(
    study: AdaptationStudy, domain_sources: tuple[str, ...], unrelated_sources: tuple[str, ...]
) -> dict[ArmName, ArmInputs]:
    task = study.task_texts

    def with_rows_of_the_bank(recipe: RecipeName) -> ArmInputs:
        return ArmInputs(recipe, task, study.bank, study.sources, neighbours=study.adapting.neighbours)

    def with_the_domain(recipe: RecipeName) -> ArmInputs:
        if study.domain_texts:
            return ArmInputs(recipe, task, domain=study.domain_texts)
        return ArmInputs(recipe, task, study.bank, domain_sources)

    return {
        "tapt": ArmInputs("tapt", task),
        RANDOM_ROWS: with_rows_of_the_bank(RANDOM_ROWS),
        "knn-tapt": with_rows_of_the_bank("knn-tapt"),
        CURATED: ArmInputs(CURATED, [*task, *study.curated_texts]),
        "dapt": with_the_domain("dapt"),
        "dapt-tapt": with_the_domain("dapt-tapt"),
        UNRELATED: ArmInputs("dapt", task, study.bank, unrelated_sources),
    }
