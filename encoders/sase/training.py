"""SASE (Du et al. 2020, arXiv 2010.02194): a triplet loss on paraphrases, with the batch's hardest negatives."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
import xxhash
from pydantic import BaseModel
from torch.nn.functional import normalize

from sentsift.arrays import Ints, KeySet
from sentsift.corpus.pairs import Pairs
from sentsift.corpus.text.words import copy_keys
from sentsift.devices import model_device
from sentsift.encoders.folders import unfinished_folder
from sentsift.encoders.measures import check_scored, correlations
from sentsift.encoders.neural.checkpoint import Checkpoint
from sentsift.encoders.neural.runtime import enough_memory, seeded, take_step
from sentsift.encoders.options import SaseOptions
from sentsift.encoders.protocol import Encoder
from sentsift.encoders.sase.start import make_student
from sentsift.encoders.sase.students import SaseStudent
from sentsift.errors import InputError, warn
from sentsift.progress import progress, showing_progress

BELOW_ANY_COSINE = -2


class SaseRun(BaseModel):
    """What `encoder sase --json` prints."""

    pairs: int
    """How many pairs were trained on."""
    left_out: int
    """How many pairs shared a text with the dev file."""
    pearson: dict[int, float]
    """The correlation on the dev file, by step."""
    best_step: int


def train_sase(pairs: Pairs, dev: Pairs, init: Encoder | None, out: Path, options: SaseOptions) -> SaseRun:
    """Train an encoder on the pairs, and save in `out` the checkpoint that does best on the scored `dev` pairs."""
    check_scored(dev)
    training_pairs, keys = _without_dev_texts(pairs, dev)
    device = model_device(options.device)
    with unfinished_folder(out) as work_folder, seeded(options.seed, device), enough_memory():
        student = make_student(init, [*training_pairs.left, *training_pairs.right], options).to(device)
        optimisers = student.optimisers(options.learning_rate or student.default_rate)
        data_digest = xxhash.xxh3_64_hexdigest(keys.tobytes() + dev.scores.tobytes())
        identity = [options.model_dump(exclude={"device"}), data_digest]
        checkpoint = Checkpoint(work_folder, identity, student, optimisers)
        if not checkpoint.scores:
            checkpoint.record(0, correlations(student.encoder(), dev).pearson)
        _train(student, optimisers, checkpoint, torch.from_numpy(keys).to(device), dev, options)
        checkpoint.restore_best()
        student.encoder().save(out)
    if checkpoint.best_step == 0:
        warn("No step did better on --dev than the start, which was saved. Try a lower --learning-rate, or more pairs.")
    left_out = len(pairs) - len(training_pairs)
    return SaseRun(
        pairs=len(training_pairs), left_out=left_out, pearson=checkpoint.scores, best_step=checkpoint.best_step
    )


def triplet_loss(vectors: torch.Tensor, keys: torch.Tensor, margin: float, hard: bool) -> torch.Tensor:
    """The mean amount by which a sentence fails to be `margin` nearer its paraphrase than a negative.

    A sentence's negative comes from another pair, which must share no text with its own pair.

    Args:
        vectors: (2n, dimensions): n sentences, and then their paraphrases in the same order.
        keys: (2n,): a hash of each text, which is equal for copies.
        margin: In units of cosine.
        hard: Whether the negative is the nearest allowed sentence, or a random one.
    """
    vectors = normalize(vectors)
    partners = torch.arange(len(keys), device=keys.device).roll(len(keys) // 2)
    with torch.no_grad():
        is_copy = keys[:, None] == keys
        copies_either_side = is_copy | is_copy[partners]
        pairs_share_text = copies_either_side | copies_either_side[:, partners]
        preference = vectors @ vectors.T if hard else torch.rand(is_copy.shape, device=keys.device)
        negatives = preference.masked_fill_(pairs_share_text, BELOW_ANY_COSINE).argmax(dim=1)
    positive_cosines = (vectors * vectors[partners]).sum(dim=1)
    negative_cosines = (vectors * vectors[negatives]).sum(dim=1)
    losses = (margin - positive_cosines + negative_cosines).relu()
    has_no_negative = pairs_share_text.all(dim=1)
    return losses.masked_fill(has_no_negative, 0).mean()


def _without_dev_texts(pairs: Pairs, dev: Pairs) -> tuple[Pairs, Ints]:
    """Leave out the pairs that share a text with `dev`. Returns the others, and their texts' hashes as (2, pairs)."""
    dev_keys = KeySet(copy_keys([*dev.left, *dev.right]).whole)
    keys = copy_keys([*pairs.left, *pairs.right]).whole.reshape(2, -1)
    left_keys, right_keys = keys
    is_kept = ~(dev_keys.contains(left_keys) | dev_keys.contains(right_keys))
    if np.count_nonzero(is_kept) < 2:
        raise InputError("Training takes two pairs that share no text with --dev. Pass more pairs, or another --dev.")
    return pairs[is_kept], keys[:, is_kept].view(np.int64)


def _train(
    student: SaseStudent,
    optimisers: Sequence[torch.optim.Optimizer],
    checkpoint: Checkpoint,
    keys: torch.Tensor,
    dev: Pairs,
    options: SaseOptions,
) -> None:
    """Run the steps that the checkpoint has not yet seen. `keys` is (2, pairs)."""
    pair_count = keys.shape[1]
    batch_size = min(pair_count, options.batch_size or student.schedule.batch_size)
    epochs = options.epochs or student.schedule.epochs
    step_count = math.ceil(epochs * (pair_count // batch_size))
    checked_steps = set(np.linspace(0, step_count, student.schedule.checks + 1).round().tolist())
    steps = range(checkpoint.step, step_count)

    with progress("Training", step_count, " steps") as advance:
        advance(checkpoint.step)
        for step, batch in zip(steps, _batches(steps, pair_count, batch_size, options.seed), strict=True):
            torch.manual_seed(options.seed + step)  # so that a resumed run draws the same numbers
            student.train()
            # The student's texts are all the left sides, and then all the right sides.
            vectors = student(np.concatenate([batch, batch + pair_count]))
            loss = triplet_loss(vectors, keys[:, batch].ravel(), options.margin, options.negatives == "hard")
            take_step(loss, optimisers)
            steps_done = step + 1
            if steps_done in checked_steps:
                with showing_progress(False):
                    checkpoint.record(steps_done, correlations(student.encoder(), dev).pearson)
            advance(1)


def _batches(steps: range, pair_count: int, batch_size: int, seed: int) -> Iterator[Ints]:
    """The numbers of the pairs for each step. They depend on the step alone, so a run can resume at any."""
    order = None
    for step in steps:
        epoch, batch_number = divmod(step, pair_count // batch_size)
        if order is None or batch_number == 0:
            order = np.random.default_rng([seed, epoch]).permutation(pair_count)
        start = batch_number * batch_size
        yield order[start : start + batch_size]
