"""Training VAMPIRE on a corpus of any size, until its topics stop gaining in coherence."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch
from pydantic import BaseModel
from scipy import sparse

from sentsift.devices import model_device
from sentsift.encoders.folders import unfinished_folder
from sentsift.encoders.neural.checkpoint import Checkpoint
from sentsift.encoders.neural.runtime import explaining_out_of_memory, seeded, take_step
from sentsift.encoders.options import VampireOptions
from sentsift.encoders.vampire.autoencoder import Autoencoder
from sentsift.encoders.vampire.coherence import coherence
from sentsift.encoders.vampire.counted_corpus import CountedCorpus
from sentsift.encoders.vampire.encoder import Vampire
from sentsift.progress import progress

REFERENCE_ROWS = 50_000
"""Coherence is measured on about this many rows, or on a tenth of a smaller corpus. They are not trained on."""
MIN_REFERENCE_STRIDE = 10
TOP_WORDS = 10
EVALUATION_STEPS = 250
"""Coherence is measured after each run of this many steps."""
PATIENCE_STEPS = 4 * EVALUATION_STEPS
"""Training stops when the best coherence lies this far back."""
ANNEALING_STEPS = 1000
"""The KL weight rises from 0 to 1 over this many steps, or over half of a shorter run."""
COUNT_SMOOTHING = 0.5


class VampireRun(BaseModel):
    """What `encoder vampire --json` prints."""

    rows: int
    """How many rows had at least one word of the vocabulary."""
    vocabulary: int
    npmi: dict[int, float]
    """The topics' mean coherence, by step."""
    best_step: int
    """The step whose weights were saved."""
    topics: list[list[str]]
    """The top words of each topic. The most coherent topic comes first."""


class _CorpusSplit:
    """A corpus of which evenly spaced rows are held back, as the reference for coherence."""

    def __init__(self, corpus: CountedCorpus) -> None:
        self._corpus = corpus
        self._stride = max(MIN_REFERENCE_STRIDE, len(corpus) // REFERENCE_ROWS)
        self.reference = corpus.bags(np.arange(0, len(corpus), self._stride)).astype(bool).tocsc()

    def training_batch(self, size: int, random: np.random.Generator) -> sparse.csr_array:
        """Draw rows with replacement. One of the reference gives way to the row after it, if there is one."""
        rows = random.integers(len(self._corpus), size=size)
        rows[rows % self._stride == 0] += 1
        return self._corpus.bags(np.minimum(rows, len(self._corpus) - 1))


def train_vampire(batches: Iterable[pa.Table], out: Path, options: VampireOptions) -> VampireRun:
    """Train on the `text` column of the batches, and save in `out` the checkpoint with the most coherent topics."""
    device = model_device(options.device)
    with unfinished_folder(out) as work_folder, seeded(options.seed, device), explaining_out_of_memory():
        corpus = CountedCorpus(batches, options.vocabulary, options.seed)
        model = Autoencoder(corpus.word_counts + COUNT_SMOOTHING, options.topics).to(device)
        optimiser = torch.optim.Adam(model.parameters(), options.learning_rate, fused=True)
        run_identity = [options.model_dump(exclude={"device", "mix"}), corpus.vocabulary, corpus.word_counts.tolist()]
        checkpoint = Checkpoint(work_folder, run_identity, model, [optimiser])
        split = _CorpusSplit(corpus)
        _train(model, optimiser, checkpoint, split, options)
        checkpoint.restore_best()
        Vampire.mixed(corpus.counter, model.hidden_layers(), model.mean_layers(), options.mix).save(out)

        top_words = model.top_words(TOP_WORDS)
        most_coherent_first = np.argsort(-coherence(top_words, split.reference), kind="stable")
        return VampireRun(
            rows=len(corpus),
            vocabulary=len(corpus.vocabulary) - 1,  # without the unknown word
            npmi=checkpoint.scores,
            best_step=checkpoint.best_step,
            topics=np.array(corpus.vocabulary)[top_words[most_coherent_first]].tolist(),
        )


def _train(
    model: Autoencoder,
    optimiser: torch.optim.Optimizer,
    checkpoint: Checkpoint,
    split: _CorpusSplit,
    options: VampireOptions,
) -> None:
    """Run the steps that the checkpoint has not yet seen."""
    annealing_steps = min(ANNEALING_STEPS, options.max_steps / 2)
    with progress("Training", options.max_steps, " steps") as advance:
        advance(checkpoint.step)
        for step in range(checkpoint.step + 1, options.max_steps + 1):
            if checkpoint.scores and checkpoint.step - checkpoint.best_step >= PATIENCE_STEPS:
                break
            # Each step has seeds of its own, so that a resumed run draws the same numbers.
            torch.manual_seed(options.seed + step)
            batch = split.training_batch(options.batch_size, np.random.default_rng([options.seed, step]))
            kl_weight = min(1, step / annealing_steps)
            take_step(model(batch, kl_weight), [optimiser])
            if step % EVALUATION_STEPS == 0 or step == options.max_steps:
                npmi = coherence(model.top_words(TOP_WORDS), split.reference)
                checkpoint.record(step, float(npmi.mean()))
            advance(1)
