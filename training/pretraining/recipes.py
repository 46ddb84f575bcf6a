"""From a recipe and the user's files to the text of each stage, and the text that is held out."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, compress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.corpus.io.spooled import Spooled
from sentsift.corpus.options import ExampleOptions
from sentsift.corpus.text.normalise import trim
from sentsift.corpus.text.sample import sampled
from sentsift.errors import InputError, counted
from sentsift.selection.inputs import read_texts, text_batches
from sentsift.selection.request import MAX_EXAMPLES, Request
from sentsift.selection.retrieval.filters import Blocklist
from sentsift.selection.selector import Selector
from sentsift.training.pretraining.options import NEIGHBOURS, PLAIN_EPOCHS, STEP_BUDGET, TAPT_EPOCHS, Pretraining

HELD_ROWS, HELD_SHARE = 2000, 0.05


@dataclass(frozen=True)
class Given:
    """Each is given like the examples of a selection."""

    files: Any
    domain: Any = None
    held_out: Any = None
    with_test: Any = None
    exclude: Any = None


@dataclass
class Stage:
    name: str
    parts: list[Spooled]
    layout: str
    max_steps: int | None
    epochs: float | None

    def steps(self, rows: int, batch_size: int) -> int:
        by_epochs = math.ceil((self.epochs or 0) * rows / batch_size)
        return min(filter(None, [self.max_steps, by_epochs]))


@dataclass
class Texts:
    stages: list[Stage]
    held_out: list[str]
    """In random order."""
    barred: Blocklist
    """No row is trained on that is, or shares a sentence with, one of these."""
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, given: Given, bank: Selector | None, asked: Pretraining, reading: ExampleOptions) -> "Texts":
        _check(given, bank, asked)
        own, domain, mixed = (_spooled(one, reading) for one in (given.files, given.domain, given.with_test))
        if asked.recipe in ("dapt", "dapt-tapt") and bank:
            domain = Spooled(bank._source_batches(asked.source))
        if asked.recipe == "dapt" and not domain.rows:
            own, domain = domain, own
        held = _held_out(given, own if own.rows else domain, reading, asked.seed)
        unseen = [text for text, seen in zip(held, Blocklist(_listed(mixed)).touches(held), strict=True) if not seen]
        if not unseen:
            raise InputError("All of the held-out text is also in --with-test. Name other text for --eval, or none.")
        excluded = read_texts(given.exclude, reading)
        if mixed.rows and Blocklist(excluded).touches(_listed(mixed)).all():
            raise InputError("All of --with-test is also in --exclude. Leave one of them out.")
        notes = [f"Not scored: {counted(len(held) - len(unseen), 'row')} that --with-test has too."] * (unseen != held)

        def stage(name: str, parts: list[Spooled], steps: int | None, epochs: float | None, layout: str) -> Stage:
            if asked.max_steps or asked.epochs:
                steps, epochs = asked.max_steps, asked.epochs
            if name == "dapt" and asked.domain_steps:
                steps, epochs = asked.domain_steps, None
            return Stage(name, parts, asked.layout or layout, steps, epochs)

        task, stages = [own, mixed], []
        if asked.recipe in ("dapt", "dapt-tapt"):
            stages.append(
                stage("dapt", [domain, *task[1:] * (asked.recipe == "dapt")], STEP_BUDGET, TAPT_EPOCHS, "blocks")
            )
        if asked.recipe in ("tapt", "dapt-tapt"):
            stages.append(stage("tapt", task, None, TAPT_EPOCHS, "lines"))
        elif asked.recipe != "dapt":
            task += [_retrieved(bank, own, [*unseen, *excluded], asked, notes)] if bank else []
            epochs = TAPT_EPOCHS if asked.recipe else PLAIN_EPOCHS
            stages.append(stage(asked.recipe or "the files", task, STEP_BUDGET, epochs, "lines"))
        return cls(stages, unseen, Blocklist([*unseen, *excluded]), notes)

    def of(self, stage: Stage) -> Iterator[list[str]]:
        """What the stage may train on, a batch at a time."""
        for batch in chain.from_iterable(stage.parts):
            texts = batch["text"].to_pylist()
            yield list(compress(texts, ~self.barred.touches(texts)))


def _check(given: Given, bank: Selector | None, asked: Pretraining) -> None:
    recipe, retrieves = asked.recipe, asked.recipe in ("knn-tapt", "rand-tapt")
    domains = (given.domain is not None) + (bank is not None)
    problems = {
        "There is no text to train on. Name a FILE.": given.files is None and not (recipe == "dapt" and domains),
        f"{recipe} takes rows from a bank. Name one with --bank.": retrieves and bank is None,
        "dapt-tapt needs a domain. Pass --domain FILE, or --bank and --source.": recipe == "dapt-tapt" and not domains,
        "--source chooses among a bank's sources. Pass --bank too.": asked.source and bank is None,
        "--domain is for --recipe dapt and dapt-tapt. Name one.": given.domain is not None
        and "dapt" not in str(recipe),
        "--bank is for --recipe knn-tapt, rand-tapt, dapt and dapt-tapt. Name one.": (
            bank is not None and not retrieves and "dapt" not in str(recipe)
        ),
        "The domain is either --domain or a source of --bank. Leave one out.": domains > 1,
    }
    for message in compress(problems, problems.values()):
        raise InputError(message)


def _spooled(given: Any, reading: ExampleOptions) -> Spooled:
    batches: Iterable[pa.Table] = () if given is None else text_batches(given, reading, "the text", strict=True)
    spooled = Spooled(batch.filter(pc.not_equal(trim(batch["text"]), "")) for batch in batches)
    if given is not None and not spooled.rows:
        raise InputError("One of the inputs holds no text. Check that it is the right file.")
    return spooled


def _listed(spooled: Spooled) -> list[str]:
    if spooled.rows > MAX_EXAMPLES:
        raise InputError(f"A task's text is limited to {MAX_EXAMPLES:,} rows here. Pass a part of it.")
    return [text for batch in spooled for text in batch["text"].to_pylist()]


def _held_out(given: Given, text: Spooled, reading: ExampleOptions, seed: int) -> list[str]:
    if given.held_out is not None:
        texts = read_texts(given.held_out, reading, "evaluate")
        return [texts[place] for place in np.random.default_rng(0).permutation(len(texts))]
    if text.rows < 2:
        raise InputError("One row cannot be both trained on and held out. Pass more text, or --eval FILE.")
    return sampled(text, min(HELD_ROWS, math.ceil(HELD_SHARE * text.rows)), seed=seed, characters=1 << 24)


def _retrieved(bank: Selector, own: Spooled, barred: list[str], asked: Pretraining, notes: list[str]) -> Spooled:
    """The neighbours of the texts that are trained on, or as many random rows."""
    texts = _listed(own)
    if not (examples := list(compress(texts, ~Blocklist(barred).touches(texts)))):
        raise InputError("All of the text is also held out or excluded. Name other text for --eval, or none.")
    shared = {"examples": examples, "exclude": barred, "source": asked.source, "dedupe": "copies", "seed": asked.seed}
    selection = bank._select(Request(neighbours=asked.neighbours or NEIGHBOURS, **shared), None)  # type: ignore[arg-type]
    if asked.recipe == "rand-tapt" and len(selection):
        selection = bank._select(Request(size=len(selection), mode="random", **shared), None)  # type: ignore[arg-type]
    notes += selection.summary.notices()
    return Spooled(selection.batches())
