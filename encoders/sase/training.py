"""SASE (Du et al. 2020, arXiv 2010.02194): a triplet loss on paraphrases, with the batch's hardest negatives."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
import xxhash
from pydantic import BaseModel
from torch.nn.functional import normalize

from sentsift.arrays import Ints, KeySet
from sentsift.corpus.io.pairs import Pairs
from sentsift.corpus.text.words import copy_keys
from sentsift.devices import model_device
from sentsift.encoders.default import FIT_ROWS, check_readable, default_table, default_transformer
from sentsift.encoders.folders import making
from sentsift.encoders.load import load_named
from sentsift.encoders.measures import check_scored, correlations
from sentsift.encoders.neural.checkpoint import Checkpoint
from sentsift.encoders.neural.pretrained import enough_memory, seeded
from sentsift.encoders.options import SaseTraining
from sentsift.encoders.protocol import Encoder
from sentsift.encoders.sase.students import Attending, Averaging, Student
from sentsift.encoders.static import trigrams
from sentsift.encoders.static.table import DIMENSIONS, TokenTable
from sentsift.encoders.static.trigrams import TrigramTable
from sentsift.errors import InputError, warn
from sentsift.progress import progress, showing_progress

CHECKS = 20
"""How often the dev file is scored in a run."""
RATES = {"table": 7e-3, "scratch": 3e-2, "transformer": 2e-5}
_KINDS = {"token": "token-table", "trigram": "trigram-table", "transformer": "transformer"}


class SaseRun(BaseModel):
    pairs: int
    left_out: int
    """Pairs that shared a text with the dev file."""
    pearson: dict[int, float]
    """On the dev file, by step."""
    best_step: int


def train_sase(pairs: Pairs, dev: Pairs, start: Encoder | None, out: Path, options: SaseTraining) -> SaseRun:
    check_scored(dev)
    barred = KeySet(copy_keys([*dev.left, *dev.right]).whole)
    keys = copy_keys([*pairs.left, *pairs.right]).whole.reshape(2, -1)
    clean = ~(barred.contains(keys[0]) | barred.contains(keys[1]))
    if clean.sum() < 2:
        raise InputError("Training takes two pairs that share no text with --dev. Pass more pairs, or another --dev.")
    pairs, keys, device = pairs[clean], keys[:, clean].view(np.int64), model_device(options.device)
    with making(out) as work, seeded(options.seed, device), enough_memory():
        student, rate = _student(start, [*pairs.left, *pairs.right], options)
        optimisers = student.to(device).optimisers(options.learning_rate or rate)
        data = xxhash.xxh3_64_hexdigest(keys.tobytes() + dev.scores.tobytes())
        checkpoint = Checkpoint(work, [options.model_dump(exclude={"device"}), data], student, *optimisers)
        if not checkpoint.scores:
            checkpoint.note(0, correlations(student.encoder(), dev)[0])
        _train(student, optimisers, checkpoint, torch.from_numpy(keys).to(device), dev, options)
        checkpoint.restore_best()
        student.encoder().save(out)
    if not checkpoint.best_step:
        warn(
            ["No step did better on --dev than the start, which was saved. Try a lower --learning-rate, or more pairs."]
        )
    left_out = len(clean) - len(pairs)
    return SaseRun(pairs=len(pairs), left_out=left_out, pearson=checkpoint.scores, best_step=checkpoint.best_step)


def triplet_loss(vectors: torch.Tensor, keys: torch.Tensor, margin: float, hard: bool) -> torch.Tensor:
    """Of (2 n) vectors: n sentences, then their paraphrases. A copy of either side, by its key, is no negative."""
    vectors, partners = normalize(vectors), torch.arange(len(keys), device=keys.device).roll(len(keys) // 2)
    with torch.no_grad():
        same = keys[:, None] == keys
        related = same | same[partners]
        related = related | related[:, partners]
        merit = vectors @ vectors.T if hard else torch.rand(related.shape, device=keys.device)
        negatives = merit.masked_fill_(related, -2).argmax(dim=1)
    gaps = margin - (vectors * vectors[partners]).sum(dim=1) + (vectors * vectors[negatives]).sum(dim=1)
    return (gaps.relu() * ~related.all(dim=1)).mean()


def _train(
    student: Student,
    optimisers: Sequence[torch.optim.Optimizer],
    checkpoint: Checkpoint,
    keys: torch.Tensor,
    dev: Pairs,
    options: SaseTraining,
) -> None:
    count, slow = keys.shape[1], options.student == "transformer"
    size = min(count, options.batch_size or (32 if slow else 512))
    steps = math.ceil((options.epochs or (1 if slow else 3)) * (count // size))
    checks = set(np.linspace(0, steps, 1 + (CHECKS // 4 if slow else CHECKS)).round().tolist())

    @lru_cache(1)
    def order(epoch: int) -> Ints:
        return np.random.default_rng([options.seed, epoch]).permutation(count)

    with progress("Training", steps, " steps") as advance:
        advance(checkpoint.step)
        for step in range(checkpoint.step, steps):
            epoch, place = divmod(step, count // size)
            rows = order(epoch)[place * size :][:size]
            torch.manual_seed(options.seed + step)  # so that a resumed run draws the same
            vectors = student.train()(np.concatenate([rows, rows + count]))
            loss = triplet_loss(vectors, keys[:, rows].ravel(), options.margin, options.negatives == "hard")
            if not loss.isfinite():
                raise InputError("Training diverged. Pass a lower --learning-rate.")
            torch.autograd.backward(loss)
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()
            if step + 1 in checks:
                with showing_progress(False):
                    checkpoint.note(step + 1, correlations(student.encoder(), dev)[0])
            advance(1)


def _student(start: Encoder | None, texts: list[str], options: SaseTraining) -> tuple[Student, float]:
    """And its default learning rate."""
    random = np.random.default_rng(options.seed)
    sample = [texts[place] for place in random.permutation(len(texts))[:FIT_ROWS]]
    if start and start.kind != _KINDS[options.student]:
        raise InputError(f"--init is a {start.kind}, and --student is {options.student}. Make them agree.")
    if options.student == "transformer":
        if options.scratch:
            raise InputError("A transformer is not trained from scratch here. Leave out --scratch.")
        start = start or load_named(default_transformer(sample), options.device)
        warn(check_readable(start, sample))
        return Attending(start, texts), RATES["transformer"]
    scratch = options.scratch or (options.student == "trigram" and not start)
    if options.student == "trigram":
        start = start or TrigramTable(np.empty((1 << trigrams.BITS, DIMENSIONS), np.float32))
    start = start or default_table(sample, options.device, fitted=not scratch)[0]
    assert isinstance(start, TokenTable | TrigramTable)
    if scratch:
        table = random.standard_normal(start.table.shape, np.float32)
        start = (
            TrigramTable(table) if isinstance(start, TrigramTable) else replace(start, tensors={"embeddings": table})
        )
    warn(check_readable(start, sample))
    return Averaging(start, texts), RATES["scratch" if scratch else "table"]
