"""From a recipe and the user's files to the text of each stage, and the text that is held out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, compress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Mask
from sentsift.corpus.io.spooled import SpooledTexts
from sentsift.corpus.options import ExclusionOptions
from sentsift.corpus.other_files import read_leniently
from sentsift.corpus.text.containment import Containment
from sentsift.corpus.text.copies import copy_keys
from sentsift.corpus.text.normalise import as_mask, trim
from sentsift.corpus.text.sample import sampled
from sentsift.errors import InputError, counted
from sentsift.selection.inputs import batches_from, read_exclusions, read_texts, text_batches
from sentsift.selection.modes.table import BASELINE_MODE
from sentsift.selection.request import MAX_EXAMPLES, Request
from sentsift.selection.result import Selection
from sentsift.selection.retrieval.blocklist import Blocklist
from sentsift.selection.selector import Selector
from sentsift.training.pretraining.conversations import RENDERED, ConversationReader
from sentsift.training.pretraining.options import PretrainingOptions
from sentsift.training.pretraining.recipes import DEFAULT_NEIGHBOURS, RECIPES, StageSettings

MAX_HELD_OUT_ROWS = 2000
HELD_OUT_SHARE = 0.05
MAX_ROW_CHARACTERS = 1 << 24
"""A row that is held out is cut at this length."""
NOTHING_TO_TRAIN_ON = "All of the text is also held out or excluded. Name other text for --eval, or none."


@dataclass(frozen=True)
class TextArguments:
    """The arguments of `pretrain` that hold text. Each is None, or is given like the examples of a selection."""

    files: Any
    domain: Any = None
    held_out: Any = None
    with_test: Any = None
    exclude: Any = None


class Barrier:
    """Keeps held-out and excluded text out of training.

    No row may be a copy of such a text, or quote an excluded one. Plain text may not share a sentence with one either.
    Conversations often do by chance, so they may not quote a held-out one instead.
    """

    def __init__(self, held_out: list[str], excluded: list[str], has_conversations: bool) -> None:
        self._copies = Blocklist([*held_out, *excluded])
        self._quotes = Containment([*held_out, *excluded] if has_conversations else excluded)

    def bars(self, batch: pa.Table) -> Mask:
        texts = batch["text"].to_pylist()
        is_barred = self._copies.touches(texts)
        if RENDERED in batch.schema.names and batch[RENDERED].null_count < len(batch):
            is_barred = np.where(as_mask(batch[RENDERED].is_valid()), self._copies.blocks(copy_keys(texts)), is_barred)
        return is_barred | self._quotes.is_quoted_in(texts)


@dataclass(frozen=True)
class PretrainingStage:
    settings: StageSettings
    texts: list[SpooledTexts]
    barrier: Barrier

    @property
    def given_rows(self) -> int:
        """The number of rows before any is blocked."""
        return sum(part.rows for part in self.texts)

    def training_texts(self) -> Iterator[list[str]]:
        """The rows that may be trained on, a batch at a time."""
        for batch in chain.from_iterable(self.texts):
            yield _as_trained(batch.filter(~self.barrier.bars(batch))).to_pylist()

    def steps(self, rows: int, batch_size: int) -> int:
        """How many steps the stage takes with this many rows of tokens."""
        limits = []
        if self.settings.max_steps:
            limits.append(self.settings.max_steps)
        if self.settings.epochs:
            limits.append(math.ceil(self.settings.epochs * rows / batch_size))
        return min(limits)


@dataclass(frozen=True)
class PretrainingTexts:
    stages: list[PretrainingStage]
    held_out: list[str]
    """In random order, so that the first few are a fair sample."""
    warnings: list[str]
    has_conversations: bool
    """If so, the special tokens that stand in the texts are to be read as such."""


def gather_texts(
    given: TextArguments,
    bank: Selector | None,
    options: PretrainingOptions,
    reading: ExclusionOptions,
    conversations: ConversationReader | None = None,
) -> PretrainingTexts:
    """Read the files, take rows from the bank, and share the text out among the recipe's stages.

    `conversations` is for a causal model. To any other, a conversation is the text of its turns.
    """
    _check_arguments(given, bank, options)
    recipe = RECIPES[options.recipe]
    task = _spool(given.files, reading, conversations)
    domain = _spool(given.domain, reading, conversations)
    test = _spool(given.with_test, reading, conversations)
    if recipe.domain_stage and bank:
        domain = SpooledTexts(bank.backend.source_batches(options.source))
    if not recipe.task_stage and not domain.rows:  # with no other domain, the files are the domain
        domain = task

    held_out_from = task if task.rows else domain
    if given.held_out is None:
        candidates = _sample_to_hold_out(held_out_from, options.seed)
    elif conversations is None:
        candidates = _in_fixed_order(read_texts(given.held_out, reading, "evaluate"))
    else:
        held_out_from = _spool(given.held_out, reading, conversations, leniently=True)
        candidates = _in_fixed_order([text for batch in held_out_from for text in trim(batch["text"]).to_pylist()])
    held_out, warnings = _without_test_text(candidates, test)
    excluded = read_exclusions(given.exclude, reading)
    if test.rows and Blocklist(excluded).touches(_as_list(test)).all():
        raise InputError("All of --with-test is also in --exclude. Leave one of them out.")
    has_conversations = conversations is not None and conversations.has_read_any
    barrier = Barrier(held_out, excluded, has_conversations)

    stages = []
    if recipe.domain_stage:
        settings = _with_user_settings(recipe.domain_stage, options)
        if options.domain_steps:
            settings = replace(settings, max_steps=options.domain_steps, epochs=None)
        texts = [domain] if recipe.task_stage else [domain, test]  # test text joins the last stage
        stages.append(PretrainingStage(settings, texts, barrier))
    if recipe.task_stage:
        texts = [task, test]
        if recipe.added_rows and bank:
            examples = pa.table({"text": pa.array(_as_list(task), pa.large_string())})
            allowed = examples.filter(~barrier.bars(examples))["text"].to_pylist()
            selection = _select_added_rows(bank, allowed, [*held_out, *excluded], options)
            warnings += selection.summary.notices()
            texts.append(SpooledTexts(selection.batches()))
        stages.append(PretrainingStage(_with_user_settings(recipe.task_stage, options), texts, barrier))
    if has_conversations:
        held_out = _trained_forms(held_out, held_out_from)
    return PretrainingTexts(stages, held_out, warnings, has_conversations)


def _check_arguments(given: TextArguments, bank: Selector | None, options: PretrainingOptions) -> None:
    recipe = RECIPES[options.recipe]
    has_bank = bank is not None
    has_domain_files = given.domain is not None
    has_domain = has_bank or has_domain_files
    needs_files = recipe.task_stage is not None or not has_domain
    if needs_files and given.files is None:
        raise InputError("There is no text to train on. Name a FILE.")
    if recipe.added_rows and not has_bank:
        raise InputError(f"{options.recipe} takes rows from a bank. Name one with --bank.")
    if recipe.domain_stage and recipe.task_stage and not has_domain:
        raise InputError(f"{options.recipe} needs a domain. Pass --domain FILE, or --bank and --source.")
    if options.source and not has_bank:
        raise InputError("--source chooses among a bank's sources. Pass --bank too.")
    if has_domain_files and not recipe.domain_stage:
        raise InputError("--domain is for --recipe dapt and dapt-tapt. Name one.")
    if has_bank and not recipe.added_rows and not recipe.domain_stage:
        raise InputError("--bank is for --recipe knn-tapt, rand-tapt, dapt and dapt-tapt. Name one.")
    if has_bank and has_domain_files:
        raise InputError("The domain is either --domain or a source of --bank. Leave one out.")


def _with_user_settings(settings: StageSettings, options: PretrainingOptions) -> StageSettings:
    """Either of --max-steps and --epochs replaces both of the recipe's limits."""
    if options.max_steps or options.epochs:
        settings = replace(settings, max_steps=options.max_steps, epochs=options.epochs)
    if options.layout:
        settings = replace(settings, layout=options.layout)
    return settings


