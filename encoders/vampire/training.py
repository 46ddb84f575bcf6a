"""Training VAMPIRE on a corpus of any size, until its topics stop gaining in coherence."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from pydantic import BaseModel
from scipy import sparse

from sentsift.arrays import Floats, Ints
from sentsift.corpus.io.spooled import Ragged, Spooled
from sentsift.corpus.text.sample import sampled
from sentsift.corpus.text.tokens import Tokens
from sentsift.devices import model_device
from sentsift.encoders.folders import making
from sentsift.encoders.neural.checkpoint import Checkpoint
from sentsift.encoders.neural.pretrained import enough_memory, seeded
from sentsift.encoders.options import VampireTraining
from sentsift.encoders.static.bags import bags_of
from sentsift.encoders.vampire.autoencoder import Autoencoder
from sentsift.encoders.vampire.encoder import UNKNOWN, Vampire, Words
from sentsift.errors import InputError
from sentsift.progress import progress

VOCABULARY_ROWS, VOCABULARY_BYTES = 300_000, 32 << 20
REFERENCE_ROWS = 50_000
"""Coherence is measured on this many rows, or a tenth of the corpus, which are not trained on."""
TOP_WORDS = 10
CHECK_STEPS, PATIENCE = 250, 4
ANNEALING_STEPS = 1000


class VampireRun(BaseModel):
    rows: int
    """With at least one word of the vocabulary."""
    vocabulary: int
    npmi: dict[int, float]
    """By step."""
    best_step: int
    topics: list[list[str]]
    """The most coherent first."""


class _Corpus:
    """The text is read once, and set aside until the vocabulary is known. Its words then lie in a mapped file."""

    def __init__(self, batches: Iterable[pa.Table], options: VampireTraining) -> None:
        text = Spooled(batches)
        sample = sampled(text, VOCABULARY_ROWS, VOCABULARY_BYTES, options.seed)
        self.vocabulary = [UNKNOWN, *_commonest(sample, options.vocabulary)]
        self.words, self.counts, self._store = (
            Words.of(self.vocabulary),
            np.zeros(len(self.vocabulary), np.int64),
            Ragged(),
        )
        with progress("Counting words", text.rows) as advance:
            for batch in text:
                bags = self.words.bags(batch["text"].to_pylist())
                self._store.add(bags.indices, np.diff(bags.indptr))
                self.counts += np.bincount(bags.indices, minlength=len(self.counts))
                advance(len(batch))
        if len(self.vocabulary) < 3 or len(self) < 2:
            raise InputError("The corpus needs two rows and two words, other than stop words. Pass more text.")

    def __len__(self) -> int:
        return self._store.rows

    def bags(self, rows: Ints) -> sparse.csr_array:
        tokens, lengths = self._store.take(rows)
        return bags_of(tokens, np.append(0, np.cumsum(lengths)), len(self.vocabulary))


def train_vampire(batches: Iterable[pa.Table], out: Path, options: VampireTraining) -> VampireRun:
    device = model_device(options.device)
    with making(out) as work, seeded(options.seed, device), enough_memory():
        corpus = _Corpus(batches, options)
        model = Autoencoder(corpus.counts + 0.5, options.topics).to(device)
        optimiser = torch.optim.Adam(model.parameters(), options.learning_rate, fused=True)
        identity = [options.model_dump(exclude={"device", "mix"}), corpus.vocabulary, corpus.counts.tolist()]
        checkpoint = Checkpoint(work, identity, model, optimiser)
        stride = max(10, len(corpus) // REFERENCE_ROWS)
        reference = corpus.bags(np.arange(0, len(corpus), stride)).astype(bool).tocsc()
        _train(model, optimiser, checkpoint, corpus, stride, reference, options)
        checkpoint.restore_best()
        Vampire.mixed(corpus.words, *model.layers(), options.mix).save(out)
        top = model.top_words(TOP_WORDS)
        return VampireRun(
            rows=len(corpus),
            vocabulary=len(corpus.vocabulary) - 1,
            npmi=checkpoint.scores,
            best_step=checkpoint.best_step,
            topics=np.array(corpus.vocabulary)[top[np.argsort(-coherence(top, reference), kind="stable")]].tolist(),
        )


def coherence(topics: Ints, reference: sparse.csc_array) -> Floats:
    """Each topic's mean NPMI over its pairs of words. Two that never meet count as 0, as in the authors' code."""
    found, pairs = [], np.triu_indices(topics.shape[1], 1)
    for words in topics:
        present = (reference[:, words] > 0).astype(np.float64)
        joint = (present.T @ present).toarray() / reference.shape[0]
        together, by_chance = joint[pairs], np.outer(joint.diagonal(), joint.diagonal())[pairs]
        met = (together > 0) & (together < 1)
        found.append((np.log(together[met] / by_chance[met]) / -np.log(together[met])).sum() / max(len(together), 1))
    return np.array(found)


def _train(
    model: Autoencoder,
    optimiser: torch.optim.Optimizer,
    checkpoint: Checkpoint,
    corpus: _Corpus,
    stride: int,
    reference: sparse.csc_array,
    options: VampireTraining,
) -> None:
    annealing = min(ANNEALING_STEPS, options.max_steps / 2)
    with progress("Training", options.max_steps, " steps") as advance:
        advance(checkpoint.step)
        for step in range(checkpoint.step + 1, options.max_steps + 1):
            if checkpoint.scores and checkpoint.step - checkpoint.best_step >= PATIENCE * CHECK_STEPS:
                break
            torch.manual_seed(options.seed + step)  # so that a resumed run draws the same
            rows = np.random.default_rng([options.seed, step]).integers(len(corpus), size=options.batch_size)
            rows = np.minimum(rows + (rows % stride == 0), len(corpus) - 1)  # past those of the reference
            loss = model(corpus.bags(rows), min(1, step / annealing))
            if not loss.isfinite():
                raise InputError("Training diverged. Pass a lower --learning-rate.")
            torch.autograd.backward(loss)
            optimiser.step()
            optimiser.zero_grad()
            if step % CHECK_STEPS == 0 or step == options.max_steps:
                checkpoint.note(step, float(coherence(model.top_words(TOP_WORDS), reference).mean()))
            advance(1)


def _commonest(sample: list[str], most: int) -> list[str]:
    """Words of three letters or more, and Chinese characters."""
    (tokens,) = Tokens.of_each(sample)
    wanted = np.asarray(pc.match_substring_regex(tokens.vocabulary, r"^([\pL\pM]{3,30}|\p{Han})$"))
    counts = tokens.counts() * (wanted & tokens.are_content_words())
    best = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))]
    return list(tokens.vocabulary.take(best).to_pylist())
