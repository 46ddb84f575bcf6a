"""SASE (Du et al. 2020, arXiv 2010.02194): a triplet loss on paraphrases, with the batch's hardest negatives."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
import xxhash
from pydantic import BaseModel
from torch.nn.functional import normalize

from sentsift.arrays import Hashes, Ints, KeySet
from sentsift.corpus.pairs import Pairs
from sentsift.corpus.text.copies import copy_keys
from sentsift.devices import model_device
from sentsift.encoders.folders import unfinished_folder
from sentsift.encoders.measures import check_scored, correlations
from sentsift.encoders.neural.checkpoint import Checkpoint
from sentsift.encoders.neural.runtime import explaining_out_of_memory, seeded, take_step
from sentsift.encoders.options import SaseOptions
from sentsift.encoders.protocol import Encoder
from sentsift.encoders.sase.start import make_student
from sentsift.encoders.sase.students import SaseStudent
from sentsift.errors import InputError, warn
from sentsift.progress import progress, showing_progress

BELOW_ANY_COSINE = -2
"""The score of a sentence that may not be a negative, so that any other is chosen before it."""


class SaseRun(BaseModel):
    """What `encoder sase --json` prints."""

    pairs: int
    """How many pairs were trained on."""
    left_out: int
    """How many pairs shared a text with the dev file."""
    pearson: dict[int, float]
    """The correlation on the dev file, by step."""
    best_step: int
    """The step whose weights were saved. It is 0 if training did not improve on the start."""


def train_sase(pairs: Pairs, dev: Pairs, init: Encoder | None, out: Path, options: SaseOptions) -> SaseRun:
    """Train an encoder on the pairs, and save in `out` the checkpoint that does best on the scored `dev` pairs.

    The encoder in training is called the student. It starts from `init`, or if that is None from the default for
    `options.student`. An interrupted run resumes from its checkpoint in `out` when it is given the same arguments.
    """
    check_scored(dev)
    training_pairs, text_hashes = _without_dev_texts(pairs, dev)
    device = model_device(options.device)
    with unfinished_folder(out) as work_folder, seeded(options.seed, device), explaining_out_of_memory():
        student = make_student(init, [*training_pairs.left, *training_pairs.right], options).to(device)
        optimisers = student.optimisers(options.learning_rate or student.default_rate)
        data_digest = xxhash.xxh3_64_hexdigest(text_hashes.tobytes() + dev.scores.tobytes())
        run_identity = [options.model_dump(exclude={"device"}), data_digest]
        checkpoint = Checkpoint(work_folder, run_identity, student, optimisers)
        if not checkpoint.scores:  # a new run, whose untrained student is the one to beat
            checkpoint.record(0, correlations(student.encoder(), dev).pearson)
        _train(student, optimisers, checkpoint, torch.from_numpy(text_hashes).to(device), dev, options)
        checkpoint.restore_best()
        student.encoder().save(out)
    if checkpoint.best_step == 0:
        warn("No step did better on --dev than the start, which was saved. Try a lower --learning-rate, or more pairs.")
    left_out = len(pairs) - len(training_pairs)
    return SaseRun(
        pairs=len(training_pairs), left_out=left_out, pearson=checkpoint.scores, best_step=checkpoint.best_step
    )


def triplet_loss(vectors: torch.Tensor, text_hashes: torch.Tensor, margin: float, hard: bool) -> torch.Tensor:
    """The mean amount by which a sentence fails to be `margin` nearer its paraphrase than a negative.

    A sentence's negative comes from another pair, which must share no text with its own pair.

    Args:
        vectors: (2n, dimensions): n sentences, and then their paraphrases in the same order.
        text_hashes: (2n,): a hash of each text, which is equal for copies.
        margin: In units of cosine.
        hard: Whether the negative is the nearest allowed sentence, or a random one.
    """
    vectors = normalize(vectors)
    device = text_hashes.device
    pair_count = len(text_hashes) // 2
    paraphrases = torch.arange(len(text_hashes), device=device).roll(pair_count)  # i and i + n point to each other
    with torch.no_grad():
        pairs_share_text = _pairs_share_text(text_hashes, paraphrases)
        scores = vectors @ vectors.T if hard else torch.rand(pairs_share_text.shape, device=device)
        negatives = scores.masked_fill_(pairs_share_text, BELOW_ANY_COSINE).argmax(dim=1)
    positive_cosines = (vectors * vectors[paraphrases]).sum(dim=1)
    negative_cosines = (vectors * vectors[negatives]).sum(dim=1)
    losses = (margin - positive_cosines + negative_cosines).relu()
    has_no_negative = pairs_share_text.all(dim=1)
    return losses.masked_fill(has_no_negative, 0).mean()


def _pairs_share_text(text_hashes: torch.Tensor, paraphrases: torch.Tensor) -> torch.Tensor:
    """(2n, 2n): at [i, j], whether the pair of sentence i has a text in common with the pair of sentence j."""
    i_equals_j = text_hashes[:, None] == text_hashes
    pair_of_i_has_j = i_equals_j | i_equals_j[paraphrases]
    pair_of_i_has_paraphrase_of_j = pair_of_i_has_j[:, paraphrases]
    return pair_of_i_has_j | pair_of_i_has_paraphrase_of_j


def _text_hashes(pairs: Pairs) -> Hashes:
    """(2, pairs): the hashes of the left texts and of the right. They ignore case, spaces and punctuation."""
    return copy_keys([*pairs.left, *pairs.right]).whole.reshape(2, -1)


def _without_dev_texts(pairs: Pairs, dev: Pairs) -> tuple[Pairs, Ints]:
    """Leave out the pairs that share a text with `dev`. Returns the others, and their texts' hashes as (2, pairs)."""
    dev_hashes = KeySet(_text_hashes(dev).ravel())
    hashes = _text_hashes(pairs)
    left_hashes, right_hashes = hashes
    is_kept = ~(dev_hashes.contains(left_hashes) | dev_hashes.contains(right_hashes))
    if np.count_nonzero(is_kept) < 2:
        raise InputError("Training takes two pairs that share no text with --dev. Pass more pairs, or another --dev.")
    return pairs[is_kept], hashes[:, is_kept].view(np.int64)  # PyTorch has few operations on uint64