def _spool(
    given: Any, reading: ExclusionOptions, conversations: ConversationReader | None, leniently: bool = False
) -> SpooledTexts:
    """Copy the rows that are not blank into a temporary file. Read `leniently`, they may have other columns."""
    if given is None:
        return SpooledTexts([])
    if conversations is None:
        batches = text_batches(given, reading, "the text", strict=True)
    else:
        reader = partial(read_leniently, conversations.read) if leniently else conversations.read
        batches = batches_from(given, "the text", partial(reader, options=reading))
    filled = (batch.filter(pc.not_equal(trim(batch["text"]), "")) for batch in batches)
    texts = SpooledTexts(filled, ["text"] if conversations is None else ["text", RENDERED])
    if not texts.rows:
        raise InputError("One of the inputs holds no text. Check that it is the right file.")
    return texts


def _as_list(texts: SpooledTexts) -> list[str]:
    if texts.rows > MAX_EXAMPLES:
        raise InputError(f"A task's text is limited to {MAX_EXAMPLES:,} rows here. Pass a part of it.")
    return [text for batch in texts for text in batch["text"].to_pylist()]


def _unblocked(texts: list[str], blocklist: Blocklist) -> list[str]:
    return list(compress(texts, ~blocklist.touches(texts)))


def _as_trained(batch: pa.Table) -> pa.ChunkedArray:
    return pc.coalesce(batch[RENDERED], batch["text"]) if RENDERED in batch.schema.names else batch["text"]


