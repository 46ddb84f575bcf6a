"""How much of their commonest vocabulary some corpora share (Gururangan et al. 2020, arXiv 2004.10964)."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict

from sentsift.arrays import Floats, Mask
from sentsift.corpus.options import ExampleOptions
from sentsift.corpus.sample import sampled
from sentsift.corpus.tokens import Tokens
from sentsift.errors import InputError, counted, listed, warn
from sentsift.files import StrPath, printable, short_names
from sentsift.indexer.scope import matches
from sentsift.options import several
from sentsift.progress import progress
from sentsift.selection.bank import Bank
from sentsift.selection.inputs import is_bank, text_batches
from sentsift.selection.selector import Selector

TOP_WORDS = 10_000
SAMPLE_ROWS, SAMPLE_BYTES = 50_000, 8 << 20
MAX_CORPORA = 60


class Overlap(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    names: list[str]
    shares: list[list[float]]
    """For each two corpora, the share of their `top_words` that both have."""
    top_words: int
    sampled_words: int
    """Of each corpus, without stop words."""

    def plot(self, path: StrPath) -> None:
        """Draw a heat map as .png, .svg or .pdf."""
        from sentsift.selection.heatmap import heat_map

        heat_map(self.names, self.shares, f"Shared among the {self.top_words:,} commonest words, %", Path(path))


def overlap(*corpora: Any, **options: Any) -> Overlap:
    """Each corpus is given like the examples of `select`. A bank, its folder or a client stands for its sources.

    The options are `source` (which sources to take), `text_field`, `format` and `encoding`.
    """
    wanted, reading = several(options.pop("source", ())), ExampleOptions(**options)
    named = [one for number, corpus in enumerate(corpora, 1) for one in _parts(corpus, number, wanted, reading)]
    if not 2 <= len(named) <= MAX_CORPORA:
        raise InputError(
            f"An overlap is of 2 to {MAX_CORPORA} corpora, and these are {len(named):,}. Name more files, or choose "
            "among a bank's sources with --source."
        )
    names, words = short_names([name for name, _ in named]), []
    with progress("Sampling", len(named), " corpora") as advance:
        for name, sample in named:
            words.append(_content_words(name, sample()))
            advance(1)
    size = min(map(len, words))
    numbered = pa.concat_arrays([own[:size] for own in words]).dictionary_encode()
    counts = [
        np.bincount(own, minlength=len(numbered.dictionary))
        for own in np.split(np.asarray(numbered.indices), len(words))
    ]
    top = min(TOP_WORDS, *(int(np.count_nonzero(own)) for own in counts))
    if top < TOP_WORDS:
        smallest = names[int(np.argmin(list(map(len, words))))]
        cause = f"the samples are of like size, and {smallest} has {counted(size, 'word')}"
        warn([f"Only the {top:,} commonest words are compared: {cause}."])
    # Ties are broken alike in every corpus, and by nothing that favours the first.
    alphabetical = np.asarray(pc.rank(numbered.dictionary), np.int64) - 1
    luck = np.random.default_rng(0).random(len(alphabetical))[alphabetical]
    tops = np.array([_among_best(own + luck, top) for own in counts], np.float32)
    return Overlap(
        names=names,
        shares=(tops @ tops.T / top).astype(np.float64).round(4).tolist(),
        top_words=top,
        sampled_words=size,
    )


def _parts(
    corpus: Any, number: int, wanted: Sequence[str], reading: ExampleOptions
) -> list[tuple[str, Callable[[], list[str]]]]:
    is_path = isinstance(corpus, str | os.PathLike)
    if is_path and is_bank(corpus):
        corpus = Bank.open(corpus)
    if not isinstance(corpus, Selector):
        name = printable(corpus) if is_path else f"corpus {number}"
        return [(name, lambda: sampled(text_batches(corpus, reading, name), SAMPLE_ROWS, SAMPLE_BYTES))]
    names = list(dict.fromkeys(source.name for source in corpus.info().sources if source.rows))
    for pattern in wanted:
        if not any(matches(name, pattern) for name in names):
            raise InputError(f'No source of the bank matches "{pattern}". Its sources are: {listed(names)}.')
    names = [name for name in names if not wanted or any(matches(name, pattern) for pattern in wanted)]
    return [(name, partial(corpus._sample, name, SAMPLE_ROWS)) for name in names]


def _content_words(name: str, texts: list[str]) -> pa.Array:
    (tokens,) = Tokens.of_each(texts)
    telling = tokens.are_content_words()
    if not telling[tokens.numbers].any():
        raise InputError(f"{name} has no words but stop words. Leave it out.")
    return tokens.vocabulary.take(tokens.numbers[telling[tokens.numbers]])


def _among_best(merit: Floats, count: int) -> Mask:
    return np.asarray(merit >= np.partition(merit, -count)[-count])