def _train(
    student: SaseStudent,
    optimisers: Sequence[torch.optim.Optimizer],
    checkpoint: Checkpoint,
    text_hashes: torch.Tensor,
    dev: Pairs,
    options: SaseOptions,
) -> None:
    """Run the steps that the checkpoint has not yet seen, scoring `dev` at even intervals.

    `text_hashes` is (2, pairs).
    """
    pair_count = text_hashes.shape[1]
    batch_size = min(pair_count, options.batch_size or student.schedule.batch_size)
    epochs = options.epochs or student.schedule.epochs
    steps_per_epoch = pair_count // batch_size
    step_count = math.ceil(epochs * steps_per_epoch)  # --epochs may be a fraction
    evaluation_steps = set(np.linspace(0, step_count, student.schedule.evaluations + 1).round().tolist())
    steps = range(checkpoint.step, step_count)

    with progress("Training", step_count, " steps") as advance:
        advance(checkpoint.step)
        for step, batch in zip(steps, _batches(steps, pair_count, batch_size, options.seed), strict=True):
            torch.manual_seed(options.seed + step)  # so that a resumed run draws the same numbers
            student.train()
            # The student takes the numbers of its texts, which are all the left sides and then all the right sides.
            vectors = student(np.concatenate([batch, batch + pair_count]))
            batch_hashes = text_hashes[:, batch].ravel()
            loss = triplet_loss(vectors, batch_hashes, options.margin, options.negatives == "hard")
            take_step(loss, optimisers)
            steps_done = step + 1
            if steps_done in evaluation_steps:
                with showing_progress(False):
                    checkpoint.record(steps_done, correlations(student.encoder(), dev).pearson)
            advance(1)


def _batches(steps: range, pair_count: int, batch_size: int, seed: int) -> Iterator[Ints]:
    """The numbers of the pairs for each step. They depend on the step alone, so a run can resume at any.

    Each epoch shuffles the pairs, and leaves out those at the end that do not fill a batch.
    """
    order = None
    for step in steps:
        epoch, batch_number = divmod(step, pair_count // batch_size)
        if order is None or batch_number == 0:
            order = np.random.default_rng([seed, epoch]).permutation(pair_count)
        start = batch_number * batch_size
        yield order[start : start + batch_size]