def _trained_forms(wanted: list[str], texts: SpooledTexts) -> list[str]:
    """Some of the texts, as they would be trained on."""
    trimmed = trim(pa.array(wanted, pa.large_string()))
    forms: dict[str, str] = {}
    for batch in texts:
        if RENDERED in batch.schema.names:
            found = batch.filter(pc.and_(pc.is_in(trim(batch["text"]), trimmed), batch[RENDERED].is_valid()))
            forms.update(zip(trim(found["text"]).to_pylist(), found[RENDERED].to_pylist(), strict=True))
    return [forms.get(key, text) for key, text in zip(trimmed.to_pylist(), wanted, strict=True)]


def _in_fixed_order(rows: list[str]) -> list[str]:
    """A random order that does not follow the run's seed, so that any two runs measure the same rows."""
    return [rows[row] for row in np.random.default_rng(0).permutation(len(rows))]


def _sample_to_hold_out(texts: SpooledTexts, seed: int) -> list[str]:
    if texts.rows < 2:
        raise InputError("One row cannot be both trained on and held out. Pass more text, or --eval FILE.")
    size = min(MAX_HELD_OUT_ROWS, math.ceil(HELD_OUT_SHARE * texts.rows))
    return sampled(texts, size, seed=seed, characters=MAX_ROW_CHARACTERS)


def _without_test_text(candidates: list[str], test: SpooledTexts) -> tuple[list[str], list[str]]:
    """The candidates that --with-test does not train on, and a warning if that is not all of them."""
    held_out = _unblocked(candidates, Blocklist(_as_list(test)))
    if not held_out:
        raise InputError("All of the held-out text is also in --with-test. Name other text for --eval, or none.")
    if len(held_out) == len(candidates):
        return held_out, []
    return held_out, [f"Not scored: {counted(len(candidates) - len(held_out), 'row')} that --with-test has too."]


def _select_added_rows(
    bank: Selector, examples: list[str], blocked: list[str], options: PretrainingOptions
) -> Selection:
    """Each example's nearest rows in the bank or, as a control, just as many random rows."""
    if not examples:
        raise InputError(NOTHING_TO_TRAIN_ON)
    shared = {
        "examples": examples,
        "exclude": blocked,
        "source": options.source,
        "dedupe": "copies",
        "seed": options.seed,
    }
    neighbours = options.neighbours or DEFAULT_NEIGHBOURS
    nearest = bank.backend.select(Request.from_keywords({**shared, "neighbours": neighbours}), None)
    if RECIPES[options.recipe].added_rows == "nearest" or len(nearest) == 0:
        return nearest
    return bank.backend.select(Request.from_keywords({**shared, "size": len(nearest), "mode": BASELINE_MODE}), None)
